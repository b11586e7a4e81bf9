// Ranks by time, for one vital.

import { type Signal, useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { clamp, greatest, groupBy, seconds } from "../figures";
import { clock, count, percent } from "../format";
import type { Band, Timeline } from "../gen/ranktap/v1/query_pb";
import { useView } from "../job/view";
import { recordedJob } from "../recorded";
import { go, linkInJob } from "../route";
import { isDark, paint } from "../theme";
import { cursor, gapsIn, type Span, stepAt } from "../time/axis";
import { Plot } from "../time/plot";
import { stepsOf, valuesOf } from "../time/traces";
import { styleOf, Track } from "../time/track";
import { VITALS, type Vital } from "../vitals";
import { rangeText } from "../words";

interface Line {
  band: Band;
  /** Its place in the timeline's bands. */
  index: number;
}

/** Single ranks stand with the others of their node, however they were dealt out. */
function linesOf({ bands }: Timeline): Line[] {
  const lines = bands.map((band, index) => ({ band, index }));
  if (bands.some(({ first, last }) => first !== last)) return lines;
  return [...groupBy(lines, ({ band }) => band.node).values()].flat();
}

/** Those of the lines that have room for a label, at `room` lines each. */
function spaced(places: number[], room: number): number[] {
  const kept: number[] = [];
  for (const place of places) if (place >= (kept.at(-1) ?? -room) + room) kept.push(place);
  return kept;
}

interface Props {
  timeline: Timeline;
  vital: Vital;
  /** At most. */
  height: number;
}

function Readout({
  timeline,
  vital,
  lines,
  pointed,
}: Props & { lines: Line[]; pointed: Signal<number | undefined> }) {
  const line = lines[pointed.value ?? -1];
  const joined = (timeline.bands[0]?.last ?? 0) - (timeline.bands[0]?.first ?? 0) + 1;
  if (line === undefined) {
    return joined > 1
      ? `Each row is the oddest of ${count(joined)} ranks; click to zoom`
      : "Click a rank for its page";
  }
  const { band, index } = line;
  const value = timeline.steps[stepAt(stepsOf(timeline).spans, cursor.value)]?.bands[index] ?? -1;
  const who = band.first === band.last ? `rank ${band.first} on` : `ranks ${rangeText(band)} from`;
  const text = value < 0 ? "nothing arrived" : vital.format(value);
  return `${who} ${band.node || "an unknown node"} at ${clock(Math.round(cursor.value ?? 0))}: ${text}`;
}

function Pointer({ pointed, lines }: { pointed: Signal<number | undefined>; lines: number }) {
  if (pointed.value === undefined) return null;
  return (
    <i
      class="pointed"
      style={{ top: percent(pointed.value / lines), height: percent(1 / lines) }}
    />
  );
}

export function HeatMap(props: Props) {
  const { timeline, vital } = props;
  const { job, window } = useView();
  const canvas = useRef<HTMLCanvasElement>(null);
  const pointed = useSignal<number | undefined>(undefined);
  const lines = linesOf(timeline);
  const { spans, whole } = stepsOf(timeline);
  const ramp = vital === VITALS.mpi ? "balance" : "amount";
  const top = ramp === "balance" ? 1 : greatest(valuesOf(timeline, vital, "most"));
  const first = timeline.steps[0]?.index ?? 0n;
  const columns = Number((timeline.steps.at(-1)?.index ?? 0n) - first) + 1;
  const drawn: Span = [
    seconds(first * timeline.stepNs),
    seconds((first + BigInt(columns)) * timeline.stepNs),
  ];
  useLayoutEffect(() => {
    const steps = new Map(timeline.steps.map((step) => [Number(step.index - first), step.bands]));
    if (canvas.current === null) return;
    paint(
      canvas.current,
      [columns, lines.length],
      ramp,
      (x, y) => (steps.get(x)?.[lines[y]?.index ?? 0] ?? -1) / (top || 1),
    );
  }, [timeline, ramp, top, isDark.value]);
  if (spans.length === 0) return <p class="note">Nothing has arrived for this time.</p>;

  const each = clamp(Math.floor(props.height / lines.length), 1, 26);
  const height = each * lines.length;
  const places = lines.map((_, place) => place);
  const nodeStarts = places.filter(
    (place) => lines[place]?.band.node !== lines[place - 1]?.band.node,
  );
  const pick = () => {
    const band = lines[pointed.value ?? -1]?.band;
    if (band === undefined) return;
    if (band.first === band.last) return go(linkInJob(["ranks", band.first]));
    if (recordedJob) return;
    const margin = 2 * (band.last - band.first + 1);
    const ranks = `${Math.max(band.first - margin, 0)}-${Math.min(band.last + margin, job.ranks - 1)}`;
    go(linkInJob(["ranks"], { vital: vital.metric, ranks }));
  };
  return (
    <>
      <p class="legend">
        <span>
          {ramp === "balance" ? "all compute" : "0"} <i class={`ramp ${ramp}`} />{" "}
          {ramp === "balance" ? "all MPI" : vital.format(top)}
        </span>
        <span>
          <i class="gap" /> nothing arrived
        </span>
        <span class="when" id="readout">
          <Readout {...props} lines={lines} pointed={pointed} />
        </span>
      </p>
      <div class="heat" style={{ height: `${height}px` }}>
        {spaced(places, 18 / each).map((place) => (
          <span key={place} class="rank-label" style={{ top: `${(place + 0.5) * each}px` }}>
            {lines[place]?.band.first}
          </span>
        ))}
        <Track
          label={`${vital.label}, for each rank`}
          gaps={gapsIn(spans, whole)}
          onPoint={(down) => {
            pointed.value = down === undefined ? down : Math.floor(down * lines.length);
          }}
          onPick={pick}
        >
          <canvas class="heat-map" ref={canvas} style={styleOf(window, drawn)} />
          {job.nodes > 1 &&
            spaced(nodeStarts, 40 / each).map((place) => (
              <span key={place} class="node-label" style={{ top: `${place * each}px` }}>
                <span>{lines[place]?.band.node}</span>
              </span>
            ))}
          <Pointer pointed={pointed} lines={lines.length} />
        </Track>
      </div>
      <div class="only-axis">
        <Plot
          spans={[]}
          traces={[{ label: "", tone: "line", values: [] }]}
          format={() => ""}
          window={window}
          height={33}
        />
      </div>
    </>
  );
}
