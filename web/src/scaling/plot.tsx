// The speed-up against ranks, beside the ideal. Both axes are logarithmic.

import { useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import { count, number } from "../format";
import type { Scaling_Size } from "../gen/ranktap/v1/comparison_pb";
import { colour, isDark } from "../theme";

const HEIGHT = 280;
const GOOD = 0.7;

export function SpeedUpPlot({ sizes }: { sizes: Scaling_Size[] }) {
  const holder = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const place = holder.current;
    if (place === null) return;
    const ranks = sizes.map((size) => size.ranks);
    const ideal = ranks.map((each) => each / (ranks[0] ?? 1));
    const scale: uPlot.Scale = {
      time: false,
      distr: 3,
      log: 2,
      range: (_, least, most) => [least / 1.1, most * 1.1],
    };
    const axis: uPlot.Axis = {
      stroke: colour("muted"),
      font: "11px system-ui, sans-serif",
      labelFont: "12px system-ui, sans-serif",
      grid: { stroke: colour("line"), width: 1 },
      ticks: { show: false },
      filter: (_, splits) => splits,
    };
    const guide = { stroke: colour("limit"), points: { show: false } };
    const plot = new uPlot(
      {
        width: place.clientWidth,
        height: HEIGHT,
        cursor: { show: false },
        legend: { show: false },
        scales: { x: scale, y: scale },
        axes: [
          {
            ...axis,
            label: "Ranks",
            size: 28,
            splits: () => ranks,
            values: () => ranks.map(count),
          },
          { ...axis, label: "Speed-up", splits: () => ideal, values: () => ideal.map(number) },
        ],
        series: [
          {},
          guide,
          { ...guide, dash: [5, 4] },
          {
            stroke: colour("trace"),
            width: 2,
            points: { show: true, size: 7, fill: colour("trace") },
          },
        ],
      },
      [ranks, ideal, ideal.map((each) => GOOD * each), sizes.map(({ speedUp }) => speedUp)],
      place,
    );
    const observer = new ResizeObserver(() =>
      plot.setSize({ width: place.clientWidth, height: HEIGHT }),
    );
    observer.observe(place);
    return () => {
      observer.disconnect();
      plot.destroy();
    };
  }, [sizes, isDark.value]);
  return (
    <div>
      <p class="legend">
        <span>
          <i class="trace" />
          Measured
        </span>
        <span>
          <i class="limit" />
          The ideal, and dashed, 70% of it
        </span>
      </p>
      <div
        class="plot"
        id="speed-up"
        role="img"
        aria-label="The speed-up against ranks"
        ref={holder}
        style={{ height: `${HEIGHT}px` }}
      />
    </div>
  );
}
