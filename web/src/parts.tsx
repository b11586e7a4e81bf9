// Small pieces that both screens use.

import { Code, type ConnectError } from "@connectrpc/connect";
import { figure, fraction } from "./figures";
import { share } from "./format";
import { type Job, Job_State } from "./gen/ranktap/v1/model_pb";

export function State({ job }: { job: Job }) {
  const name = (Job_State[job.state] ?? "unknown").toLowerCase();
  return <span class={`state ${name}`}>{name}</span>;
}

export const mpiShare = (job: Job): number =>
  fraction(figure(job.totals, "mpi_time_ns").total, figure(job.totals, "time_ns").total);

export const ioShare = (job: Job): number =>
  fraction(figure(job.totals, "io_time_ns").total, figure(job.totals, "time_ns").total);

export const computeShare = (job: Job): number => 1 - mpiShare(job) - ioShare(job);

/** The ranks' time, split into computing, MPI and file I/O. */
export function ShareBar({ job }: { job: Job }) {
  const mpi = mpiShare(job);
  return (
    <div class="share-bar" role="img" aria-label={`${share(mpi)} of the time in MPI`}>
      <i class="compute" style={{ width: `${100 * computeShare(job)}%` }} />
      <i class="mpi" style={{ width: `${100 * mpi}%` }} />
      <i class="io" style={{ width: `${100 * ioShare(job)}%` }} />
    </div>
  );
}

function explain(error: ConnectError): string {
  switch (error.code) {
    case Code.Unauthenticated:
      return "The collector refused this page's token. Open the link that `ranktap status` prints.";
    case Code.NotFound:
    case Code.InvalidArgument:
      return error.rawMessage;
    default:
      return "The collector does not answer. Still trying; `ranktap serve` starts it again.";
  }
}

export function Trouble({ error }: { error?: ConnectError }) {
  return error ? (
    <p class="trouble" role="alert">
      {explain(error)}
    </p>
  ) : null;
}
