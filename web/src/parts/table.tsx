// The one table: sortable, perhaps a tree, and still under the pointer.

import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { count } from "../format";
import { go, linkWith, param } from "../route";
import { Term } from "./tooltip";

export interface Column<T> {
  key: string;
  title: string;
  tip?: string;
  /** A name takes the spare width and is cut to fit; in a tree it has the indent. */
  kind?: "name" | "text" | "number" | "bar";
  cell: (item: T) => ComponentChildren;
  sortBy?: (item: T) => number | string;
}

interface Props<T> {
  id: string;
  columns: (Column<T> | false)[];
  items: T[];
  keyOf: (item: T) => string;
  /** As `sortOf` takes it. With none, items keep their order. */
  usualSort?: string;
  /** Rows are held still only while this stays the same. */
  basis?: string;
  childrenOf?: (item: T) => T[];
  startsOpen?: (item: T, depth: number) => boolean;
  classOf?: (item: T) => string;
  most?: number;
}

/** A table's order: a column's key, after "-" if it descends. */
export function sortOf(id: string, usual = "") {
  const text = param(`${id}-by`) ?? usual;
  return { key: text.replace(/^-/, ""), descends: text.startsWith("-") };
}

const collator = new Intl.Collator(undefined, { numeric: true });

const compare = (a: number | string, b: number | string): number =>
  typeof a === "number" && typeof b === "number" ? a - b : collator.compare(`${a}`, `${b}`);

function Heading<T>({ id, column, usual }: { id: string; column: Column<T>; usual?: string }) {
  const { key, title, tip, kind = "number", sortBy } = column;
  const sort = sortOf(id, usual);
  const descends = sort.key === key ? !sort.descends : kind === "number" || kind === "bar";
  const order = sort.descends ? "descending" : "ascending";
  return (
    <th class={kind} aria-sort={sort.key === key ? order : undefined}>
      {sortBy ? (
        <button
          type="button"
          data-tip={tip}
          onClick={() => go(linkWith({ [`${id}-by`]: (descends ? "-" : "") + key }))}
        >
          {title}
        </button>
      ) : (
        <Term tip={tip}>{title}</Term>
      )}
    </th>
  );
}

/** While the pointer is in the table, siblings keep their last order and new ones come last. */
function useSteady<T>(keyOf: (item: T) => string, basis: string) {
  const state = useRef({ held: false, basis, lists: new Map<string, string[]>() }).current;
  const before = state.held && state.basis === basis ? state.lists : undefined;
  Object.assign(state, { basis, lists: new Map() });
  const steady = (parent: string, items: T[]): T[] => {
    const now = new Map(items.map((item) => [keyOf(item), item]));
    const order = new Set([...(before?.get(parent) ?? []), ...now.keys()]);
    const list = [...order].flatMap((key) => now.get(key) ?? []);
    state.lists.set(parent, list.map(keyOf));
    return list;
  };
  const hold = (held: boolean) => () => Object.assign(state, { held });
  return { steady, holding: { onPointerEnter: hold(true), onPointerLeave: hold(false) } };
}

export function Table<T>(props: Props<T>) {
  const { id, keyOf, childrenOf, startsOpen = (_, depth) => depth < 3 } = props;
  const columns = props.columns.filter((column) => column !== false);
  const [most, setMost] = useState(props.most ?? 50);
  const [opened, setOpened] = useState<ReadonlyMap<string, boolean>>(new Map());
  const { key, descends } = sortOf(id, props.usualSort);
  const { steady, holding } = useSteady(keyOf, `${props.basis} ${key} ${descends}`);
  const sortBy = columns.find((column) => column.key === key)?.sortBy;

  const lines: { item: T; depth: number; open?: boolean }[] = [];
  const add = (parent: string, items: T[], depth: number) => {
    const sorted = sortBy
      ? items.toSorted((a, b) => (descends ? -1 : 1) * compare(sortBy(a), sortBy(b)))
      : items;
    for (const item of steady(parent, sorted)) {
      const below = childrenOf?.(item) ?? [];
      const open = below[0] && (opened.get(keyOf(item)) ?? startsOpen(item, depth));
      lines.push({ item, depth, open });
      if (open) add(keyOf(item), below, depth + 1);
    }
  };
  add("", props.items, 0);
  const isTree = lines.some(({ open }) => open !== undefined);
  const treeColumn = isTree && columns.find(({ kind }) => kind === "name");

  return (
    <>
      <div class="scrolls">
        <table id={id}>
          <thead>
            <tr>
              {columns.map((column) => (
                <Heading key={column.key} id={id} column={column} usual={props.usualSort} />
              ))}
            </tr>
          </thead>
          <tbody {...holding}>
            {lines.slice(0, most).map(({ item, depth, open }) => (
              <tr key={keyOf(item)} class={props.classOf?.(item)}>
                {columns.map((column) => (
                  <td key={column.key} class={column.kind ?? "number"}>
                    {column === treeColumn ? (
                      <div class="branch" style={{ paddingLeft: `${Math.min(depth, 14) * 14}px` }}>
                        <button
                          type="button"
                          aria-label="Show what is inside"
                          aria-expanded={open}
                          disabled={open === undefined}
                          onClick={() => setOpened(new Map(opened).set(keyOf(item), !open))}
                        />
                        <div>{column.cell(item)}</div>
                      </div>
                    ) : (
                      column.cell(item)
                    )}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {lines.length > most && (
        <button type="button" class="button more" onClick={() => setMost(most + 200)}>
          Show more ({count(lines.length - most)} left)
        </button>
      )}
    </>
  );
}

/** A column of one figure, which it sorts by. Zero shows as a dash. */
export const figureColumn = <T,>(
  key: string,
  title: string,
  tip: string,
  of: (item: T) => number,
  format: (value: number) => string,
): Column<T> => ({
  key,
  title,
  tip,
  sortBy: of,
  cell: (item) => (of(item) ? format(of(item)) : "–"),
});

const LONG = 32;
const TAIL = 14;

/** Names often differ only at their end, so a long one loses its middle where it does not fit. */
export function KeepsItsEnd({ text }: { text: string }) {
  const letters = [...text];
  if (text.length <= LONG) return <>{text}</>;
  return (
    <>
      <span class="head">{letters.slice(0, -TAIL).join("")}</span>
      {letters.slice(-TAIL).join("")}
    </>
  );
}

/** Text that may be cut, and is whole in its tooltip. */
export function Name({ text, href, isProse }: { text: string; href?: string; isProse?: boolean }) {
  const tip = text.length > LONG ? text : undefined;
  const shown = isProse ? text : <KeepsItsEnd text={text} />;
  return href ? (
    <a href={href} data-tip={tip}>
      {shown}
    </a>
  ) : (
    <span data-tip={tip}>{shown}</span>
  );
}
