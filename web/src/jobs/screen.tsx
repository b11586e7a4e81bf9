import { useEffect, useRef, useState } from "preact/hooks";
import { pages, query } from "../api";
import { groupBy, sum } from "../figures";
import { count, moment, plural, share, time } from "../format";
import type { Job } from "../gen/ranktap/v1/model_pb";
import { useKeys } from "../keys";
import { useLive } from "../live";
import { PARALLEL_TIP } from "../overview/verdict";
import { Switch } from "../parts/controls";
import { Bar, progressOf, State, startOf, stateOf } from "../parts/job";
import { Trouble } from "../parts/panel";
import { type Column, figureColumn, Name, Table } from "../parts/table";
import { choice, go, link, linkWith, param } from "../route";
import { type Entry, familiesOf } from "./families";
import { Sparkline } from "./sparkline";

/** The most urgent first. */
const STATES = [
  "stuck",
  "lost",
  "aborted",
  "suspended",
  "running",
  "finished",
  "ended",
  "detached",
];

export async function listJobs({ filter, most }: { filter: string; most: number }) {
  const all = await pages((pageToken) => query.listJobs({ filter, pageToken }), most);
  return { jobs: all.flatMap(({ jobs }) => jobs), hasMore: !!all.at(-1)?.nextPageToken };
}

const jobsOf = ({ job, members }: Entry): Job[] =>
  members[0] ? members.map((it) => it.job) : [job];

const urgencyOf = (job: Job): number =>
  (STATES.indexOf(stateOf(job)) + STATES.length + 1) % (STATES.length + 1);

const worstOf = (entry: Entry): Job =>
  jobsOf(entry).toSorted((a, b) => urgencyOf(a) - urgencyOf(b))[0] ?? entry.job;

function Title({ entry }: { entry: Entry }) {
  const { job, title } = entry;
  const states = [...groupBy(jobsOf(entry), stateOf)].map(
    ([state, { length }]) => `${length} ${state}`,
  );
  const task = job.scheduler?.arrayId ? `task ${job.scheduler.arrayTask}` : job.scheduler?.id;
  return (
    <>
      <div>
        <strong>
          {title ? <Name text={title} /> : <Name text={job.name} href={link(["jobs", job.id])} />}
        </strong>{" "}
        {!title && <span class="muted">{task ?? job.id.slice(0, 6)}</span>}{" "}
        {!title && job.findings > 0 && (
          <span class="pill kind">{plural(job.findings, "finding")}</span>
        )}
      </div>
      <small>
        <Name text={title ? states.join(", ") : job.verdict} />
      </small>
    </>
  );
}

function Progress({ job }: { job: Job }) {
  const progress = progressOf(job);
  if (progress === undefined) return null;
  return (
    <>
      <Bar parts={[{ tone: "trace", value: progress.part }]} label={`${progress.done} done`} />
      <small>
        {progress.done}
        {progress.left && `, ends ${progress.end}`}
      </small>
    </>
  );
}

/** Ticking a third job drops the first. */
function Pick({ job }: { job: Job }) {
  const picked = [param("a"), param("b")].filter(Boolean);
  const others = picked.filter((id) => id !== job.id);
  const [a, b] = others.length < picked.length ? others : [...others, job.id].slice(-2);
  return (
    <input
      type="checkbox"
      aria-label={`Compare ${job.name}`}
      checked={picked.includes(job.id)}
      onChange={() => go(linkWith({ a, b }), "replaceState")}
    />
  );
}

