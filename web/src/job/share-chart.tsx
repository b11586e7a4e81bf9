import { useEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import { clock } from "../format";
import type { Timeline } from "../gen/ranktap/v1/query_pb";
import { colour, isDark } from "./theme";

const HEIGHT = 190;
// As --axis and --margin in style.css, so that the heat map lines up.
const AXIS = 64;
const MARGIN = 16;
const TICKS = [
  0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200,
  86400, 604800, 2592000,
];

/** Two points for each step, so that it is drawn flat, and a null after one that a gap follows. */
function columns(timeline: Timeline): uPlot.AlignedData {
  const seconds = Number(timeline.stepNs) / 1e9;
  const points = timeline.steps.flatMap((step, i) => {
    const start = Number(step.index) * seconds;
    const values = [
      1,
      step.mpiShare + step.ioShare,
      step.mpiShare,
      step.minMpiShare,
      step.maxMpiShare,
    ];
    const flat = [
      { x: start, values },
      { x: start + 0.999 * seconds, values },
    ];
    return timeline.steps[i + 1]?.index === step.index + 1n
      ? flat
      : [...flat, { x: start + seconds, values: [] }];
  });
  return [
    points.map(({ x }) => x),
    ...[0, 1, 2, 3, 4].map((series) => points.map(({ values }) => values[series] ?? null)),
  ];
}

function options(width: number): uPlot.Options {
  const axis = {
    stroke: colour("muted"),
    font: "12px system-ui",
    grid: { show: false },
    ticks: { stroke: colour("line"), size: 4 },
  };
  const plain = { points: { show: false } };
  const extreme = { ...plain, stroke: colour("text"), width: 1, dash: [3, 3] };
  return {
    width,
    height: HEIGHT,
    padding: [8, MARGIN, 0, 0],
    cursor: { show: false },
    legend: { show: false },
    scales: { x: { time: false }, y: { range: [0, 1] } },
    axes: [
      { ...axis, size: 28, space: 70, incrs: TICKS, values: (_, ticks) => ticks.map(clock) },
      {
        ...axis,
        size: AXIS,
        splits: [0, 0.25, 0.5, 0.75, 1],
        values: (_, ticks) => ticks.map((tick) => `${100 * tick}%`),
      },
    ],
    series: [
      {},
      { ...plain, fill: colour("compute"), width: 0 },
      { ...plain, fill: colour("io"), width: 0 },
      { ...plain, fill: colour("mpi"), width: 0 },
      extreme,
      extreme,
    ],
  };
}

export function ShareChart({ timeline, width }: { timeline: Timeline; width: number }) {
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  const look = `${width} ${isDark.value}`;
  useEffect(() => {
    plot.current = new uPlot(options(width), undefined, holder.current ?? undefined);
    return () => plot.current?.destroy();
  }, [look]);
  useEffect(() => {
    plot.current?.setData(columns(timeline), false);
    plot.current?.setScale("x", {
      min: 0,
      max: Number(timeline.stepCount * timeline.stepNs) / 1e9,
    });
  });
  return <div ref={holder} role="img" aria-label="The share of time in MPI, over the run" />;
}
