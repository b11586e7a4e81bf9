// The panels that share the time axis, and its cursor.

import { useState } from "preact/hooks";
import { clock, count, share } from "../format";
import type { Job } from "../gen/ranktap/v1/model_pb";
import type { Timeline } from "../gen/ranktap/v1/query_pb";
import { bandCount, bandName, HeatMap } from "./heat-map";
import { ShareChart } from "./share-chart";

/** Fractions of a plot's width and height. `y` is for the heat map alone. */
interface Pointer {
  x: number;
  y?: number;
}

function readout(job: Job, timeline: Timeline, pointer: Pointer): string {
  const index = Math.floor(pointer.x * Number(timeline.stepCount));
  const when = clock((index * Number(timeline.stepNs)) / 1e9);
  const step = timeline.steps.find((step) => Number(step.index) === index);
  if (step === undefined) return `${when} · nothing arrived`;
  if (pointer.y === undefined) {
    const spread = `${share(step.minMpiShare)} to ${share(step.maxMpiShare)}`;
    return `${when} · MPI ${share(step.mpiShare)}, from ${spread} over ${count(step.ranks)} of ${count(job.ranks)} ranks`;
  }
  const band = Math.floor(pointer.y * bandCount(job, timeline));
  const value = step.bandMpiShare[band] ?? -1;
  return `${when} · ${bandName(job, timeline, band)} · ${value < 0 ? "nothing arrived" : `MPI ${share(value)}`}`;
}

export function OverTime({ job, timeline }: { job: Job; timeline: Timeline }) {
  const [pointer, setPointer] = useState<Pointer>();

  function track(event: PointerEvent) {
    const plot = (event.target as Element).closest(".u-over, .heat-map");
    if (plot === null) return setPointer(undefined);
    const box = plot.getBoundingClientRect();
    const within = (offset: number, size: number) => Math.min(Math.max(offset / size, 0), 0.9999);
    const y = plot.matches(".heat-map") ? within(event.clientY - box.top, box.height) : undefined;
    setPointer({ x: within(event.clientX - box.left, box.width), y });
  }

  const hasSteps = timeline.steps.length > 0;
  return (
    <section>
      <div class="heading">
        <h2>Compute and MPI over time</h2>
        <span class="muted" id="readout">
          {pointer && hasSteps
            ? readout(job, timeline, pointer)
            : "The mean of the ranks; dashes mark the least and the most"}
        </span>
      </div>
      <div class="over-time" onPointerMove={track} onPointerLeave={() => setPointer(undefined)}>
        {!hasSteps && <p class="muted">The first period has not ended yet.</p>}
        {hasSteps && (
          <>
            <ShareChart timeline={timeline} />
            <HeatMap job={job} timeline={timeline} />
            <div class="cursor-track">
              {pointer && <i style={{ left: `${100 * pointer.x}%` }} />}
            </div>
          </>
        )}
      </div>
    </section>
  );
}
