import { bytes, count } from "../format";
import { Kind } from "../gen/ranktap/v1/model_pb";
import type { Row } from "../gen/ranktap/v1/query_pb";
import {
  callsColumn,
  type Profile,
  type Timed,
  timeColumns,
  timedOf,
  toneOfCall,
  totalColumn,
} from "../job/rows";

import { type Column, figureColumn, Name, Table } from "../parts/table";
import { linkWith, param } from "../route";

interface Item extends Timed {
  row: Row;
  name: string;
  /** The MPI function. */
  call: string;
}

export const functionsIn = ({ rows }: Profile): Row[] =>
  rows.filter(({ kind, parent }) => kind === Kind.FUNCTION && parent === 0n);

const itemOf = (row: Row, profile: Profile, name: string, call: string): Item => ({
  ...timedOf(row, profile, toneOfCall(call)),
  row,
  name,
  call,
});

interface Props {
  id: string;
  items: Item[];
  first: Column<Item>[];
  whole: number;
  basis?: string;
}

function CallTable({ id, items, first, whole, basis }: Props) {
  if (items.length === 0) return <p class="note">None were counted.</p>;
  return (
    <Table<Item>
      id={id}
      items={items}
      keyOf={({ row }) => `${row.id} ${row.index}`}
      classOf={({ call }) => (id === "functions" && call === param("call") ? "selected" : "")}
      usualSort="-time"
      basis={basis}
      most={15}
      columns={[
        ...first,
        callsColumn(items),
        ...timeColumns(items, whole),
        totalColumn(
          items,
          ["Out", "Bytes sent or written, on all ranks."],
          bytes,
          "sent_bytes",
          "written_bytes",
        ),
        totalColumn(
          items,
          ["In", "Bytes received or read, on all ranks."],
          bytes,
          "received_bytes",
          "read_bytes",
        ),
      ]}
    />
  );
}

const nameColumn = (title: string, linkOf?: (item: Item) => string): Column<Item> => ({
  key: "name",
  title,
  kind: "name",
  sortBy: ({ name }) => name,
  cell: (item) => <Name text={item.name} href={linkOf?.(item)} />,
});

export function FunctionsTable({ profile, basis }: { profile: Profile; basis?: string }) {
  const items = functionsIn(profile).map((row) => itemOf(row, profile, row.name, row.name));

  return (
    <CallTable
      id="functions"
      items={items}
      first={[
        nameColumn("Function", ({ call }) =>
          linkWith({ call: call === param("call") ? undefined : call }),
        ),
      ]}
      whole={profile.whole}
      basis={basis}
    />
  );
}

export function SitesTable({ profile, only }: { profile: Profile; only?: Row }) {
  const calls = new Map(functionsIn(profile).map(({ id, name }) => [id, name]));
  const items = profile.rows
    .filter(({ kind, parent }) => kind === Kind.SITE && parent === (only?.id ?? parent))
    .map((row) => itemOf(row, profile, row.place, calls.get(row.parent) ?? ""));
  const call: Column<Item> = {
    key: "call",
    title: "Function",
    kind: "text",
    sortBy: (item) => item.call,
    cell: (item) => item.call.replace(/^MPI_/, ""),
  };
  return (
    <CallTable
      id="sites"
      whole={profile.whole}
      items={items}
      first={[nameColumn("Site"), call]}
      basis={only?.name}
    />
  );
}

export function CommunicatorsTable({ profile }: { profile: Profile }) {
  const items = profile.rows
    .filter(({ kind }) => kind === Kind.COMMUNICATOR)
    .map((row) => itemOf(row, profile, row.place ? `${row.name} at ${row.place}` : row.name, ""));
  const size = figureColumn<Item>(
    "size",
    "Size",
    "How many ranks each has.",
    ({ row }) => Number(row.index),
    count,
  );
  return (
    <CallTable
      id="communicators"
      whole={profile.whole}
      items={items}
      first={[nameColumn("Name or origin"), size]}
    />
  );
}
