import { exportLink, query } from "../api";
import { count, moment, plural, time } from "../format";
import { type Job, Job_State } from "../gen/ranktap/v1/model_pb";
import { useView } from "../job/view";
import { useLive } from "../live";
import { Menu } from "../parts/controls";
import { heardOf, isRunning, State, startOf, stateOf } from "../parts/job";
import { reportedRanks } from "../parts/observed";
import { recordedJob } from "../recorded";
import { link } from "../route";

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

function Downloads({ job }: { job: Job }) {
  const formats = useLive(query.listFormats, {}).data?.formats ?? [];
  const stem = `${job.name.replace(/[^\w.-]+/g, "_").slice(0, 60)}-${job.id}`;
  return (
    <Menu label="Download">
      <ul id="downloads">
        {formats.map(({ name, extension, purpose, tables }) => (
          <li key={name}>
            <a href={exportLink(job.id, name)} download={stem + extension}>
              {name}
            </a>
            <div>
              {purpose}
              <div class="tables">
                {tables.map((table) => (
                  <a
                    key={table}
                    href={exportLink(job.id, name, table)}
                    download={`${stem}-${table}${extension}`}
                  >
                    {table}
                  </a>
                ))}
              </div>
            </div>
          </li>
        ))}
      </ul>
    </Menu>
  );
}

interface Props {
  isPaused: boolean;
  setPaused: (isPaused: boolean) => void;
  showsVerdict: boolean;
}

export function Header({ isPaused, setPaused, showsVerdict }: Props) {
  const { job } = useView();
  const labels = Object.entries(job.labels).map(([key, value]) => `${key}=${value}`);
  const details = [job.id, job.command, job.mpiLibrary, ...labels.sort()].filter(Boolean);
  return (
    <div class="job-head">
      <div class="title">
        <h1>{job.name}</h1>
        <State name={stateOf(job)} />
        <span class="muted" id="facts">
          {factsOf(job).join(" · ")}
        </span>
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
            <a class="button" href={link(["compare"], { b: job.id })}>
              Compare
            </a>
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
