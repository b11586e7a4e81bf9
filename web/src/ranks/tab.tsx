import { accountOfRank } from "../account";
import { query } from "../api";
import { count } from "../format";
import { type Rank, Rank_State } from "../gen/ranktap/v1/model_pb";
import { STEPS } from "../job/axis";
import { useAnswer, useScope, useView } from "../job/view";
import { RangeField, Select } from "../parts/controls";
import { AccountBar, State } from "../parts/job";
import { jobKnows, rankKnows } from "../parts/observed";
import { Panel } from "../parts/panel";
import { type Column, figureColumn, Name, sortOf, Table } from "../parts/table";
import { recordedJob } from "../recorded";
import { linkToRank, linkWith, param, rankRange } from "../route";
import { HeatMap } from "../time/heat-map";
import { VITALS, type Vital, vitalOf, vitalsOf } from "../vitals";
import { nameOf } from "../words";

const LISTED = 100;

function columnOf(vital: Vital): Column<Rank> {
  const { metric, label, tip, format } = vital;
  const column = figureColumn(metric, label, tip, (rank: Rank) => vitalOf(rank, vital), format);
  return { ...column, cell: (rank) => (rankKnows(rank, metric) ? column.cell(rank) : "not known") };
}

function TimeOf({ rank }: { rank: Rank }) {
  if (!rankKnows(rank, VITALS.mpi.metric)) return null;
  return <AccountBar parts={accountOfRank(rank)} />;
}

function RankTable({ shown }: { shown: Vital }) {
  const { job, findings } = useView();
  const only = rankRange("ranks", job.ranks);
  const { mpi, cpu, queue, calls, sent, memory } = VITALS;
  const columns: Column<Rank>[] = [
    {
      key: "rank",
      title: "Rank",
      kind: "text",
      sortBy: ({ rank }) => rank,
      cell: ({ rank }) => <Name text={`${rank}`} href={linkToRank(rank)} />,
    },
    {
      key: "node",
      title: "Node",
      kind: "name",
      sortBy: ({ node }) => node,
      cell: ({ node }) => <Name text={node} />,
    },
    {
      key: "state",
      title: "State",
      kind: "text",
      cell: ({ state, rank }) => (
        <>
          <State name={nameOf(Rank_State, state)} />{" "}
          {findings.some(({ ranks, endNs }) => endNs === 0n && ranks.includes(rank)) && (
            <span class="pill kind">blamed</span>
          )}
        </>
      ),
    },
    {
      key: "time",
      title: "Time",
      tip: "Its account: computing, MPI, files, sleep and other waits.",
      kind: "bar",
      cell: (rank) => <TimeOf rank={rank} />,
    },
    ...[...new Set([mpi, cpu, queue, calls, sent, memory, shown])].map(columnOf),
  ];
  const { key, descends } = sortOf("ranks", "rank");
  const isKnown = columns.some((column) => column.key === key && column.sortBy);
  const live = useAnswer(query.listRanks, {
    pageSize: LISTED,
    orderBy: isKnown ? key + (descends ? " desc" : "") : "rank",
    ranks: only && [only],
  });
  return (
    <Panel id="rank-list" title="Each rank" scope={useScope()} live={live}>
      {({ ranks, nextPageToken }) => (
        <>
          <Table
            id="ranks"
            columns={columns}
            items={ranks}
            keyOf={({ rank }) => `${rank}`}
            usualSort="rank"
            basis={live.basis}
            most={25}
          />
          {nextPageToken && (
            <p class="caveat">
              The first {count(ranks.length)} in this order. Sorting takes in all of them.
            </p>
          )}
        </>
      )}
    </Panel>
  );
}

export function RanksTab() {
  const { job, range, timeline } = useView();
  const all = vitalsOf(timeline.data).filter(({ metric }) => jobKnows(job, metric));
  const vital = all.find(({ metric }) => metric === param("vital")) ?? all[0] ?? VITALS.cpu;
  const ranks = rankRange("ranks", job.ranks);
  const live = useAnswer(
    // The vital comes with its answer, so that the old picture keeps its own scale meanwhile.
    async (request: Parameters<typeof query.getTimeline>[0]) => ({
      timeline: await query.getTimeline(request),
      vital,
    }),
    { metric: vital.metric, range, ranks, maxSteps: STEPS, maxBands: 256 },
  );
  const tools = (
    <>
      {ranks && <a href={linkWith({ ranks: undefined })}>All ranks</a>}
      {!recordedJob && <RangeField label="Ranks" name="ranks" count={job.ranks} />}
      <Select
        label="The vital that is shown"
        name="vital"
        value={vital.metric}
        options={all.map(({ metric, label }) => [metric, label])}
      />
    </>
  );
  return (
    <>
      <Panel id="heat" title={`${vital.label}, by rank`} tip={vital.tip} live={live} tools={tools}>
        {(shown) => <HeatMap {...shown} height={512} />}
      </Panel>
      <RankTable shown={vital} />
    </>
  );
}
