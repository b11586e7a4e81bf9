// The whole run in small, with the chosen stretch, and the ways to change it.

import { clock, share } from "../format";
import type { Timeline } from "../gen/ranktap/v1/query_pb";
import { gapsIn, type Span } from "../job/axis";
import { useView } from "../job/view";
import { useKeys } from "../keys";
import { isRunning } from "../parts/job";
import { go, linkWith } from "../route";
import { Plot } from "./plot";
import { stepsOf, timeTraces } from "./traces";
import { styleOf, Track } from "./track";

export function TimeBar({ timeline }: { timeline: Timeline }) {
  const { job, window, length, isZoomed, choose, isPaused, setPaused } = useView();
  const [begin, end] = window;
  const shift = (early: number, late: number) => () =>
    choose([begin + early * (end - begin), end + late * (end - begin)]);
  const moves = [
    { key: "[", text: "‹", label: "Earlier", act: shift(-0.5, -0.5) },
    { key: "-", text: "−", label: "Zoom out", act: shift(-0.5, 0.5) },
    { key: "+", text: "+", label: "Zoom in", act: shift(0.25, -0.25) },
    { key: "]", text: "›", label: "Later", act: shift(0.5, 0.5) },
  ];
  const isHeld = isZoomed || isPaused;
  const reset = () => {
    setPaused(false);
    go(linkWith({ from: undefined, to: undefined }));
  };
  useKeys({
    ...Object.fromEntries(moves.map(({ key, act }) => [key, act])),
    "=": shift(0.25, -0.25),
    "0": reset,
  });

  const run: Span = [0, length];
  const { spans, whole } = stepsOf(timeline);
  const rounded = (at: number) => clock(Number(at.toFixed(end - begin > 20 ? 0 : 1)));
  return (
    <div id="time-bar">
      <div class="whole-run">
        <Plot
          spans={spans}
          traces={timeTraces(timeline, job)}
          format={share}
          window={run}
          height={30}
          stacked
          bare
        />
        <Track label="The whole run" window={run} gaps={gapsIn(spans, whole)}>
          {isZoomed && <i class="chosen" style={styleOf(run, window)} />}
        </Track>
      </div>
      <span id="stretch">
        {isZoomed ? `${rounded(begin)} to ${rounded(end)}` : "Drag on any chart to zoom"}
      </span>
      <div class="switch">
        {moves.map(({ key, text, label, act }) => (
          <button
            key={key}
            type="button"
            aria-label={label}
            data-tip={`${label} (${key})`}
            disabled={!isZoomed && key !== "+"}
            onClick={act}
          >
            {text}
          </button>
        ))}
      </div>
      <button
        type="button"
        id="reset"
        class={isHeld ? "button primary" : "button"}
        disabled={!isHeld}
        onClick={reset}
      >
        {isRunning(job) ? "Back to live" : "Whole run"}
      </button>
    </div>
  );
}