function columnsFor(jobs: Job[]): (Column<Entry> | false)[] {
  return [
    {
      key: "pick",
      title: "Pick",
      tip: "Pick two to compare.",
      kind: "text",
      cell: ({ job, title }) => !title && <Pick job={job} />,
    },
    {
      key: "name",
      title: "Job",
      kind: "name",
      sortBy: ({ job }) => job.name,
      cell: (entry) => <Title entry={entry} />,
    },
    {
      key: "state",
      title: "State",
      kind: "text",
      sortBy: (entry) => urgencyOf(worstOf(entry)),
      cell: (entry) => <State name={stateOf(worstOf(entry))} />,
    },
    jobs.some(({ progress }) => progress) && {
      key: "progress",
      title: "Progress",
      tip: "As the program reports it, and when it ends at its present pace.",
      kind: "text",
      sortBy: ({ job }) => progressOf(job)?.part ?? -1,
      cell: ({ job, title }) => !title && <Progress job={job} />,
    },
    {
      key: "history",
      title: "Over the run",
      tip: "Blue is computing, and orange all else: MPI, files, sleep and waits for a core.",
      kind: "text",
      cell: ({ job, title }) => !title && <Sparkline job={job} />,
    },
    figureColumn(
      "efficiency",
      "Efficiency",
      PARALLEL_TIP,
      ({ job, title }) => (title ? 0 : (job.efficiency?.parallel ?? 0)),
      share,
    ),
    figureColumn("ranks", "Ranks", "The size of MPI_COMM_WORLD.", ({ job }) => job.ranks, count),
    figureColumn(
      "time",
      "Time",
      "Of its longest-lived rank; summed for several jobs.",
      (entry) => sum(jobsOf(entry).map((job) => Number(job.durationNs))),
      time,
    ),
    {
      key: "start",
      title: "Started",
      sortBy: ({ job }) => startOf(job),
      cell: ({ job }) => moment(startOf(job)),
    },
  ];
}

function Welcome() {
  return (
    <section class="empty">
      <h1>No jobs yet</h1>
      <p>Put this before the command that starts yours, and it appears here:</p>
      <pre>ranktap run -- mpirun -n 4 ./app</pre>
    </section>
  );
}

export function JobsScreen() {
  const search = useRef<HTMLInputElement>(null);
  const [most, setMost] = useState(1);
  const state = choice("state", ["all", "running", "finished", "aborted", "lost"]);
  const filter = `${state === "all" ? "" : `state=${state} `}${param("q") ?? ""}`.trim();
  const { data, error, basis, busy } = useLive(listJobs, { filter, most }, { everyMs: () => 2000 });
  useKeys({ "/": () => search.current?.focus() });
  useEffect(() => {
    document.title = "Jobs · ranktap";
  }, []);
  const isEmpty = data?.jobs.length === 0 && !data.hasMore;
  const pair = [param("a"), param("b")];
  return (
    <>
      <Trouble error={error} />
      {isEmpty && basis?.includes('"filter":""') ? (
        <Welcome />
      ) : (
        <section aria-busy={busy}>
          <div class="heading">
            <h1>Jobs</h1>
            <div class="tools">
              <input
                ref={search}
                id="search"
                type="search"
                aria-label="Search the jobs"
                placeholder="A name, or ranks>=64"
                value={param("q") ?? ""}
                onInput={({ currentTarget }) =>
                  go(linkWith({ q: currentTarget.value }), "replaceState")
                }
              />
              <Switch
                label="State"
                name="state"
                value={state}
                options={[
                  ["all", "All"],
                  ["running", "Running"],
                  ["finished", "Finished"],
                  ["aborted", "Aborted"],
                  ["lost", "Lost"],
                ]}
              />
              <button
                type="button"
                id="compare"
                class="button primary"
                disabled={!pair.every(Boolean)}
                onClick={() => go(link(["compare"], { a: pair[0], b: pair[1] }))}
              >
                Compare two
              </button>
            </div>
          </div>
          {isEmpty && <p class="note">No job meets that search.</p>}
          {data && !isEmpty && (
            <Table
              id="jobs"
              columns={columnsFor(data.jobs)}
              items={familiesOf(data.jobs)}
              keyOf={({ key }) => key}
              childrenOf={({ members }) => members}
              startsOpen={(entry) => entry.members.length <= 6 || urgencyOf(worstOf(entry)) < 4}
              usualSort="-start"
              basis={basis}
              most={200}
            />
          )}
          {data?.hasMore && (
            <button type="button" class="button more" onClick={() => setMost(most + 1)}>
              Older jobs
            </button>
          )}
        </section>
      )}
    </>
  );
}
