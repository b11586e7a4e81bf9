// Lists of ranks and the names of states, as the page words them.

import { plural } from "./format";

interface Range {
  first: number;
  last: number;
}

export const rangeText = ({ first, last }: Range): string =>
  first === last ? `${first}` : `${first}–${last}`;

/** "rank 3", "ranks 0–2, 5", or "1,024 ranks (0–16, 18–99, …)". */
export function ranksText(ranges: Range[], count: number): string {
  const list = ranges.slice(0, 4).map(rangeText).join(", ") + (ranges.length > 4 ? ", …" : "");
  if (count > 8) return `${plural(count, "rank")} (${list})`;
  return `${count === 1 ? "rank" : "ranks"} ${list}`;
}

/** The name of an enum's value: "time limit". */
export const nameOf = (names: Record<number, string>, value: number): string =>
  (names[value] ?? "unknown").toLowerCase().replaceAll("_", " ");
