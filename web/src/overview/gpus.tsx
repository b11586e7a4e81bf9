// The job's GPUs, or one rank's.

import { query } from "../api";
import { bytes, count, share } from "../format";
import type { Gpu, Rank } from "../gen/ranktap/v1/model_pb";
import { useAnswer, useScope, useView } from "../job/view";
import { Panel } from "../parts/panel";
import { type Column, Name, Table } from "../parts/table";

interface Device {
  name: string;
  gpu: Gpu;
  ranks: number[];
}

function devicesOf(ranks: Rank[]): Device[] {
  const devices = new Map<string, Device>();
  for (const { rank, node, gpus } of ranks) {
    for (const gpu of gpus) {
      const name = `GPU ${gpu.number} of ${node}`;
      const device = devices.get(name) ?? { name, gpu, ranks: [] };
      if (gpu.watchedNs > device.gpu.watchedNs) device.gpu = gpu;
      if (gpu.isUsed) device.ranks.push(rank);
      devices.set(name, device);
    }
  }
  return [...devices.values()];
}

function figure(
  key: string,
  title: string,
  tip: string,
  of: (gpu: Gpu) => number | bigint | undefined,
  format: (value: number) => string,
): Column<Device> {
  return {
    key,
    title,
    tip,
    sortBy: ({ gpu }) => Number(of(gpu) ?? -1),
    cell: ({ gpu }) => (of(gpu) === undefined ? "not known" : format(Number(of(gpu)))),
  };
}

const meanWatts = ({ joules, watchedNs }: Gpu) =>
  joules === undefined ? undefined : (joules * 1e9) / Number(watchedNs);

const COLUMNS: Column<Device>[] = [
  {
    key: "name",
    title: "Device",
    kind: "name",
    sortBy: ({ name }) => name,
    cell: ({ name }) => <Name text={name} />,
  },
  {
    key: "ranks",
    title: "Ranks",
    kind: "text",
    cell: ({ ranks, gpu }) =>
      ranks.length > 4
        ? `${count(ranks.length)} ranks`
        : ranks.join(", ") || (gpu.knowsUsers ? "none" : "not known"),
  },
  figure(
    "busy",
    "Busy",
    "The share of time in which any kernel ran.",
    (gpu) => gpu.busyShare,
    share,
  ),
  figure("memory", "Memory", "The most that was in use.", (gpu) => gpu.peakMemoryBytes, bytes),
  figure("power", "Power", "Its mean.", meanWatts, (watts) => `${Math.round(watts)} W`),
  figure(
    "clock",
    "Clock",
    "Its mean while busy.",
    (gpu) => gpu.megahertz,
    (clock) => `${Math.round(clock)} MHz`,
  ),
  figure(
    "slowed",
    "Slowed",
    "The share of time in which it worked at a clock that heat or power had lowered.",
    (gpu) => gpu.slowedShare,
    share,
  ),
  figure("errors", "Errors", "How many it has reported.", (gpu) => gpu.errors, count),
];

export function GpusPanel({ rank }: { rank?: number }) {
  const { job } = useView();
  const scope = useScope();
  const request =
    rank === undefined
      ? { orderBy: "rank", pageSize: 256 }
      : { ranks: [{ first: rank, last: rank }] };
  const live = useAnswer(query.listRanks, job.gpus > 0 ? request : undefined);
  const devices = devicesOf(live.data?.ranks ?? []).filter(
    ({ ranks }) => rank === undefined || ranks.length > 0,
  );
  if (devices.length === 0) return null;
  return (
    <Panel
      id="gpu-list"
      title={rank === undefined ? "GPUs" : "Its GPUs"}
      tip={devices[0]?.gpu.model}
      scope={scope}
      live={live}
    >
      {({ ranks, nextPageToken }) => (
        <>
          <Table
            id="gpus"
            columns={COLUMNS.filter(({ key }) => rank === undefined || key !== "ranks")}
            items={devices}
            keyOf={({ name }) => name}
            usualSort="name"
            most={8}
          />
          {nextPageToken && (
            <p class="caveat">
              Those of the first {count(ranks.length)} ranks. The job has {count(job.gpus)}.
            </p>
          )}
        </>
      )}
    </Panel>
  );
}
