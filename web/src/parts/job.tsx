// What several screens say of a job.

import { timestampMs } from "@bufbuild/protobuf/wkt";
import { accountOfJob, isWorthListing, type Part } from "../account";
import { fraction } from "../figures";
import { moment, number, percent, share, time } from "../format";
import { type Job, Job_State } from "../gen/ranktap/v1/model_pb";
import { nameOf } from "../words";
import { knowsMpiTime } from "./observed";
import { Term } from "./tooltip";

export const isRunning = (job: Job): boolean => job.state === Job_State.RUNNING;

/** A running job that has stopped advancing counts as "suspended" or "stuck". */
export function stateOf(job: Job): string {
  if (job.damage !== "") return "damaged";
  if (job.isSuspended) return "suspended";
  return isRunning(job) && job.verdict.startsWith("Stuck") ? "stuck" : nameOf(Job_State, job.state);
}

export function State({ name }: { name: string }) {
  return <span class={`pill state ${name}`}>{name}</span>;
}

export const labelsOf = ({ labels }: Job): string[] =>
  Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .sort();

export const startOf = (job: Job): number => (job.startTime ? timestampMs(job.startTime) : 0);

export const heardOf = (job: Job): number => (job.updateTime ? timestampMs(job.updateTime) : 0);

/** Changes whenever the collector has learnt something of the job. */
export const versionOf = (job: Job): string =>
  [
    job.state,
    job.periods,
    job.findings,
    job.unseenRanks,
    job.windowsStraight,
    job.windowsByTree,
    heardOf(job),
  ].join();

export function progressOf(job: Job) {
  if (job.progress === undefined) return undefined;
  const { done, total, remainingNs } = job.progress;
  const end = heardOf(job) + Number(remainingNs) / 1e6;
  return {
    part: fraction(done, total),
    done: total > 0 ? share(done / total) : number(done),
    left: stateOf(job) === "running" && remainingNs > 0n ? time(remainingNs) : undefined,
    end: moment(end),
  };
}

export const sharesOf = (job: Job): Part[] =>
  knowsMpiTime(job) && job.durationNs > 0n ? accountOfJob(job) : [];

/** Parts of a whole, each in the colour of its tone. */
export function Bar({ parts, label }: { parts: Pick<Part, "tone" | "value">[]; label: string }) {
  return (
    <div class="share-bar" role="img" aria-label={label}>
      {parts.map(({ tone, value }) => (
        <i key={tone} class={tone} style={{ width: percent(value) }} />
      ))}
    </div>
  );
}

export function AccountBar({ parts }: { parts: Part[] }) {
  const listed = parts.filter(({ value }, place) => isWorthListing(value, place));
  return (
    <Bar
      parts={parts}
      label={listed.map(({ label, value }) => `${label} ${share(value)}`).join(", ")}
    />
  );
}

export function AccountLegend({ parts }: { parts: Part[] }) {
  return (
    <p class="legend" id="shares">
      {parts
        .filter(({ value }, place) => isWorthListing(value, place))
        .map(({ tone, label, tip, value }) => (
          <span key={tone}>
            <i class={tone} />
            <Term tip={tip}>{label}</Term> <strong>{share(value)}</strong>
          </span>
        ))}
    </p>
  );
}
