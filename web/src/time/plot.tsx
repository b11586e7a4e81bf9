// Draws traces over a stretch of time, as wide as its place.

import { useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import { greatest } from "../figures";
import { clock } from "../format";
import type { Span } from "../job/axis";
import { colour, isDark } from "../theme";

// As --axis and --margin in the style sheet, so that tracks and heat maps line up.
const AXIS = 76;
const MARGIN = 20;
const TICKS = [
  0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600,
  43200, 86400, 604800, 2592000,
];

export interface Trace {
  label: string;
  tip?: string;
  tone: string;
  /** One for each step. */
  values: number[];
  /** The least and the greatest of any rank. */
  band?: [number[], number[]];
  dashed?: boolean;
}

export interface Drawing {
  spans: Span[];
  traces: Trace[];
  format: (value: number) => string;
  /** The traces are shares of a whole. */
  stacked?: boolean;
  /** The axis need not start at zero. */
  floats?: boolean;
}

interface Props extends Drawing {
  window: Span;
  height: number;
  bare?: boolean;
}

function linesOf({ traces, stacked }: Drawing): { values: number[]; series: uPlot.Series }[] {
  if (stacked) {
    let below: number[] = [];
    const layers = traces.map(({ tone, values }) => {
      below = values.map((value, i) => value + (below[i] ?? 0));
      return { values: below, series: { fill: colour(tone), width: 0 } };
    });
    return layers.reverse();
  }
  return traces.flatMap(({ tone, values, band, dashed }) => [
    ...(band ?? []).map((edge) => ({ values: edge, series: { stroke: colour(tone), width: 0 } })),
    { values, series: { stroke: colour(tone), width: 1.5, dash: dashed ? [5, 4] : undefined } },
  ]);
}

function bandsOf({ traces }: Drawing): uPlot.Band[] {
  let next = 1;
  return traces.flatMap(({ tone, band }) => {
    const least = next;
    next += band ? 3 : 1;
    return band ? [{ series: [least + 1, least], fill: `${colour(tone)}40` }] : [];
  });
}

/** Two points for each step, so that it is drawn flat, and a null after one that a gap follows. */
function dataOf(spans: Span[], lines: number[][]): uPlot.AlignedData {
  const points = spans.flatMap(([begin, end], step) => {
    const flat = [begin, end - (end - begin) / 1000].map((x) => ({ x, step }));
    return (spans[step + 1]?.[0] ?? end) - end < 1e-4 ? flat : [...flat, { x: end, step: -1 }];
  });
  const known = (value?: number) => (Number.isFinite(value) ? value : null);
  return [
    points.map(({ x }) => x),
    ...lines.map((line) => points.map(({ step }) => known(line[step]))),
  ];
}

function optionsOf(props: Props, latest: () => Props, width: number): uPlot.Options {
  const plain = {
    show: !props.bare,
    stroke: colour("muted"),
    font: "11px system-ui, sans-serif",
    ticks: { show: false },
  };
  const range: uPlot.Range.Function = (_, least, most) => {
    if (props.stacked) return [0, 1];
    if (props.floats) return uPlot.rangeNum(least ?? 0, most ?? 1, 0.1, true);
    return uPlot.rangeNum(0, greatest([most ?? 0]) || 1, 0.05, true);
  };
  return {
    width,
    height: props.height,
    padding: props.bare ? [0, 0, 0, 0] : [8, MARGIN, 0, 0],
    cursor: { show: false },
    legend: { show: false },
    scales: { x: { time: false }, y: { range } },
    bands: bandsOf(props),
    axes: [
      {
        ...plain,
        size: 24,
        space: 80,
        incrs: TICKS,
        grid: { show: false },
        values: (_, ticks) => ticks.map(clock),
      },
      {
        ...plain,
        size: AXIS,
        space: 28,
        grid: { stroke: colour("line"), width: 1 },
        values: (_, ticks) => ticks.map(latest().format),
      },
    ],
    series: [{}, ...linesOf(props).map(({ series }) => ({ points: { show: false }, ...series }))],
  };
}

export function Plot(props: Props) {
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  const latest = useRef(props);
  latest.current = props;
  const shape = props.traces.map(({ tone, band }) => [tone, band?.length]).join();
  useLayoutEffect(() => {
    const place = holder.current;
    if (place === null) return;
    const made = new uPlot(
      optionsOf(props, () => latest.current, place.clientWidth),
      [[]],
      place,
    );
    const observer = new ResizeObserver(() =>
      made.setSize({ width: place.clientWidth, height: props.height }),
    );
    observer.observe(place);
    plot.current = made;
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [isDark.value, shape]);
  useLayoutEffect(() => {
    const lines = linesOf(props).map(({ values }) => values);
    plot.current?.setData(dataOf(props.spans, lines), false);
    plot.current?.setScale("x", { min: props.window[0], max: props.window[1] });
  });
  return <div class="plot" ref={holder} style={{ height: `${props.height}px` }} />;
}
