import { useEffect, useState } from "preact/hooks";
import { isGuest } from "../connection";
import { count, moment, plural, time } from "../format";
import { type Job, Job_State } from "../gen/ranktap/v1/model_pb";
import { useView } from "../job/view";
import { heardOf, isRunning, labelsOf, State, startOf, stateOf } from "../parts/job";
import { reportedRanks } from "../parts/observed";
import { recordedJob } from "../recorded";
import { link } from "../route";
import { Downloads } from "./downloads";
import { Manage } from "./manage";

function factsOf(job: Job): string[] {
  const reporting = reportedRanks(job) === job.ranks ? "" : `only ${count(reportedRanks(job))} of `;
  const age = Math.max(Math.round((Date.now() - heardOf(job)) / 1000), 0);
  const heard = isRunning(job) && !recordedJob ? `${age} s ago` : moment(heardOf(job));
  return [
    `${reporting}${plural(job.ranks, "rank")} on ${plural(job.nodes, "node")}`,
    `${time(job.durationNs)} from ${moment(startOf(job))}`,
    job.state === Job_State.FINISHED ? "" : `heard ${heard}`,
    job.scheduler ? `batch job ${job.scheduler.id}` : "",
  ].filter(Boolean);
}

/** It counts on while no answer comes. */
function Facts({ job }: { job: Job }) {
  const [, setNow] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return (
    <span class="muted" id="facts">
      {factsOf(job).join(" · ")}
    </span>
  );
}

export function Header({ showsVerdict }: { showsVerdict: boolean }) {
  const { job, isPaused, setPaused } = useView();
  const details = [job.id, job.command, job.mpiLibrary, ...labelsOf(job)].filter(Boolean);
  return (
    <div class="job-head">
      <div class="title">
        <h1>{job.name}</h1>
        <State name={stateOf(job)} />
        <Facts job={job} />
        {!recordedJob && (
          <div class="tools">
            {(isRunning(job) || isPaused) && (
              <button
                type="button"
                class={isPaused ? "button primary" : "button"}
                onClick={() => setPaused(!isPaused)}
              >
                {isPaused ? "Resume" : "Pause"}
              </button>
            )}
            {!isGuest.value && (
              <>
                <a class="button" href={link(["compare"], { b: job.id })}>
                  Compare
                </a>
                <Manage job={job} />
              </>
            )}
            <Downloads job={job} />
          </div>
        )}
      </div>
      <p
        class={showsVerdict ? "line" : "line command"}
        data-tip={showsVerdict ? job.verdict : details.join("\n")}
      >
        {showsVerdict ? job.verdict : details.join(" · ")}
      </p>
    </div>
  );
}
