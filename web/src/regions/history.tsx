import { query } from "../api";
import { fraction, total } from "../figures";
import { share } from "../format";
import { STEPS } from "../job/axis";
import { useAnswer, useView } from "../job/view";
import { Panel } from "../parts/panel";
import { linkWith } from "../route";
import { Chart } from "../time/chart";
import { stepsOfSeries } from "../time/traces";

interface Props {
  row: bigint;
  name: string;
  tone: string;
  /** The parameter that selects it. */
  selector: string;
}

/** One region's or function's time, over the run. */
export function History({ row, name, tone, selector }: Props) {
  const { range } = useView();
  const live = useAnswer(query.getSeries, { row, metrics: ["time_ns"], range, maxSteps: STEPS });
  const tip = "Its time as a share of all ranks' time. Threads add up in both.";
  return (
    <Panel
      id="history"
      title={`${name} over time`}
      live={live}
      tools={<a href={linkWith({ [selector]: undefined })}>Close</a>}
    >
      {(series) => {
        const steps = stepsOfSeries(series);
        const weights = series.steps.map(({ timeNs, threadTimeNs }) =>
          Number(threadTimeNs || timeNs),
        );
        const values = series.steps.map(({ figures }, step) =>
          fraction(total(figures, "time_ns"), weights[step] ?? 0),
        );
        return (
          <Chart
            label={name}
            {...steps}
            weights={weights}
            traces={[{ label: "Share of the time", tip, tone, values }]}
            format={share}
            height={120}
          />
        );
      }}
    </Panel>
  );
}
