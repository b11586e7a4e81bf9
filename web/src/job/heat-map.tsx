import { useEffect, useRef } from "preact/hooks";
import type { Job } from "../gen/ranktap/v1/model_pb";
import type { Timeline } from "../gen/ranktap/v1/query_pb";
import { isDark, ramp } from "./theme";

export const bandCount = (job: Job, timeline: Timeline): number =>
  Math.ceil(job.ranks / timeline.ranksPerBand);

export function bandName(job: Job, timeline: Timeline, band: number): string {
  const first = band * timeline.ranksPerBand;
  const last = Math.min(first + timeline.ranksPerBand, job.ranks) - 1;
  return first === last ? `rank ${first}` : `ranks ${first}–${last}`;
}

/** One pixel for each step and band, which the browser stretches. A gap stays transparent. */
function draw(canvas: HTMLCanvasElement, timeline: Timeline, bands: number) {
  canvas.width = Number(timeline.stepCount);
  canvas.height = bands;
  const context = canvas.getContext("2d");
  if (context === null) return;
  const colourOf = ramp();
  for (const step of timeline.steps) {
    for (const [band, mpiShare] of step.bandMpiShare.entries()) {
      if (mpiShare < 0) continue;
      context.fillStyle = colourOf(mpiShare);
      context.fillRect(Number(step.index), band, 1, 1);
    }
  }
}

export function HeatMap({ job, timeline }: { job: Job; timeline: Timeline }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const bands = bandCount(job, timeline);
  const dark = isDark.value;
  useEffect(() => {
    if (canvas.current) draw(canvas.current, timeline, bands);
  }, [timeline, bands, dark]);

  const bandHeight = Math.min(28, Math.floor(256 / bands));
  const labelEvery = Math.ceil(20 / bandHeight);
  const labelled = Array.from({ length: Math.ceil(bands / labelEvery) }, (_, i) => i * labelEvery);
  return (
    <>
      <div class="heading">
        <h2>Ranks over time</h2>
        <span class="legend muted">
          {timeline.ranksPerBand > 1 &&
            `Each row shows the most in MPI of ${timeline.ranksPerBand} ranks · `}
          all compute <i class="ramp" /> all MPI <i class="gap" /> nothing arrived
        </span>
      </div>
      <div class="bands" style={{ height: `${bands * bandHeight}px` }}>
        {labelled.map((band) => (
          <span key={band} style={{ top: `${(band + 0.5) * bandHeight}px` }}>
            {band * timeline.ranksPerBand}
          </span>
        ))}
        <canvas
          class="heat-map"
          ref={canvas}
          role="img"
          aria-label="Each rank's share of time in MPI, over the run"
        />
      </div>
    </>
  );
}
