// Who waits for whom: those to blame on the right, and the others by their distance from them.

import { greatest } from "../figures";
import type { Scene_Group } from "../gen/ranktap/v1/scene_pb";
import { Name } from "../parts/table";
import { doingOf, placeOf, toneOf, Who } from "./groups";

const CARD = { width: 250, height: 82 };
const GAP = { x: 64, y: 20 };
const COLUMNS = 3;
const MOST = 16;

interface Card {
  group: Scene_Group;
  index: number;
  x: number;
  y: number;
}

function layOut(groups: Scene_Group[]): Card[] {
  const waitedFor = new Set(groups.flatMap(({ waitsFor }) => waitsFor));
  let left = [...groups.entries()]
    .filter(([index, group]) => group.isBlamed || group.waitsFor.length > 0 || waitedFor.has(index))
    .slice(0, MOST);
  const columns: (typeof left)[] = [];
  while (left.length > 0) {
    const last = new Set(columns.at(-1)?.map(([index]) => index));
    const next = left.filter(([, { isBlamed, waitsFor }]) =>
      columns.length === 0
        ? isBlamed || waitsFor.length === 0
        : waitsFor.some((to) => last.has(to)),
    );
    const column = next.length === 0 || columns.length === COLUMNS - 1 ? left : next;
    columns.push(column);
    left = left.filter((entry) => !column.includes(entry));
  }
  const tallest = greatest(columns.map(({ length }) => length));
  return columns.reverse().flatMap((column, across) =>
    column.map(([index, group], down) => ({
      group,
      index,
      x: across * (CARD.width + GAP.x),
      y: (down + (tallest - column.length) / 2) * (CARD.height + GAP.y),
    })),
  );
}

function arrow(from: Card, to: Card): string {
  const [x, y, toY] = [from.x + CARD.width, from.y + CARD.height / 2, to.y + CARD.height / 2];
  if (from.x < to.x) return `M${x} ${y}C${x + 32} ${y} ${to.x - 40} ${toY} ${to.x - 2} ${toY}`;
  // Round the right side. The two ways between a pair keep apart.
  const reach = from.y <= to.y ? 40 : 76;
  const [start, finish, end] = [y + 14, toY - 14, to.x + CARD.width + 2];
  return `M${x} ${start}C${x + reach} ${start} ${end + reach} ${finish} ${end} ${finish}`;
}

export function Waits({ groups }: { groups: Scene_Group[] }) {
  const cards = layOut(groups);
  const width = greatest(cards.map(({ x }) => x)) + CARD.width + GAP.x;
  const height = greatest(cards.map(({ y }) => y)) + CARD.height;
  const pixels = (sizes: Record<string, number>) =>
    Object.fromEntries(Object.entries(sizes).map(([name, size]) => [name, `${size}px`]));
  return (
    <div id="waits" style={pixels({ width, height })}>
      <svg
        width={width}
        height={height}
        role="img"
        aria-label="An arrow runs from ranks that wait to those that they wait for"
      >
        <marker
          id="head"
          viewBox="0 0 10 10"
          refX="9"
          refY="5"
          markerWidth="6"
          markerHeight="6"
          orient="auto"
        >
          <path d="M0 0L10 5L0 10z" />
        </marker>
        {cards.flatMap((from) =>
          cards
            .filter(({ index }) => from.group.waitsFor.includes(index))
            .map((to) => (
              <path
                key={`${from.index} ${to.index}`}
                class="arrow"
                d={arrow(from, to)}
                marker-end="url(#head)"
              />
            )),
        )}
      </svg>
      {cards.map(({ group, index, x, y }) => (
        <div
          key={index}
          class={`card of-${toneOf(group)}`}
          style={pixels({ left: x, top: y, ...CARD })}
        >
          <strong>
            <Who group={group} />
          </strong>
          <div>{doingOf(group)}</div>
          <div class="muted">
            <Name text={placeOf(group)} />
          </div>
        </div>
      ))}
    </div>
  );
}
