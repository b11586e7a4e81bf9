// Ranks by time, for one vital.

import { type Signal, useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { clamp, fraction, greatest, groupBy, seconds } from "../figures";
import { clock, count, percent } from "../format";
import type { Band, Timeline } from "../gen/ranktap/v1/query_pb";
import { cursor, gapsIn, type Span, stepAt } from "../job/axis";
import { useView } from "../job/view";
import { recordedJob } from "../recorded";
import { go, linkInJob, linkToRank } from "../route";
import { isDark, paint } from "../theme";
import { VITALS, type Vital } from "../vitals";
import { rangeText } from "../words";
import { Plot } from "./plot";
import { stepsOf, valuesOf } from "./traces";
import { styleOf, Track } from "./track";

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

/**
 * The values at the ends of the ramp. That of MPI is centred on the usual share and reaches as far
 * as ranks commonly stray, so that an odd one stands out and noise does not.
 */
function scaleOf(timeline: Timeline, vital: Vital): [number, number] {
  const most = valuesOf(timeline, vital, "most");
  if (vital !== VITALS.mpi) return [0, greatest(most)];
  const quantile = (values: number[], part: number) =>
    values.toSorted((a, b) => a - b)[Math.floor(part * values.length)] ?? 0;
  const usual = quantile(valuesOf(timeline, vital, "mean"), 0.5);
  const [below, above] = [quantile(valuesOf(timeline, vital, "least"), 0.05), quantile(most, 0.95)];
  const reach = clamp(Math.ceil(20 * Math.max(usual - below, above - usual)) / 20, 0.2, 0.5);
  const middle = clamp(Math.round(20 * usual) / 20, reach, 1 - reach);
  return [middle - reach, middle + reach];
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
    if (joined === 1) return recordedJob ? "" : "Click a rank for its page";
    return `Each row is the oddest of ${count(joined)} ranks${recordedJob ? "" : "; click to zoom"}`;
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
  const { job, window, findings } = useView();
  const canvas = useRef<HTMLCanvasElement>(null);
  const pointed = useSignal<number | undefined>(undefined);
  const lines = linesOf(timeline);
  const { spans, whole } = stepsOf(timeline);
  const ramp = vital === VITALS.mpi ? "balance" : "amount";
  const [low, top] = scaleOf(timeline, vital);
  const first = timeline.steps[0]?.index ?? 0n;
  const columns = Number((timeline.steps.at(-1)?.index ?? 0n) - first) + 1;
  const drawn: Span = [
    seconds(first * timeline.stepNs),
    Math.max(seconds((first + BigInt(columns)) * timeline.stepNs), spans.at(-1)?.[1] ?? 0),
  ];
  useLayoutEffect(() => {
    const steps = new Map(timeline.steps.map((step) => [Number(step.index - first), step.bands]));
    if (canvas.current === null) return;
    paint(canvas.current, [columns, lines.length], ramp, (x, y) => {
      const value = steps.get(x)?.[lines[y]?.index ?? 0] ?? -1;
      return value < 0 ? -1 : Math.max(fraction(value - low, top - low), 0);
    });
  }, [timeline, ramp, top, isDark.value]);
  if (spans.length === 0) return <p class="note">Nothing has arrived for this time.</p>;

  const each = clamp(Math.floor(props.height / lines.length), 1, 26);
  const height = each * lines.length;
  const places = lines.map((_, place) => place);
  const nodeStarts = places.filter(
    (place) =>
      lines[place]?.band.node !== lines[place - 1]?.band.node && place * each < height - 16,
  );
  const blamed = new Set(
    findings.flatMap(({ ranks, endNs }) =>
      endNs === 0n && ranks.length <= Math.min(8, job.ranks / 2) ? ranks : [],
    ),
  );
  const pick = () => {
    const band = lines[pointed.value ?? -1]?.band;
    if (band === undefined) return;
    const page = band.first === band.last && linkToRank(band.first);
    if (page) return go(page);
    if (recordedJob) return;
    const margin = 2 * (band.last - band.first + 1);
    const ranks = `${Math.max(band.first - margin, 0)}-${Math.min(band.last + margin, job.ranks - 1)}`;
    go(linkInJob(["ranks"], { vital: vital.metric, ranks }));
  };
  return (
    <>
      <p class="legend">
        <span>
          {vital.format(Math.max(low, 0))} <i class={`ramp ${ramp}`} /> {vital.format(top)}
          {ramp === "balance" && " in MPI"}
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
        {[...blamed].map((rank) => {
          const place = lines.findIndex(({ band }) => band.first <= rank && rank <= band.last);
          const tip = `A finding blames rank ${rank}`;
          return (
            place >= 0 &&
            linkToRank(rank) && (
              <a
                key={rank}
                class="blame"
                href={linkToRank(rank)}
                data-tip={tip}
                aria-label={tip}
                style={{ top: `${(place + 0.5) * each}px` }}
              >
                ◀
              </a>
            )
          );
        })}
        <Track
          label={`${vital.label}, for each rank`}
          gaps={gapsIn(spans, whole)}
          onPoint={(down) => {
            pointed.value = down === undefined ? down : Math.floor(down * lines.length);
          }}
          onPick={pick}
          onStep={(by) => {
            pointed.value = clamp((pointed.value ?? -by) + by, 0, lines.length - 1);
          }}
        >
          <canvas class="heat-map" ref={canvas} style={styleOf(window, drawn)} />
          {job.nodes > 1 &&
            spaced(nodeStarts, each > 20 ? 1 : 40 / each).map((place) => (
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
