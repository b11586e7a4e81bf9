// The frame of a job's screens: it follows the job, and gives its panels their view.

import { useEffect, useRef, useState } from "preact/hooks";
import { query } from "../api";
import { clamp, seconds } from "../figures";
import type { Job } from "../gen/ranktap/v1/model_pb";
import { choose, chosenSpan, type Span, STEPS } from "../job/axis";
import { listEvents, momentsOf } from "../job/moments";
import { type View, ViewContext } from "../job/view";
import { useKeys } from "../keys";
import { isRefusal, useLive } from "../live";
import { MpiTab } from "../mpi/tab";
import { NowTab } from "../now/tab";
import { OverviewTab } from "../overview/tab";
import { isRunning, stateOf, versionOf } from "../parts/job";
import { knowsMpiTime, ObservedNote } from "../parts/observed";
import { Trouble } from "../parts/panel";
import { RankPage } from "../ranks/rank";
import { RanksTab } from "../ranks/tab";
import { recordedJob } from "../recorded";
import { RegionsTab } from "../regions/tab";
import { go, link, linkInJob, route } from "../route";
import { TimeBar } from "../time/bar";
import { Header } from "./job-header";
import { Notices } from "./notices";

const TABS = [
  { path: "overview", label: "Overview", Body: OverviewTab },
  { path: "ranks", label: "Ranks", Body: RanksTab },
  { path: "regions", label: "Regions", Body: RegionsTab },
  { path: "mpi", label: "MPI", Body: MpiTab },
  { path: "now", label: "Now", Body: NowTab },
] as const;

const nanoseconds = (at: number): bigint => BigInt(Math.round(at * 1e9));

function useViewOf(job: Job, chosen?: Span): View {
  const [isPaused, setPaused] = useState(false);
  const held = useRef(versionOf(job));
  if (!isPaused && !chosen) held.current = versionOf(job);
  const version = held.current;
  const timeline = useLive(query.getTimeline, { job: job.id, maxSteps: STEPS }, { version });
  const events = useLive(listEvents, job.id, { version });
  // Trouble shows even while the rest holds still.
  const findings = useLive(query.listFindings, { job: job.id }, { version: versionOf(job) });

  const period = seconds(job.periodNs);
  const length = seconds(timeline.data?.range?.endNs ?? job.periods * job.periodNs) || period;
  const window = chosen ?? [0, length];
  return {
    job,
    findings: findings.data?.findings ?? [],
    timeline,
    version,
    length,
    window,
    isZoomed: chosen !== undefined,
    isPaused,
    setPaused,
    range:
      chosen && !recordedJob
        ? { beginNs: nanoseconds(chosen[0]), endNs: nanoseconds(chosen[1]) }
        : undefined,
    moments: momentsOf(events.data ?? [], window),
    choose: (span) => choose(span, length, 2 * period),
  };
}

function Tabs({ job }: { job: Job }) {
  const [, , path, rank] = route.value.steps;
  const tab = TABS.find((each) => each.path === path) ?? TABS[0];
  const followsTime = tab.path !== "now";
  const view = useViewOf(job, followsTime ? chosenSpan() : undefined);
  useKeys({
    ...Object.fromEntries(TABS.map(({ path }, i) => [i + 1, () => go(linkInJob([path]))])),
    p: () => view.setPaused(!view.isPaused),
  });
  return (
    <ViewContext.Provider value={view}>
      <Header showsVerdict={tab !== TABS[0]} />
      <ObservedNote job={job} />
      {rank === undefined && <Notices />}
      <div class="sticky">
        <nav class="tabs" aria-label="The job's screens">
          {TABS.map((each) => (
            <a key={each.path} href={linkInJob([each.path])} aria-current={each === tab}>
              {each.label}
            </a>
          ))}
        </nav>
        {followsTime && knowsMpiTime(job) && view.timeline.data?.steps[0] && (
          <TimeBar timeline={view.timeline.data} />
        )}
      </div>
      {tab.path === "ranks" && rank !== undefined ? (
        <RankPage key={rank} name={rank} />
      ) : (
        <tab.Body />
      )}
    </ViewContext.Provider>
  );
}

const pauseAfter = (job: Job): number =>
  isRunning(job) ? clamp(Number(job.periodNs) / 1e6, 1000, 5000) : 3000;

export function JobScreen({ name }: { name: string }) {
  // A name may pass to a newer job, so the screen keeps to the first that had it.
  const id = useRef(name);
  const { data: job, error } = useLive(() => query.getJob({ job: id.current }), null, {
    everyMs: pauseAfter,
  });
  if (job) id.current = job.id;
  const title = job ? `${job.name}: ${stateOf(job)} · ranktap` : "ranktap";
  useEffect(() => {
    document.title = title;
  }, [title]);

  if (error && isRefusal(error)) {
    return (
      <section class="empty">
        <h1>There is no such job here</h1>
        <p class="refused">{error.rawMessage}</p>
        <p class="muted">
          It may have been removed, belong to another collector, or not have started yet. This page
          keeps looking.
        </p>
        <a class="button" href={link([])}>
          All jobs
        </a>
      </section>
    );
  }
  return (
    <>
      <Trouble error={error} />
      {job ? (
        <Tabs job={job} />
      ) : (
        <p class="note" aria-busy={!error}>
          Loading…
        </p>
      )}
    </>
  );
}
