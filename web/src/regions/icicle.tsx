// A tree drawn from the top down, each box as wide as its time.

import { fraction, greatest, sum } from "../figures";
import { percent, share, time } from "../format";
import { KeepsItsEnd } from "../parts/table";
import { go, linkWith, param } from "../route";
import { allNodes, type Node, type Tree } from "./tree";

const ROW = 24;
const DEEPEST = 24;
const NARROWEST = 0.002;

interface Box {
  node: Node;
  depth: number;
  left: number;
  width: number;
}

/** By name, so that nothing changes places. Threads can add up to more than their parent. */
function boxesOf(nodes: Node[], depth: number, left: number, width: number, whole: number): Box[] {
  const scale = fraction(width, Math.max(whole, sum(nodes.map(({ mean }) => mean))));
  let next = left;
  return nodes
    .toSorted((a, b) => a.name.localeCompare(b.name))
    .flatMap((node) => {
      const box = { node, depth, left: next, width: node.mean * scale };
      next += box.width;
      if (box.width < NARROWEST || depth >= DEEPEST) return [];
      return [box, ...boxesOf(node.children, depth + 1, box.left, box.width, node.mean)];
    });
}

export function Icicle({ tree }: { tree: Tree }) {
  const top = allNodes(tree.roots).find(({ key }) => key === param("top"));
  const boxes = boxesOf(top ? [top] : tree.roots, 0, 0, 1, 0);
  const rows = greatest(boxes.map(({ depth }) => depth + 1));
  const [cut] = boxes
    .filter(({ node, depth }) => depth === DEEPEST - 1 && node.children.length > 0)
    .toSorted((a, b) => b.width - a.width);
  return (
    <>
      <div id="icicle" style={{ height: `${rows * ROW}px` }}>
        {boxes.map(({ node, depth, left, width }) => (
          <a
            key={node.key}
            class={node.tone}
            href={linkWith({ node: node.key })}
            tabIndex={-1}
            aria-current={node.key === param("node")}
            data-tip={`${node.name}\n${time(node.mean)}, ${share(fraction(node.mean, tree.whole))}`}
            style={{ top: `${depth * ROW}px`, left: percent(left), width: percent(width) }}
            onDblClick={() => go(linkWith({ top: node === top ? undefined : node.key }))}
          >
            <KeepsItsEnd text={node.name} />
          </a>
        ))}
      </div>
      {cut && (
        <p class="caveat" id="deeper">
          Only {DEEPEST} levels are drawn.{" "}
          <a href={linkWith({ top: cut.node.key })}>Go on below {cut.node.name}</a>
        </p>
      )}
    </>
  );
}
