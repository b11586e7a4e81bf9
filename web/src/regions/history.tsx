import { query } from "../api";
import { total } from "../figures";
import { share } from "../format";
import { useAnswer, useView } from "../job/view";
import { Panel } from "../parts/panel";
import { linkWith } from "../route";
import { STEPS } from "../time/axis";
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
  const { job, range } = useView();
  const live = useAnswer(query.getSeries, { row, metrics: ["time_ns"], range, maxSteps: STEPS });
  const tip = "Its time as a share of all ranks' time. Threads add up.";
  return (
    <Panel
      id="history"
      title={`${name} over time`}
      live={live}
      tools={<a href={linkWith({ [selector]: undefined })}>Close</a>}
    >
      {(series) => {
        const steps = stepsOfSeries(series);
        const values = steps.spans.map(
          ([begin, end], i) =>
            total(series.steps[i]?.figures ?? {}, "time_ns") /
            (1e9 * (end - begin) * job.measuredRanks),
        );
        return (
          <Chart
            label={name}
            {...steps}
            traces={[{ label: "Share of the time", tip, tone, values }]}
            format={share}
            height={120}
          />
        );
      }}
    </Panel>
  );
}
