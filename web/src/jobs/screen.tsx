import { useEffect, useState } from "preact/hooks";
import { pages, query } from "../api";
import { groupBy, sum } from "../figures";
import { count, moment, plural, share, time } from "../format";
import type { Job } from "../gen/ranktap/v1/model_pb";
import { useLive } from "../live";
import { PARALLEL_TIP } from "../overview/verdict";
import { Search, Switch } from "../parts/controls";
import { Bar, labelsOf, progressOf, State, startOf, stateOf } from "../parts/job";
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

/** Newest first, with all that need attention, however old they are. */
export async function listJobs({ filter, most }: { filter: string; most: number }) {
  const [all, urgent] = await Promise.all([
    pages((pageToken) => query.listJobs({ filter, pageToken }), most),
    pages((pageToken) => query.listJobs({ filter, pageToken, needingAttention: true }), 5),
  ]);
  // A search looks at only so many jobs for each page.
  for (
    let last = all.at(-1);
    last?.nextPageToken && all.every(({ jobs }) => !jobs[0]);
    last = all.at(-1)
  ) {
    all.push(await query.listJobs({ filter, pageToken: last.nextPageToken }));
  }
  const byId = new Map([...all, ...urgent].flatMap(({ jobs }) => jobs).map((job) => [job.id, job]));
  return {
    jobs: [...byId.values()],
    urgent: new Set(urgent.flatMap(({ jobs }) => jobs.map(({ id }) => id))),
    hasMore: !!all.at(-1)?.nextPageToken,
  };
}

const jobsOf = ({ job, members }: Entry): Job[] =>
  members[0] ? members.map((it) => it.job) : [job];

const urgencyOf = (job: Job): number =>
  (STATES.indexOf(stateOf(job)) + STATES.length + 1) % (STATES.length + 1);

const worstOf = (entry: Entry): Job =>
  jobsOf(entry).toSorted((a, b) => urgencyOf(a) - urgencyOf(b))[0] ?? entry.job;

/** Those that need attention, the most urgent first; and then the others as they are. */
function urgentFirst(entries: Entry[], urgent: Set<string>): Entry[] {
  const placeOf = (entry: Entry) =>
    Math.min(
      ...jobsOf(entry).map((job) => (urgent.has(job.id) ? urgencyOf(job) : STATES.length + 1)),
    );
  return entries
    .map((entry) => ({ ...entry, members: urgentFirst(entry.members, urgent) }))
    .sort((a, b) => placeOf(a) - placeOf(b) || startOf(b.job) - startOf(a.job));
}

function Title({ entry, hasMore }: { entry: Entry; hasMore: boolean }) {
  const { job, title } = entry;
  const states = [...groupBy(jobsOf(entry), stateOf)].map(
    ([state, { length }]) => `${length} ${state}`,
  );
  const findings = sum(jobsOf(entry).map((each) => each.findings));
  const task = job.scheduler?.arrayId ? `task ${job.scheduler.arrayTask}` : job.scheduler?.id;
  return (
    <>
      <div>
        <strong>
          <Name text={title ?? job.name} href={title ? undefined : link(["jobs", job.id])} />
        </strong>{" "}
        {!title && <span class="muted">{task ?? job.id.slice(0, 6)}</span>}{" "}
        {findings > 0 && <span class="pill kind">{plural(findings, "finding")}</span>}
        {!title &&
          labelsOf(job).map((label) => (
            <span key={label} class="pill label">
              {label}
            </span>
          ))}
      </div>
      <small>
        <Name
          text={title ? states.join(", ") + (hasMore ? ", among those listed" : "") : job.verdict}
          isProse
        />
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

const pickedJobs = (): string[] => param("pick")?.split(",") ?? [];

function Pick({ job }: { job: Job }) {
  const picked = pickedJobs();
  const others = picked.filter((id) => id !== job.id);
  const pick = (others.length < picked.length ? others : [...others, job.id]).join();
  return (
    <input
      type="checkbox"
      aria-label={`Pick ${job.name}`}
      checked={picked.includes(job.id)}
      onChange={() => go(linkWith({ pick }), "replaceState")}
    />
  );
}

function columnsFor(jobs: Job[], hasMore: boolean): (Column<Entry> | false)[] {
  return [
    {
      key: "pick",
      title: "Pick",
      tip: "Pick two to compare, or more to see how they scale.",
      kind: "text",
      cell: ({ job, title }) => !title && <Pick job={job} />,
    },
    {
      key: "name",
      title: "Job",
      kind: "name",
      sortBy: ({ job }) => job.name,
      cell: (entry) => <Title entry={entry} hasMore={hasMore} />,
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
      tip: "Blue is computing, orange MPI, violet files, and grey sleep or a wait for a core.",
      kind: "text",
      cell: ({ job, title }) => !title && <Sparkline job={job} />,
    },
    figureColumn(
      "efficiency",
      "Parallel eff.",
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
  const [most, setMost] = useState(1);
  const state = choice("state", ["all", "running", "finished", "aborted", "lost"]);
  const filter = `${state === "all" ? "" : `state=${state} `}${param("q") ?? ""}`.trim();
  const { data, error, basis, busy } = useLive(listJobs, { filter, most }, { everyMs: () => 2000 });
  useEffect(() => {
    document.title = "Jobs · ranktap";
  }, []);
  const isEmpty = data?.jobs.length === 0 && !data.hasMore;
  const picked = pickedJobs();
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
              <Search label="Search the jobs" />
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
                disabled={picked.length !== 2}
                onClick={() => go(link(["compare"], { a: picked[0], b: picked[1] }))}
              >
                Compare two
              </button>
              <a
                id="scale"
                class="button"
                href={link(["scaling"], picked[1] ? { jobs: picked.join() } : { q: filter })}
              >
                Scaling
              </a>
            </div>
          </div>
          {isEmpty && <p class="note">No job meets that search.</p>}
          {data && !isEmpty && (
            <Table
              id="jobs"
              columns={columnsFor(data.jobs, data.hasMore)}
              items={urgentFirst(familiesOf(data.jobs), data.urgent)}
              keyOf={({ key }) => key}
              childrenOf={({ members }) => members}
              startsOpen={(entry) => entry.members.length <= 6 || urgencyOf(worstOf(entry)) < 4}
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
