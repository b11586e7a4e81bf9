// Regions and sampled stacks, as one kind of tree.

import { fraction, groupBy, total } from "../figures";
import { Kind } from "../gen/ranktap/v1/model_pb";
import type { Row } from "../gen/ranktap/v1/query_pb";
import { type CallTree, type CallTree_Node, Frame_Owner } from "../gen/ranktap/v1/stacks_pb";
import { type Profile, type Timed, timedOf, toneOfCall } from "../job/rows";

export interface Node extends Timed {
  /** The same from one answer to the next. */
  key: string;
  name: string;
  /** A mean rank's time here, and not in the regions or functions inside. */
  own: number;
  children: Node[];
  row?: Row;
  samples?: number;
}

export interface Tree {
  roots: Node[];
  /** A mean rank's time. */
  whole: number;
  isFlat: boolean;
}

export const allNodes = (nodes: Node[]): Node[] =>
  nodes.flatMap((node) => [node, ...allNodes(node.children)]);

export const hasRegions = ({ rows }: Profile): boolean =>
  rows.some(({ kind, parent }) => kind === Kind.REGION && parent !== 0n);

function nodeOf(row: Row, profile: Profile, children: Node[]): Node {
  const isCall = row.kind === Kind.FUNCTION;
  return {
    ...timedOf(row, profile, isCall ? toneOfCall(row.name) : "compute"),
    key: `${row.id}`,
    name: row.kind === Kind.PROFILER ? `profiler ${row.name}` : row.name || "(all)",
    own: fraction(total(row.figures, "self_time_ns"), profile.ranks),
    children,
    row,
  };
}

/** A region's MPI calls are its leaves. */
export function treeOfRows(profile: Profile): Tree {
  const byParent = groupBy(profile.rows, ({ parent }) => parent);
  const below = (parent: bigint): Node[] =>
    (byParent.get(parent) ?? [])
      .filter(({ kind }) => kind !== Kind.FUNCTION || parent !== 0n)
      .map((row) => nodeOf(row, profile, below(row.id)));
  return { roots: below(0n), whole: profile.whole, isFlat: false };
}

export const treeOfNames = (profile: Profile): Tree => ({
  roots: profile.rows
    .filter(({ kind }) => kind === Kind.NAME)
    .map((row) => nodeOf(row, profile, [])),
  whole: profile.whole,
  isFlat: true,
});

const MOST_ADDED = 16;

/** For a row, those that the history has it in, and what to say of that after its name. */
export function historiesIn(all: Row[]): (row: Row) => { rows: bigint[]; extent: string } {
  const byId = new Map(all.map((row) => [row.id, row]));
  const byName = groupBy(all, ({ name }) => name);
  const above = (row: Row): Row[] => {
    const parent = byId.get(row.parent);
    return parent ? [parent, ...above(parent)] : [];
  };
  return (row) => {
    const namesakes = byName.get(row.name) ?? [];
    // The history has a function only as a whole, and not under each region.
    if (row.kind === Kind.FUNCTION) {
      const whole = namesakes.filter(({ kind, parent }) => kind === Kind.FUNCTION && parent === 0n);
      return { rows: whole.map(({ id }) => id), extent: ", in all regions," };
    }
    if (row.kind !== Kind.NAME) return { rows: [row.id], extent: "" };
    const outermost = namesakes
      .filter((each) => each.kind === Kind.REGION && above(each).at(-1)?.id === row.parent)
      .filter((each) => above(each).every(({ name }) => name !== row.name))
      .sort((a, b) => total(b.figures, "time_ns") - total(a.figures, "time_ns"));
    return {
      rows: outermost
        .slice(0, MOST_ADDED)
        .map(({ id }) => id)
        .sort(),
      extent: outermost.length > MOST_ADDED ? `, in its ${MOST_ADDED} costliest places,` : "",
    };
  };
}

/** Short, since it goes in links. */
function hashOf(text: string): string {
  let [low, high] = [0x811c9dc5, 0x1000193];
  for (let i = 0; i < text.length; i++) {
    low = Math.imul(low ^ text.charCodeAt(i), 0x1000193);
    high = Math.imul(high ^ low, 0x85ebca6b) ^ (high >>> 13);
  }
  return (low >>> 0).toString(36) + (high >>> 0).toString(36);
}

/** Nests a list that is in depth-first order. */
export function nest<T extends { key: string; children: T[] }>(
  listed: CallTree_Node[],
  make: (node: CallTree_Node, key: string) => T,
): T[] {
  const roots: T[] = [];
  const callers: T[] = [];
  for (const node of listed) {
    callers.length = node.depth;
    const caller = callers.at(-1);
    const identity = [caller?.key, node.place, node.frame?.module, node.state];
    const made = make(node, hashOf(identity.join()));
    (caller?.children ?? roots).push(made);
    callers.push(made);
  }
  return roots;
}

export function treeOfSample(sample: CallTree, isFlat: boolean): Tree {
  const roots = nest<Node>(isFlat ? sample.functions : sample.nodes, (node, key) => ({
    key,
    name: node.place,
    tone: node.frame?.owner === Frame_Owner.MPI ? toneOfCall(node.frame.function) : "compute",
    mean: fraction(node.timeNs?.total ?? 0, sample.ranks),
    own: fraction(node.selfTimeNs?.total ?? 0, sample.ranks),
    spread: sample.ranks > 1 ? node.timeNs : undefined,
    lacking: sample.ranks - node.rankCount,
    samples: Number(node.count),
    children: [],
  }));
  return { roots, whole: fraction(sample.timeNs, sample.ranks), isFlat };
}
