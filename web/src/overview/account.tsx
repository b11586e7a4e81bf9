// What lies behind the account: the files and the threads. And what the job ran on.

import { hasAccount } from "../account";
import { figure, fraction, total } from "../figures";
import { count, share, time } from "../format";
import { Kind } from "../gen/ranktap/v1/model_pb";
import type { Row } from "../gen/ranktap/v1/query_pb";
import { listRows } from "../job/rows";
import { useAnswer, useScope, useView } from "../job/view";
import { Panel } from "../parts/panel";
import { type Column, figureColumn, Name, Table } from "../parts/table";

const keyOf = ({ id, index }: Row) => `${id} ${index}`;
const meanOf = (metric: string) => (row: Row) => fraction(total(row.figures, metric), row.ranks);
const ranksColumn = figureColumn<Row>(
  "ranks",
  "Ranks",
  "How many have it.",
  ({ ranks }) => ranks,
  count,
);

const FILES: Column<Row>[] = [
  {
    key: "name",
    title: "File",
    kind: "name",
    sortBy: ({ name }) => name,
    cell: ({ name }) => <Name text={name} />,
  },
  ranksColumn,
  figureColumn("time", "Time", "On a mean rank of those.", meanOf("time_ns"), time),
  figureColumn(
    "most",
    "Most",
    "That of the rank with the most.",
    ({ figures }) => Number(figure(figures, "time_ns").max),
    time,
  ),
];

const THREADS: Column<Row>[] = [
  {
    key: "thread",
    title: "Thread",
    kind: "name",
    sortBy: ({ index }) => (index < 0n ? Infinity : Number(index)),
    cell: ({ index }) => (index === 0n ? "main" : index < 0n ? "(others)" : `${index}`),
  },
  ranksColumn,
  figureColumn("cpu", "CPU time", "On a mean rank of those.", meanOf("cpu_time_ns"), time),
  figureColumn(
    "useful",
    "Useful",
    "On a core, and neither in MPI nor spinning.",
    meanOf("useful_time_ns"),
    time,
  ),
  figureColumn(
    "share",
    "Share",
    "Of its CPU time.",
    ({ figures }) => fraction(total(figures, "useful_time_ns"), total(figures, "cpu_time_ns")),
    share,
  ),
];

export function AccountPanels({ rank }: { rank?: number }) {
  const { job } = useView();
  const scope = useScope();
  const hasFiles = "file_time_ns" in job.totals;
  const hasThreads = "worker_time_ns" in job.totals;
  const ranks = rank === undefined ? [] : [{ first: rank, last: rank }];
  const live = useAnswer(
    listRows,
    hasFiles || hasThreads ? { ranks, kinds: [Kind.FILE, Kind.THREAD] } : undefined,
  );
  const rowsOf = (wanted: Kind) => live.data?.rows.filter(({ kind }) => kind === wanted) ?? [];
  return (
    <>
      {hasFiles && rowsOf(Kind.FILE).length > 0 && (
        <Panel
          id="file-list"
          title="Files"
          tip="Estimates of the main threads' time in each."
          scope={scope}
          live={live}
        >
          {() => (
            <Table
              id="file-times"
              columns={FILES}
              items={rowsOf(Kind.FILE)}
              keyOf={keyOf}
              usualSort="-time"
              most={6}
            />
          )}
        </Panel>
      )}
      {hasThreads && (
        <Panel
          id="thread-list"
          title="Threads"
          tip="Useful time is an estimate."
          scope={scope}
          live={live}
        >
          {() => (
            <Table
              id="threads"
              columns={THREADS}
              items={rowsOf(Kind.THREAD)}
              keyOf={keyOf}
              usualSort="thread"
              most={9}
            />
          )}
        </Panel>
      )}
    </>
  );
}

export function Context() {
  const { job } = useView();
  if (!hasAccount(job)) return null;
  const isVariable = (key: string) => /^[A-Z]/.test(key);
  const entries = Object.entries({ mpi: job.mpiLibrary, ...job.context })
    .filter(([, value]) => value)
    .sort(([a], [b]) => Number(isVariable(a)) - Number(isVariable(b)) || a.localeCompare(b));
  const nameOf = (key: string) =>
    isVariable(key)
      ? key
      : key.replaceAll("_", " ").replace(/[cg]pu|mpi/, (word) => word.toUpperCase());
  return (
    <section id="context" aria-label="What it ran on">
      <details>
        <summary>What it ran on, and with</summary>
        <dl class="facts-list">
          {entries.map(([key, value]) => (
            <div key={key} class="fact">
              <dt>{nameOf(key)}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
      </details>
    </section>
  );
}
