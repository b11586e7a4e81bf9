// One rank's own page.

import { accountOfRank } from "../account";
import { query } from "../api";
import { shareOf } from "../figures";
import { bytes, plural, time } from "../format";
import { Kind, type Rank, Rank_State } from "../gen/ranktap/v1/model_pb";
import { Inspection_Kind } from "../gen/ranktap/v1/stacks_pb";
import { STEPS } from "../job/axis";
import { Caveats, isPending, LookTools, useLook } from "../job/inspection";
import { listRows } from "../job/rows";
import { useAnswer, useScope, useView } from "../job/view";
import { CallersPanel } from "../mpi/callers";
import { SitesTable } from "../mpi/tables";
import { StacksPanel } from "../now/stacks";
import { AccountPanels } from "../overview/account";
import { Findings } from "../overview/findings";
import { GpusPanel } from "../overview/gpus";
import { TimePanel, VitalPanels } from "../overview/vitals";
import { AccountBar, AccountLegend, State } from "../parts/job";
import { jobKnows, rankKnows } from "../parts/observed";
import { Panel, Tile } from "../parts/panel";
import { TreeTable } from "../regions/table";
import { hasRegions, treeOfRows, treeOfSample } from "../regions/tree";
import { linkInJob, linkToRank } from "../route";
import { VITALS, vitalOf } from "../vitals";
import { nameOf } from "../words";

function Facts({ rank }: { rank: Rank }) {
  const { job, findings } = useView();
  const { resources, lastPlace } = rank;
  const place = [lastPlace?.function, lastPlace?.region].filter(Boolean).join(" in ");
  return (
    <>
      {rank.ending && (
        <p class="trouble">
          It {rank.ending}
          {place && `, in ${place}`}.
        </p>
      )}
      {rankKnows(rank, VITALS.mpi.metric) && (
        <>
          <AccountBar parts={accountOfRank(rank)} />
          <AccountLegend parts={accountOfRank(rank)} />
        </>
      )}
      <dl class="tiles">
        <Tile label="Node" value={rank.node} detail={`process ${rank.pid}`} />
        <Tile
          label="Time"
          tip="From its start to when it was last read."
          value={time(rank.totals.time_ns ?? 0n)}
        />
        {[VITALS.mpi, VITALS.cpu, VITALS.queue].map((vital) => (
          <Tile
            key={vital.metric}
            {...vital}
            value={rankKnows(rank, vital.metric) ? vital.format(vitalOf(rank, vital)) : "not known"}
            detail={
              jobKnows(job, vital.metric)
                ? `all ranks ${vital.format(shareOf(job, vital.metric))}`
                : undefined
            }
          />
        ))}
        <Tile {...VITALS.memory} value={bytes(vitalOf(rank, VITALS.memory))} />
        {resources?.cores && (
          <Tile
            label="May run on"
            tip="The numbers of the cores that it may run on."
            value={`${/\D/.test(resources.cores) ? "cores" : "core"} ${resources.cores}`}
            detail={plural(resources.threads, "thread")}
          />
        )}
      </dl>
      {rank.notices.map((notice) => (
        <p key={notice} class="caveat">
          {notice}
        </p>
      ))}
      <Findings findings={findings.filter(({ ranks }) => ranks.includes(rank.rank))} />
    </>
  );
}

function Hottest({ rank }: { rank: number }) {
  const look = useLook(Inspection_Kind.SAMPLE, rank);
  return (
    <Panel
      id="sample"
      title="Hottest functions"
      tip="Estimates, from samples of its CPU time."
      scope={useScope() && "not of this stretch"}
      live={look.tree}
      tools={<LookTools look={look} />}
    >
      {(tree) => (
        <>
          {tree?.functions[0] ? (
            <TreeTable
              id="hottest"
              tree={treeOfSample(tree, true)}
              basis={look.tree.basis}
              most={8}
            />
          ) : (
            !isPending(look) && <p class="note">This rank has no samples.</p>
          )}
          <Caveats look={look} />
        </>
      )}
    </Panel>
  );
}

function Panels({ number }: { number: number }) {
  const { job, range } = useView();
  const scope = useScope();
  const only = { first: number, last: number };
  const about = useAnswer(query.listRanks, { ranks: [only] });
  const timeline = useAnswer(query.getTimeline, { ranks: only, range, maxSteps: STEPS });
  const profile = useAnswer(listRows, {
    ranks: [only],
    kinds: [Kind.REGION, Kind.PROFILER, Kind.FUNCTION, Kind.SITE],
  });
  const rank = about.data?.ranks[0];
  const tools = (
    <>
      {rank && <State name={nameOf(Rank_State, rank.state)} />}
      {[number - 1, number + 1].map(
        (other) =>
          other >= 0 &&
          other < job.ranks &&
          linkToRank(other) && (
            <a key={other} href={linkToRank(other)}>
              {other < number ? `← Rank ${other}` : `Rank ${other} →`}
            </a>
          ),
      )}
    </>
  );
  return (
    <>
      <Panel id="rank" title={`Rank ${number}`} scope={scope} live={about} tools={tools}>
        {() => (rank ? <Facts rank={rank} /> : <p class="note">This rank has not reported.</p>)}
      </Panel>
      <TimePanel live={timeline} />
      <AccountPanels rank={number} />
      <GpusPanel rank={number} />
      <Hottest rank={number} />
      <StacksPanel rank={number} />
      {profile.data && hasRegions(profile.data) && (
        <Panel id="rank-regions" title="Its regions" scope={scope} live={profile}>
          {(data) => <TreeTable id="regions" tree={treeOfRows(data)} most={20} />}
        </Panel>
      )}
      <CallersPanel rank={number} />
      {!rank?.isObserved && (
        <Panel id="rank-sites" title="Its call sites" scope={scope} live={profile}>
          {(data) => <SitesTable profile={data} />}
        </Panel>
      )}
      <div class="grid">
        <VitalPanels live={timeline} />
      </div>
    </>
  );
}

export function RankPage({ name }: { name: string }) {
  const { job } = useView();
  if (/^\d+$/.test(name) && Number(name) < job.ranks) return <Panels number={Number(name)} />;
  return (
    <section class="empty">
      <h2>There is no such rank</h2>
      <a href={linkInJob(["ranks"])}>This job has {plural(job.ranks, "rank")}</a>
    </section>
  );
}
