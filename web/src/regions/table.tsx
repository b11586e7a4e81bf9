import { bytes, count, number, time } from "../format";
import { callsColumn, timeColumns, totalColumn } from "../job/rows";
import { figureColumn, Name, Table } from "../parts/table";
import { linkWith, param } from "../route";
import { allNodes, type Node, type Tree } from "./tree";

interface Props {
  id: string;
  tree: Tree;
  basis?: string;
  most?: number;
  /** Whether a name is a link that selects it. */
  selects?: (node: Node) => boolean;
}

export function TreeTable({ id, tree, basis, most = 100, selects }: Props) {
  const all = allNodes(tree.roots);
  const isSample = all[0]?.samples !== undefined;
  const selected = selects ? param("node") : undefined;
  const leadsToSelected = (node: Node): boolean =>
    node.key === selected || node.children.some(leadsToSelected);
  return (
    <Table<Node>
      id={id}
      items={tree.roots}
      keyOf={({ key }) => key}
      childrenOf={({ children }) => children}
      startsOpen={(node, depth) =>
        depth < 2 || node.mean > tree.whole / 10 || leadsToSelected(node)
      }
      classOf={({ key }) => (key === selected ? "selected" : "")}
      usualSort={tree.isFlat ? "-own" : "-time"}
      basis={basis}
      most={most}
      columns={[
        {
          key: "name",
          title: isSample ? "Function" : "Region",
          kind: "name",
          sortBy: ({ name }) => name,
          cell: (node) => (
            <Name
              text={node.name}
              href={selects?.(node) ? linkWith({ node: node.key }) : undefined}
            />
          ),
        },
        callsColumn(all),
        isSample &&
          figureColumn(
            "samples",
            "Samples",
            "How many its time is estimated from.",
            (node) => node.samples ?? 0,
            count,
          ),
        figureColumn(
          "own",
          "Own",
          isSample
            ? "Less the functions that it calls."
            : "Less the regions inside it; its MPI calls stay in.",
          (node) => node.own,
          time,
        ),
        ...timeColumns(all, tree.whole),
        totalColumn(
          all,
          ["Sent", "By the calls made directly in it, on all ranks."],
          bytes,
          "sent_bytes",
        ),
        totalColumn(
          all,
          ["CPU", "Gauge: its threads' CPU time, on all ranks."],
          time,
          "cpu_time_ns",
        ),
        totalColumn(
          all,
          ["Grew", "Gauge: the change in resident memory, on all ranks."],
          bytes,
          "resident_change_bytes",
        ),
        totalColumn(
          all,
          ["Flops", "Gauge: floating-point operations, on all ranks."],
          number,
          "flops",
        ),
        totalColumn(
          all,
          ["Gauge", "The change in the program's own gauge, on all ranks."],
          number,
          "gauge",
        ),
      ]}
    />
  );
}
