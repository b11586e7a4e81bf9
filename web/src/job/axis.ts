// The one axis of time that all panels share, in seconds from the job's start.

import { signal } from "@preact/signals";
import { clamp } from "../figures";
import { go, linkWith, param } from "../route";

export type Span = [begin: number, end: number];

/** How many steps of time a chart asks for. */
export const STEPS = 240;

/** The moment under the pointer, in any chart. */
export const cursor = signal<number | undefined>(undefined);

/** The stretch that is being dragged out. */
export const dragged = signal<Span | undefined>(undefined);

/** The stretch that the link chooses, if it makes sense. */
export function chosenSpan(): Span | undefined {
  const [from, to] = [Number(param("from")), Number(param("to"))];
  return from >= 0 && to - from >= 0.001 && to < 1e9 ? [from, to] : undefined;
}

export const spanParams = (span?: Span) => ({
  from: span && Number(span[0].toFixed(3)),
  to: span && Number(span[1].toFixed(3)),
});

/** Slides a stretch into the run. One that covers it is no choice at all. */
export function choose([begin, end]: Span, length: number, least: number) {
  const width = Math.max(end - begin, least);
  const from = clamp((begin + end - width) / 2, 0, length - width);
  go(linkWith(spanParams(width < length ? [from, from + width] : undefined)));
}

export const placeIn = ([begin, end]: Span, moment: number): number =>
  (moment - begin) / (end - begin);

export const stepAt = (spans: Span[], moment?: number): number =>
  moment === undefined ? -1 : spans.findIndex(([begin, end]) => begin <= moment && moment < end);

/** What `spans`, which are in order, leave out of `whole`. */
export function gapsIn(spans: Span[], whole: Span): Span[] {
  const ends = [whole[0], ...spans.map(([, end]) => end)];
  return ends
    .map((end, i): Span => [end, spans[i]?.[0] ?? whole[1]])
    .filter(([begin, end]) => end - begin > 1e-4);
}
