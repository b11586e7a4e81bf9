import { useState } from "preact/hooks";
import type { Profile } from "../api";
import { figure, fraction } from "../figures";
import { bytes, count, time } from "../format";
import { Kind } from "../gen/ranktap/v1/model_pb";
import type { Row } from "../gen/ranktap/v1/query_pb";
import { Figure, longestTime, SpreadCells, SpreadHeadings, useOrder } from "./table";

const MOST_LINES = 300;
const OPEN_TO_DEPTH = 3;

interface Line {
  row: Row;
  depth: number;
  /** Undefined for a leaf. */
  open?: boolean;
}

/** The visible lines of the tree. A region's MPI calls are its leaves. */
function linesOf(sorted: Row[], chosen: ReadonlyMap<bigint, boolean>, hasRegions: boolean): Line[] {
  const children = new Map<bigint, Row[]>();
  for (const row of sorted) {
    if (!children.has(row.parent)) children.set(row.parent, []);
    children.get(row.parent)?.push(row);
  }
  const below = (parent: bigint, depth: number): Line[] =>
    (children.get(parent) ?? []).flatMap((row) => {
      if (!children.has(row.id)) return [{ row, depth }];
      const open = chosen.get(row.id) ?? (hasRegions && depth < OPEN_TO_DEPTH);
      return [{ row, depth, open }, ...(open ? below(row.id, depth + 1) : [])];
    });
  return below(0n, 0);
}

export function Regions({ profile }: { profile: Profile }) {
  const { sorted, holding } = useOrder(
    profile.rows.filter((row) => row.kind !== Kind.FUNCTION || row.parent !== 0n),
  );
  const [chosen, setChosen] = useState<ReadonlyMap<bigint, boolean>>(new Map());
  const hasRegions = sorted.some((row) => row.kind === Kind.REGION && row.parent !== 0n);
  const lines = linesOf(sorted, chosen, hasRegions);
  const scale = longestTime(sorted);
  return (
    <section>
      <div class="heading">
        <h2>Regions</h2>
        <span class="muted">
          {hasRegions
            ? "Times are per rank, with threads summed"
            : 'This program has none; RANKTAP_SCOPE("name") adds one'}
        </span>
      </div>
      <table id="regions" {...holding}>
        <thead>
          <tr>
            <th>Region</th>
            <th class="number">Calls</th>
            <SpreadHeadings />
            <th class="number" title="Less the regions inside it">
              Own time
            </th>
            <th class="number" title="By its own calls">
              Sent
            </th>
          </tr>
        </thead>
        <tbody>
          {lines.slice(0, MOST_LINES).map(({ row, depth, open }) => {
            const isRegion = row.kind !== Kind.FUNCTION;
            const name =
              row.kind === Kind.PROFILER ? `profiler ${row.name}` : row.name || "(whole run)";
            return (
              <tr key={row.id} class={isRegion ? "" : "muted"}>
                <td
                  class="name"
                  title={name}
                  style={{ paddingLeft: `${Math.min(depth, 12) * 16}px` }}
                >
                  {open === undefined ? (
                    <span class="leaf">{name}</span>
                  ) : (
                    <button
                      type="button"
                      aria-expanded={open}
                      onClick={() => setChosen(new Map(chosen).set(row.id, !open))}
                    >
                      {name}
                    </button>
                  )}
                </td>
                <Figure>{depth > 0 && count(figure(row.figures, "calls").total)}</Figure>
                <SpreadCells
                  row={row}
                  ranks={profile.ranks}
                  scale={scale}
                  tone={isRegion ? "compute" : "mpi"}
                />
                <Figure>
                  {isRegion &&
                    time(fraction(figure(row.figures, "self_time_ns").total, profile.ranks))}
                </Figure>
                <Figure>{bytes(figure(row.figures, "sent_bytes").total)}</Figure>
              </tr>
            );
          })}
        </tbody>
      </table>
      {lines.length > MOST_LINES && (
        <p class="muted">and {count(lines.length - MOST_LINES)} more; close a region to see them</p>
      )}
    </section>
  );
}
