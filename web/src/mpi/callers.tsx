// The time in MPI, by function and caller.

import { fraction } from "../figures";
import { count, plural, share, time } from "../format";
import { type CallTree, type CallTree_Node, Inspection_Kind } from "../gen/ranktap/v1/stacks_pb";
import { useLook } from "../job/inspection";
import { useScope } from "../job/view";
import { Panel } from "../parts/panel";
import { type Column, figureColumn, Table } from "../parts/table";

interface Use {
  node: CallTree_Node;
  name: string;
  /** Its most travelled path, the nearest caller first. */
  path: string[];
}

function usesIn({ functions }: CallTree): Use[] {
  const uses: Use[] = [];
  let name = "";
  for (const node of functions) {
    if (node.depth === 0) name = node.place;
    if (node.depth === 1) uses.push({ node, name, path: [] });
    if (node.depth === 2) uses.at(-1)?.path.push(node.place);
  }
  return uses;
}

function Path({ node, path }: Use) {
  return (
    <details class="path">
      <summary>{node.place}</summary>
      <ol>
        {path.map((place) => (
          <li>{place}</li>
        ))}
      </ol>
    </details>
  );
}

function columnsOf(tree: CallTree): Column<Use>[] {
  return [
    { key: "function", title: "Function", kind: "text", cell: ({ name }) => name },
    {
      key: "callers",
      title: "Called for",
      tip: "The caller that tells this use from the others. It opens to the whole path, the nearest caller first.",
      kind: "name",
      cell: (use) => <Path {...use} />,
    },
    figureColumn(
      "share",
      "Of MPI",
      "Its part of all the time in MPI.",
      ({ node }) => fraction(node.timeNs?.total ?? 0n, tree.timeNs),
      share,
    ),
    figureColumn(
      "most",
      "Most",
      "The time of the rank that was there longest.",
      ({ node }) => Number(node.timeNs?.max ?? 0n),
      time,
    ),
    figureColumn(
      "ranks",
      "Ranks",
      "How many were found there.",
      ({ node }) => node.rankCount,
      count,
    ),
  ];
}

export function CallersPanel({ rank }: { rank?: number }) {
  const look = useLook(Inspection_Kind.CALLERS, rank);
  return (
    <Panel
      id="caller-list"
      title="Time in MPI, by caller"
      tip="Estimates, from looks at each rank's main thread."
      scope={useScope() && "not of this stretch"}
      live={look.tree}
    >
      {(tree) =>
        tree?.count ? (
          <>
            <Table
              id="callers"
              columns={columnsOf(tree)}
              items={usesIn(tree)}
              keyOf={({ name, path }) => `${name} ${path}`}
              usualSort="-share"
              basis={look.tree.basis}
            />
            <p class="caveat">Estimates, from {plural(Number(tree.count), "look")}.</p>
          </>
        ) : (
          <p class="note">No look has found a rank in MPI.</p>
        )
      }
    </Panel>
  );
}
