// What the tables of regions and of functions have in common.

import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { figure, fraction } from "../figures";
import { time } from "../format";
import type { Row } from "../gen/ranktap/v1/query_pb";

export const timeOf = (row: Row): number => Number(figure(row.figures, "time_ns").total);

/** Sorts rows by time, but keeps the order still while the pointer is over them. */
export function useOrder(rows: Row[]) {
  const held = useRef(false);
  const weights = useRef(new Map<bigint, number>());
  if (!held.current) weights.current = new Map(rows.map((row) => [row.id, timeOf(row)]));
  const weight = (row: Row) => weights.current.get(row.id) ?? -1;
  const hold = (value: boolean) => () => {
    held.current = value;
  };
  return {
    sorted: rows.toSorted((a, b) => weight(b) - weight(a)),
    holding: { onPointerEnter: hold(true), onPointerLeave: hold(false) },
  };
}

export function Figure({ children }: { children: ComponentChildren }) {
  return <td class="number">{children}</td>;
}

export function SpreadHeadings() {
  return (
    <>
      <th class="number">Mean time</th>
      <th title="The mean, inside the range from the least to the most of any rank">
        Spread over ranks
      </th>
      <th class="number">Least</th>
      <th class="number">Most</th>
    </>
  );
}

/** A row's time per rank. `scale` is the time that fills the bar. */
export function SpreadCells({
  row,
  ranks,
  scale,
  tone,
}: {
  row: Row;
  ranks: number;
  scale: number;
  tone: string;
}) {
  const spread = figure(row.figures, "time_ns");
  const everywhere = row.ranks >= ranks;
  const min = everywhere ? Number(spread.min) : 0;
  const mean = fraction(spread.total, ranks);
  const at = (value: number) => `${100 * fraction(value, scale)}%`;
  return (
    <>
      <Figure>{time(mean)}</Figure>
      <td>
        <div class="spread">
          <i
            class={`range ${tone}`}
            style={{ left: at(min), width: at(Number(spread.max) - min) }}
          />
          <i class={`mean ${tone}`} style={{ left: at(mean) }} />
        </div>
      </td>
      <Figure>
        {time(min)}{" "}
        <span class="rank">
          {everywhere ? `rank ${spread.minRank}` : `on ${ranks - row.ranks}`}
        </span>
      </Figure>
      <Figure>
        {time(spread.max)} <span class="rank">rank {spread.maxRank}</span>
      </Figure>
    </>
  );
}

export const longestTime = (rows: Row[]): number =>
  rows.reduce((most, row) => Math.max(most, Number(figure(row.figures, "time_ns").max)), 0);
