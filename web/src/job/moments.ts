// The program's marks and epochs.

import { pages, query } from "../api";
import { seconds } from "../figures";
import { type Event, Event_Kind } from "../gen/ranktap/v1/model_pb";
import type { Span } from "./axis";

const MOST_EVENTS = 1000;

export const listEvents = async (job: string): Promise<Event[]> =>
  (await pages((pageToken) => query.listEvents({ job, pageToken }), MOST_EVENTS / 200)).flatMap(
    ({ events }) => events,
  );

export interface Moment {
  key: bigint;
  text: string;
  /** Of no length for a mark. */
  span: Span;
  /** Marks have lane 0, and epochs one more than their depth. */
  lane: number;
}

/** Those that touch the window. `events` are in order of time. */
export function momentsOf(events: Event[], window: Span): Moment[] {
  const last = events[MOST_EVENTS - 1];
  const known = last ? seconds(last.timeNs) : window[1];
  const moments: Moment[] = [];
  const open: Moment[] = [];
  for (const { id: key, kind, text, timeNs } of events) {
    const at = seconds(timeNs);
    if (kind === Event_Kind.MARK) moments.push({ key, text, span: [at, at], lane: 0 });
    if (kind === Event_Kind.EPOCH_BEGIN) {
      open.push({ key, text, span: [at, known], lane: open.length + 1 });
      moments.push(...open.slice(-1));
    }
    const ended = kind === Event_Kind.EPOCH_END ? open.findLastIndex((it) => it.text === text) : -1;
    if (ended >= 0) for (const epoch of open.splice(ended, 1)) epoch.span[1] = at;
  }
  if (last) {
    moments.push({
      key: 0n,
      text: "(later marks and epochs are left out)",
      span: [known, known],
      lane: 0,
    });
  }
  return moments.filter(({ span }) => span[1] >= window[0] && span[0] <= window[1]);
}
