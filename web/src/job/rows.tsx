// A job's totals, and the columns that all their tables have.

import { pages, query } from "../api";
import { figure, fraction, greatest, total } from "../figures";
import { count, percent, plural, share, time } from "../format";
import { Kind, type Spread } from "../gen/ranktap/v1/model_pb";
import type { Row } from "../gen/ranktap/v1/query_pb";
import { type Column, figureColumn, Name } from "../parts/table";
import { linkToRank } from "../route";

export interface Profile {
  rows: Row[];
  ranks: number;
  /** A mean rank's time, if regions were asked for. */
  whole: number;
  /** Those of a stretch, and of one rank, have none. */
  hasSpread: boolean;
  /** Nor do those of ranks that were read at different times. */
  agesDiffer: boolean;
}

export async function listRows(request: Parameters<typeof query.listRows>[0]): Promise<Profile> {
  const all = await pages((pageToken) => query.listRows({ ...request, pageToken }));
  const ranks = all[0]?.ranks ?? 0;
  const agesDiffer = all.some((page) => page.agesDiffer);
  const rows = all.flatMap((page) => page.rows);
  const root = rows.find(({ kind, parent }) => kind === Kind.REGION && parent === 0n);
  const whole = fraction(total(root?.figures ?? {}, "time_ns"), ranks);
  return { rows, ranks, whole, hasSpread: !request.range && ranks > 1 && !agesDiffer, agesDiffer };
}

/** Some time that ranks spend. */
export interface Timed {
  tone: string;
  /** Over all ranks. */
  mean: number;
  /** Over the ranks that have any. */
  spread?: Spread;
  /** How many ranks have none. */
  lacking: number;
}

export const toneOfCall = (name: string): string =>
  name.startsWith("MPI_File_") ? "io" : /^(cu|hip)/.test(name) ? "gpu" : "mpi";

export const timedOf = (row: Row, profile: Profile, tone: string): Timed => ({
  tone,
  mean: fraction(total(row.figures, "time_ns"), profile.ranks),
  spread: profile.hasSpread ? figure(row.figures, "time_ns") : undefined,
  lacking: profile.ranks - row.ranks,
});

export function RankLink({ rank }: { rank: number }) {
  return (
    <span class="rank">
      <Name text={`rank ${rank}`} href={linkToRank(rank)} />
    </span>
  );
}

const leastOf = ({ spread, lacking, mean }: Timed): number =>
  spread === undefined ? mean : lacking > 0 ? 0 : Number(spread.min);

const mostOf = ({ spread, mean }: Timed): number => Number(spread?.max ?? mean);

function SpreadBar({ item, scale }: { item: Timed; scale: number }) {
  const at = (value: number) => percent(fraction(value, scale));
  const least = item.spread ? leastOf(item) : 0;
  return (
    <div class="spread">
      <i class="stem" style={{ width: at(least) }} />
      <i
        class={`range ${item.tone}`}
        style={{ left: at(least), width: at(mostOf(item) - least) }}
      />
      <i class={`mean ${item.tone}`} style={{ left: at(item.mean) }} />
    </div>
  );
}

/** `whole` is a mean rank's time. */
export function timeColumns<T extends Timed>(items: T[], whole: number): (Column<T> | false)[] {
  const scale = greatest(items.map(mostOf));
  const hasSpread = items.some(({ spread }) => spread);
  return [
    figureColumn(
      "time",
      "Time",
      "On a mean rank, with all that is inside it. Threads add up.",
      (item) => item.mean,
      time,
    ),
    figureColumn(
      "share",
      "Share",
      "Of the ranks' whole time.",
      (item) => fraction(item.mean, whole),
      share,
    ),
    {
      key: "spread",
      title: hasSpread ? "Spread over ranks" : "Size",
      tip: hasSpread
        ? "The mean, inside the range from the least to the most of any rank. A wide range is imbalance."
        : "Its time, drawn.",
      kind: "bar",
      cell: (item) => <SpreadBar item={item} scale={scale} />,
      sortBy: (item) => mostOf(item) - item.mean,
    },
    hasSpread && {
      key: "least",
      title: "Least",
      tip: "The least time of any rank.",
      sortBy: leastOf,
      cell: (item) => (
        <>
          {time(leastOf(item))}{" "}
          {item.lacking > 0 ? (
            <span class="rank">{plural(item.lacking, "rank")}</span>
          ) : (
            <RankLink rank={item.spread?.minRank ?? 0} />
          )}
        </>
      ),
    },
    hasSpread && {
      key: "most",
      title: "Most",
      tip: "The most time of any rank.",
      sortBy: mostOf,
      cell: (item) => (
        <>
          {time(mostOf(item))} <RankLink rank={item.spread?.maxRank ?? 0} />
        </>
      ),
    },
  ];
}

/** A column of the sum of some metrics over all ranks, unless no item has any. */
export function totalColumn<T extends { row?: Row }>(
  items: T[],
  [title, tip]: [string, string],
  format: (value: number) => string,
  ...metrics: [string, ...string[]]
): Column<T> | false {
  const of = ({ row }: T) => (row ? total(row.figures, ...metrics) : 0);
  return items.some(of) && figureColumn(metrics[0], title, tip, of, format);
}

export const callsColumn = <T extends { row?: Row }>(items: T[]): Column<T> | false =>
  totalColumn(items, ["Calls", "How often it was entered, on all ranks together."], count, "calls");
