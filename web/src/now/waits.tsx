// Who waits for whom: those to blame on top, and each of the others below all that it waits for.

import { greatest } from "../figures";
import type { Scene_Group } from "../gen/ranktap/v1/scene_pb";
import { Name } from "../parts/table";
import { doingOf, placeOf, toneOf, Who } from "./groups";

const CARD = { width: 250, height: 82 };
const GAP = { x: 20, y: 36 };
/** For the arrows that go round. */
const MARGIN = 44;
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
  const rows: (typeof left)[] = [];
  while (left.length > 0) {
    const unplaced = new Set(left.map(([index]) => index));
    const free = left.filter(([index, { waitsFor }]) =>
      waitsFor.every((to) => to === index || !unplaced.has(to)),
    );
    // Only ranks that wait for each other share a row with those that they wait for.
    const row =
      [free, left.filter(([, { isBlamed }]) => isBlamed)].find(({ length }) => length) ?? left;
    rows.push(row);
    left = left.filter((entry) => !row.includes(entry));
  }
  const widest = greatest(rows.map(({ length }) => length));
  return rows.flatMap((row, down) =>
    row.map(([index, group], across) => ({
      group,
      index,
      x: (across + (widest - row.length) / 2) * (CARD.width + GAP.x),
      y: MARGIN + down * (CARD.height + GAP.y),
    })),
  );
}

function arrow(from: Card, to: Card): string {
  const [x, toX] = [from.x + CARD.width / 2, to.x + CARD.width / 2];
  const bottom = to.y + CARD.height + 2;
  if (from.y - to.y === CARD.height + GAP.y)
    return `M${x} ${from.y}C${x} ${from.y - 16} ${toX} ${bottom + 22} ${toX} ${bottom}`;
  if (from.y > to.y) {
    // Past the rows between, on their right.
    const [start, end] = [from.x + CARD.width, to.x + CARD.width + 2];
    const [y, toY] = [from.y + CARD.height / 2, to.y + CARD.height / 2];
    return `M${start} ${y}C${start + MARGIN} ${y} ${end + MARGIN} ${toY} ${end} ${toY}`;
  }
  // Over the top. The two ways between a pair keep apart.
  const [reach, aside] = from.x < to.x ? [24, 50] : [MARGIN + 8, 30];
  return `M${x + aside} ${from.y}C${x + aside} ${from.y - reach} ${toX - aside} ${to.y - reach} ${toX - aside} ${to.y - 2}`;
}

export function Waits({ groups }: { groups: Scene_Group[] }) {
  const cards = layOut(groups);
  const width = greatest(cards.map(({ x }) => x)) + CARD.width + MARGIN;
  const height = greatest(cards.map(({ y }) => y)) + CARD.height;
  const pixels = (sizes: Record<string, number>) =>
    Object.fromEntries(Object.entries(sizes).map(([name, size]) => [name, `${size}px`]));
  return (
    <div class="scrolls">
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
              // A loop means a deadlock, and a chain inside one group is none.
              .filter((to) => to !== from || from.group.isBlamed)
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
            <div>
              {doingOf(group)}
              {!group.isBlamed && group.waitsFor.includes(index) && ", some in turn"}
            </div>
            <div class="muted">
              <Name text={placeOf(group)} />
            </div>
          </div>
        ))}
      </div>
    </div>
  );
}
