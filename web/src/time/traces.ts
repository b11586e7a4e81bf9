// From the API's figures over time to what charts draw.

import { accountOf, hasAccount, isWorthListing } from "../account";
import { greatest, seconds } from "../figures";
import type { Job, TimeRange } from "../gen/ranktap/v1/model_pb";
import type { Series, Timeline } from "../gen/ranktap/v1/query_pb";
import type { Span } from "../job/axis";
import { VITALS, type Vital } from "../vitals";
import type { Steps } from "./chart";
import type { Trace } from "./plot";

export const spanOf = (range?: TimeRange): Span => [
  seconds(range?.beginNs ?? 0n),
  seconds(range?.endNs ?? 0n),
];

export function stepsOf({ steps, stepNs, range }: Timeline): Steps {
  const whole = spanOf(range);
  return {
    whole,
    spans: steps.map(({ index }) => {
      const end = seconds((index + 1n) * stepNs);
      // The last step takes in a sliver at the job's end.
      return [seconds(index * stepNs), whole[1] - end < seconds(stepNs) / 2 ? whole[1] : end];
    }),
    weights: steps.map(({ timeNs }) => Number(timeNs)),
  };
}

export function stepsOfSeries({ steps }: Series): Steps {
  const spans = steps.map(({ range }) => spanOf(range));
  return { whole: [spans[0]?.[0] ?? 0, spans.at(-1)?.[1] ?? 0], spans };
}

export function valuesOf(timeline: Timeline, { metric }: Vital, of: "mean" | "least" | "most") {
  const column = timeline.metrics.indexOf(metric);
  return timeline.steps.map((step) => step[of][column] ?? 0);
}

/** The mean, inside the range of all ranks. */
export function traceOf(timeline: Timeline, vital: Vital, tone: string): Trace {
  const [least, most] = [valuesOf(timeline, vital, "least"), valuesOf(timeline, vital, "most")];
  return {
    label: vital.label,
    tip: vital.tip,
    tone,
    values: valuesOf(timeline, vital, "mean"),
    band: timeline.steps.some(({ ranks }) => ranks > 1) ? [least, most] : undefined,
  };
}

/** All of the ranks' time. With several ranks, MPI is split as the POP model splits it. */
export function timeTraces(timeline: Timeline, job: Job): Trace[] {
  const columns = new Map(timeline.metrics.map((metric, column) => [metric, column]));
  const accounts = timeline.steps.map(({ mean }) =>
    accountOf((metric) => mean[columns.get(metric) ?? -1] ?? 0, hasAccount(job)),
  );
  const traces = accountOf(() => 0, hasAccount(job))
    .map(({ label, tip, tone }, place) => ({
      label,
      tip,
      tone,
      values: accounts.map((parts) => parts[place]?.value ?? 0),
    }))
    .filter(({ values }, place) => isWorthListing(greatest(values), place));
  if (job.observedRanks > 0 || timeline.steps.every(({ ranks }) => ranks <= 1)) return traces;
  const received = valuesOf(timeline, VITALS.received, "most");
  // While nothing arrives, nothing is transferred.
  const least = valuesOf(timeline, VITALS.mpi, "least").map((share, i) =>
    received[i] ? share : 0,
  );
  return traces.flatMap((trace) =>
    trace.tone !== "mpi"
      ? trace
      : [
          {
            label: "Waiting",
            tip: "An estimate: time in MPI beyond that of the rank with the least, which balance would save. Ranks that take turns at being late show as transfer.",
            tone: "mpi",
            values: trace.values.map((share, i) => Math.max(share - (least[i] ?? 0), 0)),
          },
          {
            label: "Transfer",
            tip: "An estimate: the time in MPI that even the busiest rank has, while data arrives.",
            tone: "transfer",
            values: least,
          },
        ],
  );
}
