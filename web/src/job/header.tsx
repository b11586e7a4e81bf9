import { timestampDate } from "@bufbuild/protobuf/wkt";
import { fraction } from "../figures";
import { count, plural, share, time } from "../format";
import { type Job, Job_State } from "../gen/ranktap/v1/model_pb";
import { computeShare, ioShare, mpiShare, ShareBar, State } from "../parts";
import { Efficiencies } from "./findings";

function progressOf({ progress, state }: Job): string {
  if (!progress || progress.total === 0) return "";
  const left =
    state === Job_State.RUNNING && progress.remainingNs > 0n
      ? `, ${time(progress.remainingNs)} left`
      : "";
  return `${share(fraction(progress.done, progress.total))} done${left}`;
}

function facts(job: Job): string[] {
  const reporting = job.measuredRanks === job.ranks ? "" : `only ${count(job.measuredRanks)} of `;
  const byTree = fraction(job.windowsByTree, job.windowsByTree + job.windowsStraight);
  const heard = job.updateTime && timestampDate(job.updateTime).toLocaleTimeString();
  return [
    time(job.durationNs),
    progressOf(job),
    `${reporting}${plural(job.ranks, "rank")} on ${plural(job.nodes, "node")}`,
    job.mpiLibrary,
    job.scheduler ? `batch job ${job.scheduler.id}` : "",
    job.nodes > 1 ? `${share(byTree)} of windows by the tree` : "",
    job.state === Job_State.FINISHED ? "" : `as of ${heard}`,
  ].filter((fact) => fact !== "");
}

export function Header({ job }: { job: Job }) {
  return (
    <header>
      <div class="title">
        <h1>{job.name}</h1>
        <State job={job} />
        <span class="muted" id="facts">
          {facts(job).join(" · ")}
        </span>
      </div>
      <p class="command muted" title={job.command}>
        {job.id} · {job.command}
      </p>
      <section>
        <p id="verdict">{job.verdict}</p>
        <ShareBar job={job} />
        <p class="legend">
          <i class="compute" /> Compute {share(computeShare(job))}
          <i class="mpi" /> MPI {share(mpiShare(job))}
          {ioShare(job) > 0 && (
            <>
              <i class="io" /> File I/O {share(ioShare(job))}
            </>
          )}
        </p>
        <Efficiencies job={job} />
      </section>
    </header>
  );
}
