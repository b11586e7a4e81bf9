// Reading the API's figures.

import { create } from "@bufbuild/protobuf";
import { type Job, type Spread, SpreadSchema } from "./gen/ranktap/v1/model_pb";

export type Figures = Record<string, Spread>;

const ZERO = create(SpreadSchema);

/** A metric that is absent is zero. */
export const figure = (figures: Figures, metric: string): Spread => figures[metric] ?? ZERO;

/** The sum of some metrics over all ranks. */
export const total = (figures: Figures, ...metrics: string[]): number =>
  sum(metrics.map((name) => Number(figure(figures, name).total) + figure(figures, name).realTotal));

export const sum = (values: number[]): number => values.reduce((a, b) => a + b, 0);

export const greatest = (values: number[]): number => values.reduce((a, b) => Math.max(a, b), 0);

export const clamp = (value: number, least: number, most: number): number =>
  Math.max(least, Math.min(value, most));

export const fraction = (part: number | bigint, whole: number | bigint): number =>
  Number(whole) > 0 ? Number(part) / Number(whole) : 0;

export const seconds = (nanoseconds: bigint): number => Number(nanoseconds) / 1e9;

/** Of all the time of the job's ranks. */
export const shareOf = ({ totals }: Job, metric: string): number =>
  fraction(total(totals, metric), total(totals, "time_ns"));

export function groupBy<T, Key>(items: T[], keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}
