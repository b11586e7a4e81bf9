// From the API's figures over time to what charts draw.

import { clamp, seconds } from "../figures";
import type { TimeRange } from "../gen/ranktap/v1/model_pb";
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
    spans: steps.map(({ index }) => [
      seconds(index * stepNs),
      Math.min(seconds((index + 1n) * stepNs), whole[1]),
    ]),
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

export const COMPUTE_TIP = "Time outside MPI calls, whatever the program does with it.";

/** All of the ranks' time. With several ranks, MPI is split as the POP model splits it. */
export function timeTraces(timeline: Timeline, knowsTraffic = true): Trace[] {
  const mpi = valuesOf(timeline, VITALS.mpi, "mean");
  const received = valuesOf(timeline, VITALS.received, "most");
  // While nothing arrives, nothing is transferred.
  const least = valuesOf(timeline, VITALS.mpi, "least").map((share, i) =>
    received[i] ? share : 0,
  );
  const io = valuesOf(timeline, VITALS.io, "mean");
  const compute = mpi.map((share, i) => clamp(1 - share - (io[i] ?? 0), 0, 1));
  const inMpi: Trace[] =
    knowsTraffic && timeline.steps.some(({ ranks }) => ranks > 1)
      ? [
          {
            label: "Waiting",
            tip: "An estimate: time in MPI beyond that of the rank with the least, which balance would save. Ranks that take turns at being late show as transfer.",
            tone: "mpi",
            values: mpi.map((share, i) => Math.max(share - (least[i] ?? 0), 0)),
          },
          {
            label: "Transfer",
            tip: "An estimate: the time in MPI that even the busiest rank has, while data arrives.",
            tone: "transfer",
            values: least,
          },
        ]
      : [{ ...VITALS.mpi, tone: "mpi", values: mpi }];
  return [
    { label: "Compute", tip: COMPUTE_TIP, tone: "compute", values: compute },
    ...inMpi,
    { ...VITALS.io, tone: "io", values: io },
  ];
}
