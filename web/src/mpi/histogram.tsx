import { fraction, greatest, groupBy, sum, total } from "../figures";
import { count, percent, share } from "../format";
import type { Row } from "../gen/ranktap/v1/query_pb";

interface Props {
  /** Each is a bucket of one function: values that take `index` bits. */
  rows: Row[];
  format: (value: number) => string;
}

export function Histogram({ rows, format }: Props) {
  if (rows.length === 0) return <p class="note">There are none.</p>;
  const byBits = groupBy(rows, ({ index }) => Number(index));
  const [least, most] = [Math.min(...byBits.keys()), Math.max(...byBits.keys())];
  const buckets = Array.from({ length: Math.max(most - least + 1, 8) }, (_, i) => ({
    bits: least + i,
    calls: sum((byBits.get(least + i) ?? []).map(({ figures }) => total(figures, "calls"))),
  }));
  const all = buckets.map(({ calls }) => calls);
  const labelEvery = Math.ceil(buckets.length / 6);
  return (
    <ol class="histogram">
      {buckets.map(({ bits, calls }, i) => {
        const from = format(Math.floor(2 ** (bits - 1)));
        const tip = `${bits === 0 ? from : `${from} to under ${format(2 ** bits)}`}: ${count(calls)} (${share(fraction(calls, sum(all)))})`;
        const height = percent(fraction(calls, greatest(all)));
        return (
          <li key={bits} data-tip={tip} aria-label={tip}>
            {calls > 0 && (
              <i class="mpi" style={{ height }}>
                {calls > sum(all) / 20 && <small>{share(calls / sum(all))}</small>}
              </i>
            )}
            {i % labelEvery === 0 && <span>{from}</span>}
          </li>
        );
      })}
    </ol>
  );
}
