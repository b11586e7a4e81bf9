// The stacks of all threads, merged into one tree.

import { useEffect, useRef } from "preact/hooks";
import { type CallTree_Node, Inspection_Kind } from "../gen/ranktap/v1/stacks_pb";
import { Caveats, isPending, LookTools, useLook } from "../job/inspection";
import { useView } from "../job/view";
import { Panel } from "../parts/panel";
import { Name, Table } from "../parts/table";
import { nest } from "../regions/tree";
import { go, linkWith, param } from "../route";
import { ranksText } from "../words";

interface Branch {
  key: string;
  node: CallTree_Node;
  children: Branch[];
}

export function StacksPanel({ rank }: { rank?: number }) {
  const look = useLook(Inspection_Kind.STACKS, rank);
  const stops = useView().findings.filter(({ stopsJob }) => stopsJob);
  const hang = stops.find(({ stuckNs }) => stuckNs);
  const isOlder =
    hang !== undefined && look.shown !== undefined && look.shown.beginNs < hang.beginNs;
  const blamed = isOlder ? [] : (stops[0]?.ranks ?? []);
  // The stacks of a new hang take the place of those that were chosen before it.
  const seen = useRef({ isSettled: false, inspection: hang?.inspection }).current;
  useEffect(() => {
    if (
      seen.isSettled &&
      hang?.inspection &&
      hang.inspection !== seen.inspection &&
      param("stacks")
    )
      go(linkWith({ stacks: undefined, finding: undefined }), "replaceState");
    Object.assign(seen, { isSettled: look.tree.data !== undefined, inspection: hang?.inspection });
  });
  const isBlamed = ({ ranks, rankCount }: CallTree_Node) =>
    rank === undefined &&
    rankCount <= blamed.length &&
    ranks.every(({ first, last }) => blamed.includes(first) && blamed.includes(last));
  return (
    <Panel
      id="stack-list"
      title="Stacks"
      tip="Where every thread was, from the outermost call in. Ranks in the same place are one line."
      live={look.tree}
      tools={<LookTools look={look} />}
    >
      {(tree) => (
        <>
          {isOlder && (
            <p class="mistake" id="older">
              These are from before the hang began.
            </p>
          )}
          {tree?.nodes[0] ? (
            <Table<Branch>
              id="stacks"
              items={nest<Branch>(tree.nodes, (node, key) => ({ key, node, children: [] }))}
              keyOf={({ key }) => key}
              childrenOf={({ children }) => children}
              startsOpen={() => true}
              classOf={({ node }) => (isBlamed(node) ? "blamed" : "")}
              basis={look.tree.basis}
              most={100}
              columns={[
                {
                  key: "frame",
                  title: "Function and line",
                  kind: "name",
                  cell: ({ node }) => <Name text={node.place} />,
                },
                { key: "state", title: "Thread", kind: "text", cell: ({ node }) => node.state },
                {
                  key: "ranks",
                  title: "Ranks",
                  kind: "text",
                  cell: ({ node }) => ranksText(node.ranks, node.rankCount),
                },
              ]}
            />
          ) : (
            !isPending(look) && <p class="note">None were taken. A hang takes them by itself.</p>
          )}
          <Caveats look={look} />
        </>
      )}
    </Panel>
  );
}
