// A chart over the time of the run, as wide as its place.

import { useEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import { clock } from "../format";
import { colour, isDark } from "./theme";

// As --axis and --margin in style.css, so that the heat map lines up.
const AXIS = 64;
const MARGIN = 16;
const TICKS = [
  0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200,
  86400, 604800, 2592000,
];

interface Step {
  index: number;
  values: number[];
}

/** Two points for each step, so that it is drawn flat, and a null after one that a gap follows. */
export function flatSteps(steps: Step[], seconds: number, series: number): uPlot.AlignedData {
  const points = steps.flatMap(({ index, values }, i) => {
    const start = index * seconds;
    const flat = [
      { x: start, values },
      { x: start + 0.999 * seconds, values },
    ];
    return steps[i + 1]?.index === index + 1 ? flat : [...flat, { x: start + seconds, values: [] }];
  });
  return [
    points.map(({ x }) => x),
    ...Array.from({ length: series }, (_, at) => points.map(({ values }) => values[at] ?? null)),
  ];
}

interface Props {
  label: string;
  height: number;
  seconds: number;
  data: uPlot.AlignedData;
  range: uPlot.Scale.Range;
  axis: uPlot.Axis;
  /** Called again when the theme changes. */
  series: () => uPlot.Series[];
}

function options({ height, range, axis, series }: Props, width: number): uPlot.Options {
  const plain = {
    stroke: colour("muted"),
    font: "12px system-ui",
    grid: { show: false },
    ticks: { stroke: colour("line"), size: 4 },
  };
  return {
    width,
    height,
    padding: [8, MARGIN, 0, 0],
    cursor: { show: false },
    legend: { show: false },
    scales: { x: { time: false }, y: { range } },
    axes: [
      { ...plain, size: 28, space: 70, incrs: TICKS, values: (_, ticks) => ticks.map(clock) },
      { ...plain, size: AXIS, ...axis },
    ],
    series: [{}, ...series().map((each) => ({ points: { show: false }, ...each }))],
  };
}

export function TimePlot(props: Props) {
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  useEffect(() => {
    const place = holder.current;
    if (place === null) return;
    const made = new uPlot(options(props, place.clientWidth), undefined, place);
    const observer = new ResizeObserver(() =>
      made.setSize({ width: place.clientWidth, height: props.height }),
    );
    observer.observe(place);
    plot.current = made;
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [isDark.value]);
  useEffect(() => {
    plot.current?.setData(props.data, false);
    plot.current?.setScale("x", { min: 0, max: props.seconds });
  });
  return <div ref={holder} role="img" aria-label={props.label} />;
}
