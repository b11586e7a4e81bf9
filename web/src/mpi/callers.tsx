// The time in MPI of ranks that are only observed, by function and caller.

import { fraction } from "../figures";
import { count, plural, share, time } from "../format";
import { type CallTree, type CallTree_Node, Inspection_Kind } from "../gen/ranktap/v1/stacks_pb";
import { useLook } from "../job/inspection";
import { useScope } from "../job/view";
import { Panel } from "../parts/panel";
import { type Column, figureColumn, Name, Table } from "../parts/table";

interface Call {
  node: CallTree_Node;
  /** The nearest first. */
  callers: string;
}

function callsIn({ nodes }: CallTree): Call[] {
  const path: string[] = [];
  return nodes.flatMap((node) => {
    path.length = node.depth;
    const callers = path.toReversed().join(" < ");
    path.push(node.place);
    return node.selfTimeNs?.total ? [{ node, callers }] : [];
  });
}

function columnsOf(tree: CallTree): Column<Call>[] {
  return [
    { key: "function", title: "Function", kind: "text", cell: ({ node }) => node.place },
    {
      key: "callers",
      title: "Called from",
      kind: "name",
      cell: ({ callers }) => <Name text={callers} />,
    },
    figureColumn(
      "share",
      "Share",
      "Of the time in MPI.",
      ({ node }) => fraction(node.selfTimeNs?.total ?? 0n, tree.timeNs),
      share,
    ),
    figureColumn(
      "most",
      "Most",
      "The time of the rank that was there longest.",
      ({ node }) => Number(node.selfTimeNs?.max ?? 0n),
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
      tip="Estimates, from looks at each rank's first thread."
      scope={useScope() && "not of this stretch"}
      live={look.tree}
    >
      {(tree) =>
        tree?.count ? (
          <>
            <Table
              id="callers"
              columns={columnsOf(tree)}
              items={callsIn(tree)}
              keyOf={({ node, callers }) => `${node.place} ${callers}`}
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
