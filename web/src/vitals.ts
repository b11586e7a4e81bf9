// What is known of every rank over time, measured as in the API's Timeline.

import { fraction } from "./figures";
import { bytes, number, share } from "./format";
import type { Rank } from "./gen/ranktap/v1/model_pb";
import type { Timeline } from "./gen/ranktap/v1/query_pb";

export interface Vital {
  metric: string;
  label: string;
  tip: string;
  format: (value: number) => string;
}

const perSecond = (format: (value: number) => string) => (value: number) => `${format(value)}/s`;

const vital = (metric: string, label: string, format: Vital["format"], tip: string): Vital => ({
  metric,
  label,
  format,
  tip,
});

export const VITALS = {
  mpi: vital(
    "mpi_time_ns",
    "In MPI",
    share,
    "The share of time inside MPI calls, without file I/O. A rank with little of it, among ranks with much, is the one that they wait for.",
  ),
  io: vital("io_time_ns", "File I/O", share, "The share of time inside MPI_File calls."),
  cpu: vital(
    "cpu_time_ns",
    "CPU",
    share,
    "CPU time of all threads over wall time. Most MPIs spin while they wait, so 100% need not be work.",
  ),
  queue: vital(
    "queue_time_ns",
    "No core",
    share,
    "The share of time spent ready to run but without a core: too many threads, or a bad binding.",
  ),
  calls: vital("calls", "Calls", perSecond(number), "MPI calls a second, with polls."),
  sent: vital("sent_bytes", "Sent", perSecond(bytes), "Bytes handed to MPI to send, a second."),
  received: vital("received_bytes", "Received", perSecond(bytes), "Bytes that arrived, a second."),
  messages: vital(
    "sent_messages",
    "Messages",
    perSecond(number),
    "Point-to-point and one-sided messages sent, a second.",
  ),
  read: vital("read_bytes", "Read", perSecond(bytes), "Bytes read by MPI_File calls, a second."),
  written: vital(
    "written_bytes",
    "Written",
    perSecond(bytes),
    "Bytes written by MPI_File calls, a second.",
  ),
  memory: vital("peak_rss_bytes", "Memory", bytes, "The most resident memory so far."),
};

const isPeak = (metric: string) => metric.startsWith("peak_");

/** A metric that an agent added, of which only the name is known. */
function addedVital(metric: string): Vital {
  const amount = metric.endsWith("_bytes") ? bytes : number;
  if (isPeak(metric)) return vital(metric, metric, amount, "The greatest value so far.");
  return metric.endsWith("_ns")
    ? vital(metric, metric, share, "As a share of the rank's time.")
    : vital(metric, metric, perSecond(amount), "How much it grows in a second.");
}

/** The page's own vitals, and then those that the job's agents added. */
export function vitalsOf(timeline?: Timeline): Vital[] {
  const own = Object.values(VITALS);
  const known = [...own.map(({ metric }) => metric), "received_messages"];
  const added = (timeline?.metrics ?? []).filter((metric) => !known.includes(metric));
  return [...own, ...added.map(addedVital)];
}

/** Over the rank's whole run. */
export function vitalOf({ totals }: Rank, { metric }: Vital): number {
  const value = Number(totals[metric] ?? 0n);
  if (isPeak(metric)) return value;
  return fraction(value, totals.time_ns ?? 0n) * (metric.endsWith("_ns") ? 1 : 1e9);
}
