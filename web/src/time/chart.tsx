// A plot with its legend, which reads out the values under the cursor.

import { sum } from "../figures";
import { clock } from "../format";
import { cursor, gapsIn, type Span, stepAt } from "../job/axis";
import { useView } from "../job/view";
import { Term } from "../parts/tooltip";
import { type Drawing, Plot } from "./plot";
import { Track } from "./track";

export interface Steps {
  /** The stretch that was asked about. */
  whole: Span;
  spans: Span[];
  /** How much each step counts in a mean; equally, unless given. */
  weights?: number[];
}

interface Props extends Drawing, Steps {
  label: string;
  height?: number;
  /** Without a cursor, the legend has the last value instead of the mean. */
  latest?: boolean;
}

function Legend({ spans, weights, traces, format, latest }: Props) {
  const { window } = useView();
  const step = stepAt(spans, cursor.value);
  const counted = spans.map(([begin, end], i) =>
    end > window[0] && begin < window[1] ? (weights?.[i] ?? 1) : 0,
  );
  const overall = (values: number[]) => {
    const known = counted.map((weight, i) => (Number.isNaN(values[i]) ? 0 : weight));
    return latest
      ? values[known.findLastIndex(Boolean)]
      : sum(known.map((weight, i) => weight && weight * (values[i] ?? 0))) / sum(known);
  };
  const text = (value?: number) =>
    value === undefined || Number.isNaN(value) ? "–" : format(value);
  const at = spans[step]?.[0];
  return (
    <p class="legend">
      {traces.map(({ label, tip, tone, values, band }) => (
        <span key={label}>
          <i class={tone} />
          <Term tip={tip}>{label}</Term>{" "}
          <strong>{text(cursor.value === undefined ? overall(values) : values[step])}</strong>
          {band && step >= 0 && ` (${text(band[0][step])} to ${text(band[1][step])})`}
        </span>
      ))}
      <span class="when">
        {cursor.value === undefined
          ? latest
            ? "latest"
            : "mean"
          : at === undefined
            ? "nothing arrived"
            : `at ${clock(at)}`}
      </span>
    </p>
  );
}

export function Chart(props: Props) {
  const { window } = useView();
  if (props.spans.length === 0) return <p class="note">Nothing has arrived for this time.</p>;
  return (
    <>
      <Legend {...props} />
      <div class="chart">
        <Plot {...props} window={window} height={props.height ?? 140} />
        <Track label={props.label} gaps={gapsIn(props.spans, props.whole)} />
      </div>
    </>
  );
}
