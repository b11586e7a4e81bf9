// The account: a main thread's time, in parts that sum to it. core/wire/account.cc is its twin.

import { fraction, sum, total } from "./figures";
import type { Job, Rank } from "./gen/ranktap/v1/model_pb";
import { VITALS } from "./vitals";

export interface Part {
  tone: string;
  label: string;
  tip: string;
  value: number;
}

const UNDIVIDED = {
  label: "Outside MPI",
  tip: "Its agent was too old to tell computing from files, sleep and waiting for a core.",
};

const MPI = {
  label: "In MPI",
  tip: "Time inside MPI calls, and asleep between polls that find nothing.",
};

/** `share` gives a metric's share of the time. */
export function accountOf(share: (metric: string) => number, isDivided: boolean): Part[] {
  const mpiFiles = Math.min(share(VITALS.io.metric), 1);
  const mpi = Math.min(share(VITALS.mpi.metric) + share(VITALS.polling.metric), 1 - mpiFiles);
  const found = [VITALS.compute, VITALS.files, VITALS.gpuWait, VITALS.sleep, VITALS.noCore].map(
    (vital) => Math.max(share(vital.metric) - (vital === VITALS.files ? mpiFiles : 0), 0),
  );
  const outside = 1 - mpi - mpiFiles;
  const [compute = 0, files = 0, gpu = 0, sleep = 0, noCore = 0] =
    sum(found) > 0 ? found.map((part) => (part * outside) / sum(found)) : [outside];
  return [
    { ...(isDivided ? VITALS.compute : UNDIVIDED), tone: "compute", value: compute },
    { ...MPI, tone: "mpi", value: mpi },
    { ...(isDivided ? VITALS.files : VITALS.io), tone: "io", value: files + mpiFiles },
    { ...VITALS.gpuWait, tone: "gpu", value: gpu },
    { ...VITALS.sleep, tone: "sleep", value: sleep },
    { ...VITALS.noCore, tone: "no-core", value: noCore },
  ];
}

/** The first three are always listed. */
export const isWorthListing = (most: number, place: number): boolean => place < 3 || most >= 0.005;

export const hasAccount = (job: Job): boolean => "threads_per_rank" in job.context;

export const accountOfJob = (job: Job): Part[] =>
  accountOf(
    (metric) => fraction(total(job.totals, metric), total(job.totals, "time_ns")),
    hasAccount(job),
  );

export const accountOfRank = ({ totals, resources }: Rank): Part[] =>
  accountOf(
    (metric) => fraction(totals[metric] ?? 0n, totals.time_ns ?? 0n),
    Boolean(resources?.workingThreads),
  );
