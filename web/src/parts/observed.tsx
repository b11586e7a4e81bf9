// What is and is not known of ranks that are only observed from outside.

import { figure } from "../figures";
import { plural } from "../format";
import type { Job, Rank } from "../gen/ranktap/v1/model_pb";

export const isOnlyObserved = (job: Job): boolean =>
  job.observedRanks > 0 && job.measuredRanks === 0;

export const reportedRanks = (job: Job): number => job.measuredRanks + job.observedRanks;

const isReadable = (unreadNs: bigint, timeNs: bigint) => 10n * unreadNs <= timeNs;

export const knowsMpiTime = ({ totals }: Job): boolean =>
  isReadable(figure(totals, "unread_time_ns").total, figure(totals, "time_ns").total);

const IN_MPI = ["mpi_time_ns", "io_time_ns", "compute_time_ns"];
const COUNTED = /^(calls|(sent|received|read|written)_(bytes|messages))$/;

export function jobKnows(job: Job, metric: string): boolean {
  return IN_MPI.includes(metric)
    ? knowsMpiTime(job)
    : !(COUNTED.test(metric) && isOnlyObserved(job));
}

export function rankKnows({ totals, isObserved }: Rank, metric: string): boolean {
  if (IN_MPI.includes(metric)) return isReadable(totals.unread_time_ns ?? 0n, totals.time_ns ?? 0n);
  return !(COUNTED.test(metric) && isObserved);
}

export function ObservedNote({ job }: { job: Job }) {
  if (job.observedRanks === 0) return null;
  return (
    <p class="caveat" id="observed">
      Only observed from outside: {plural(job.observedRanks, "rank")}.{" "}
      {knowsMpiTime(job)
        ? "Time in MPI is an estimate."
        : "Time in MPI cannot be seen; a rank's page says why."}{" "}
      Calls, bytes, peers and regions are not known. For those, start a program that uses a shared
      Open MPI or MPICH with <code>ranktap run</code>.
      {!isOnlyObserved(job) &&
        " In the tables of calls and regions, a mean or a minimum takes such a rank as zero."}
    </p>
  );
}
