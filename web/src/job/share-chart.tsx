import type { Timeline } from "../gen/ranktap/v1/query_pb";
import { colour } from "./theme";
import { flatSteps, TimePlot } from "./time-plot";

function series() {
  const extreme = { stroke: colour("text"), width: 1, dash: [3, 3] };
  const areas = ["compute", "io", "mpi"].map((name) => ({ fill: colour(name), width: 0 }));
  return [...areas, extreme, extreme];
}

export function ShareChart({ timeline }: { timeline: Timeline }) {
  const seconds = Number(timeline.stepNs) / 1e9;
  const steps = timeline.steps.map((step) => ({
    index: Number(step.index),
    values: [1, step.mpiShare + step.ioShare, step.mpiShare, step.minMpiShare, step.maxMpiShare],
  }));
  return (
    <TimePlot
      label="The share of time in MPI, over the run"
      height={190}
      seconds={seconds * Number(timeline.stepCount)}
      data={flatSteps(steps, seconds, 5)}
      range={[0, 1]}
      axis={{
        splits: [0, 0.25, 0.5, 0.75, 1],
        values: (_, ticks) => ticks.map((tick) => `${100 * tick}%`),
      }}
      series={series}
    />
  );
}
