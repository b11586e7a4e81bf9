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

const cores = (value: number) => value.toFixed(2);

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
  compute: vital(
    "compute_time_ns",
    "Compute",
    share,
    "An estimate: the share of time on a core, outside MPI and files.",
  ),
  files: vital(
    "file_time_ns",
    "Files",
    share,
    "An estimate: the share of time spent reading and writing files, through MPI or otherwise.",
  ),
  gpuWait: vital(
    "gpu_wait_time_ns",
    "GPU wait",
    share,
    "An estimate: the share of time spent waiting for a GPU.",
  ),
  sleep: vital(
    "sleep_time_ns",
    "Asleep",
    share,
    "An estimate: the share of time asleep outside MPI, as on a timer, a lock, a pipe or another thread.",
  ),
  noCore: vital(
    "no_core_time_ns",
    "No core",
    share,
    "An estimate: the share of time outside MPI in which it was ready to run, but had no core.",
  ),
  polling: vital(
    "polling_time_ns",
    "Between polls",
    share,
    "An estimate: the share of time asleep between polls that found nothing.",
  ),
  workers: vital(
    "worker_useful_time_ns",
    "Other threads",
    cores,
    "An estimate: how many threads beside the main one compute, on average.",
  ),
  io: vital("io_time_ns", "MPI-IO", share, "The share of time inside MPI_File calls."),
  cpu: vital(
    "cpu_time_ns",
    "Cores busy",
    cores,
    "CPU time of all threads over wall time. Most MPIs spin while they wait, so a busy core need not be at work.",
  ),
  queue: vital(
    "queue_time_ns",
    "Queued",
    share,
    "The share of time spent ready to run but without a core, in MPI or outside: too many threads, or a bad binding.",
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
  processRead: vital(
    "process_read_bytes",
    "Process reads",
    perSecond(bytes),
    "All that the process reads, a second: from files, pipes, sockets and terminals.",
  ),
  processWritten: vital(
    "process_written_bytes",
    "Process writes",
    perSecond(bytes),
    "All that the process writes, a second: to files, pipes, sockets and terminals.",
  ),
  gpuBusy: vital(
    "gpu_busy_time_ns",
    "GPU busy",
    share,
    "The share of time in which any kernel ran on the rank's GPU. A rank with no GPU has none.",
  ),
  gpuSlowed: vital(
    "gpu_slowed_time_ns",
    "GPU slowed",
    share,
    "The share of time in which the rank's GPU worked at a clock that heat or power had lowered.",
  ),
  gpuMemory: vital(
    "peak_gpu_memory_bytes",
    "GPU memory",
    bytes,
    "The most memory in use on the rank's GPU so far.",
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

/** Those of the page's own vitals that the job has, and then those that the job's agents added. */
export function vitalsOf(timeline?: Timeline): Vital[] {
  const own = Object.values(VITALS);
  const known = [...own.map(({ metric }) => metric), "received_messages"];
  const added = (timeline?.metrics ?? []).filter((metric) => !known.includes(metric));
  const had = own.filter(({ metric }) => timeline?.metrics.includes(metric) ?? true);
  return [...had, ...added.map(addedVital)];
}

/** Over the rank's whole run. */
export function vitalOf({ totals }: Rank, { metric }: Vital): number {
  const value = Number(totals[metric] ?? 0n);
  if (isPeak(metric)) return value;
  return fraction(value, totals.time_ns ?? 0n) * (metric.endsWith("_ns") ? 1 : 1e9);
}
