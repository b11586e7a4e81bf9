// Jobs that belong together: those of an array, of a script, or of a chain of restarts.

import { groupBy } from "../figures";
import type { Job } from "../gen/ranktap/v1/model_pb";

/** One job, or a family. */
export interface Entry {
  key: string;
  /** The newest of a family. */
  job: Job;
  title?: string;
  members: Entry[];
}

/** The closest tie first. Each gives a family's title, and what else its members must share. */
const TIES: ((job: Job) => [title: string, id: string] | false)[] = [
  ({ scheduler }) => !!scheduler?.arrayId && [`Array ${scheduler.arrayId}`, ""],
  ({ scheduler }) => !!scheduler?.id && [`Batch job ${scheduler.id}`, ""],
  ({ runId }) => runId !== "" && ["One script", runId],
  ({ name, user }) => [`Runs of ${name}`, user],
];

/** `jobs` are the newest first. */
export function familiesOf(jobs: Job[]): Entry[] {
  const entries: Entry[] = [];
  let alone = jobs.map((job): Entry => ({ key: job.id, job, members: [] }));
  for (const tie of TIES) {
    const tied = groupBy(alone, ({ job }) => JSON.stringify(tie(job) || job.id));
    alone = [];
    for (const [key, members] of tied) {
      const job = members[0]?.job;
      const title = job && (tie(job) || [])[0];
      if (job && members.length > 1) entries.push({ key, job, title, members });
      else alone.push(...members);
    }
  }
  return [...entries, ...alone];
}
