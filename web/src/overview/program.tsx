// What the program itself shows of its course: its main loop's pace, and its own values.

import { useState } from "preact/hooks";
import { query } from "../api";
import { figure, seconds } from "../figures";
import { count, number } from "../format";
import { Kind } from "../gen/ranktap/v1/model_pb";
import type { Pulse, Row } from "../gen/ranktap/v1/query_pb";
import { type Span, STEPS } from "../job/axis";
import { listRows } from "../job/rows";
import { useAnswer, useView } from "../job/view";
import { Select } from "../parts/controls";
import { Panel } from "../parts/panel";
import { param } from "../route";
import { Chart } from "../time/chart";
import { stepsOfSeries } from "../time/traces";

const NOTHING_CAME = -1;

function PulseChart({ pulse: { perSecond, beginNs, stepNs } }: { pulse: Pulse }) {
  const at = (step: number) => seconds(beginNs + BigInt(step) * stepNs);
  const spans = perSecond.flatMap((rate, i): Span[] =>
    rate === NOTHING_CAME ? [] : [[at(i), at(i + 1)]],
  );
  const values = perSecond
    .filter((rate) => rate !== NOTHING_CAME)
    .map((rate) => (rate < 0 ? Number.NaN : rate));
  return (
    <Chart
      label="Calls a second"
      whole={[at(0), at(perSecond.length)]}
      spans={spans}
      traces={[{ label: "Calls a second", tone: "trace", values }]}
      format={number}
    />
  );
}

export function PulsePanel() {
  const { range } = useView();
  const live = useAnswer(query.getPulse, { site: param("site"), range, maxSteps: STEPS });
  if (live.data?.site === undefined && param("site") === undefined) return null;
  const names = (live.data?.sites ?? []).map(({ name }) => name).sort();
  return (
    <Panel
      id="pulse"
      title="Pulse"
      tip="How often a rank passes one call site, which seems to mark the main loop. It is no count of the program's own steps, so look at how it changes."
      live={live}
      tools={
        <Select
          label="The site that is counted"
          name="site"
          value={live.data?.site?.name ?? ""}
          options={names.map((name) => [name, name])}
        />
      }
    >
      {(pulse) => <PulseChart pulse={pulse} />}
    </Panel>
  );
}

function ValuePanel({ row }: { row: Row }) {
  const { range } = useView();
  const live = useAnswer(query.getSeries, {
    row: row.id,
    metrics: ["value"],
    range,
    maxSteps: STEPS,
  });
  const whole = useAnswer(
    query.getSeries,
    range && { row: row.id, metrics: ["value"], maxSteps: STEPS },
  );
  // A value holds until the program gives another.
  const before = whole.data?.steps.findLast(
    (step) =>
      step.ranks > 0n && (step.range?.beginNs ?? 0n) < (live.data?.steps[0]?.range?.beginNs ?? 0n),
  );
  const title = row.name === "(progress)" ? "Progress" : row.name;
  return (
    <Panel
      id={`value-${row.id}`}
      title={title}
      tip="What the program reports itself: the mean, inside the range of all ranks."
      live={live}
    >
      {(series) => {
        const told = {
          ...series,
          steps: [...(before ? [before] : []), ...series.steps.filter(({ ranks }) => ranks > 0n)],
        };
        const spreads = told.steps.map(({ figures }) => figure(figures, "value"));
        const values = spreads.map(({ realTotal }, i) => realTotal / Number(told.steps[i]?.ranks));
        const band: [number[], number[]] = [
          spreads.map(({ realMin }) => realMin),
          spreads.map(({ realMax }) => realMax),
        ];
        const { spans } = stepsOfSeries(told);
        const end = stepsOfSeries(series).whole[1];
        const held = spans.map(([begin], i): Span => [begin, spans[i + 1]?.[0] ?? end]);
        return (
          <Chart
            label={title}
            whole={[0, 0]}
            spans={held}
            traces={[{ label: "Value", tone: "trace", values, band }]}
            format={number}
            floats
            latest
          />
        );
      }}
    </Panel>
  );
}

export function ValuePanels() {
  const [most, setMost] = useState(6);
  const rows = useAnswer(listRows, { kinds: [Kind.VALUE], range: {} }).data?.rows ?? [];
  return (
    <>
      {rows
        .toSorted((a, b) => (a.name < b.name ? -1 : 1))
        .slice(0, most)
        .map((row) => (
          <ValuePanel key={row.id} row={row} />
        ))}
      {rows.length > most && (
        <button type="button" class="button more" onClick={() => setMost(most + 6)}>
          More values ({count(rows.length - most)} left)
        </button>
      )}
    </>
  );
}
