// Ranks and places in the program, as `ranktap report` words them.

import { plural } from "./format";
import type { Source } from "./gen/ranktap/v1/model_pb";
import type { Frame } from "./gen/ranktap/v1/stacks_pb";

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

const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

const hex = (offset: bigint): string => `+0x${offset.toString(16)}`;

function withoutParameters(symbol: string): string {
  const end = symbol.lastIndexOf(")");
  if (symbol.endsWith("operator()") || /[>:]/.test(symbol.slice(end))) return symbol;
  for (let at = end, depth = 0; at >= 0; at--) {
    depth += symbol[at] === ")" ? 1 : symbol[at] === "(" ? -1 : 0;
    if (depth === 0) return symbol.slice(0, at);
  }
  return symbol;
}

/** "cg.f90:88 solve", or the best that is known. */
export function sourceText(source: Source | undefined, module: string): string {
  const name = withoutParameters(source?.symbol ?? "");
  if (source?.file) return `${baseName(source.file)}:${source.line} ${name}`;
  if (source && name) return name + hex(source.symbolOffset);
  return source?.offset ? baseName(module) + hex(source.offset) : "(unknown)";
}

export function frameText(frame: Frame | undefined): string {
  if (frame === undefined) return "(unknown)";
  if (frame.line !== 0) return `${baseName(frame.file)}:${frame.line} ${frame.function}`;
  if (frame.function !== "") return frame.function;
  const module = baseName(frame.module);
  return frame.offset === 0n ? `(no symbol, in ${module})` : module + hex(frame.offset);
}

/** The name of an enum's value: "time limit". */
export const nameOf = (names: Record<number, string>, value: number): string =>
  (names[value] ?? "unknown").toLowerCase().replaceAll("_", " ");
