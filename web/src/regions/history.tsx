import { query } from "../api";
import { fraction, sum, total } from "../figures";
import { share } from "../format";
import { STEPS } from "../job/axis";
import { useAnswer, useView } from "../job/view";
import { Panel } from "../parts/panel";
import { hasHistory } from "../recorded";
import { linkWith } from "../route";
import { Chart } from "../time/chart";
import { stepsOfSeries } from "../time/traces";

interface Props {
  /** Their times are added up. */
  rows: bigint[];
  name: string;
  tone: string;
  /** The parameter that selects it. */
  selector: string;
}

type Request = Omit<Parameters<typeof query.getSeries>[0], "row" | "$typeName"> & {
  rows: bigint[];
};

const seriesOf = ({ rows, ...request }: Request) =>
  Promise.all(rows.map((row) => query.getSeries({ ...request, row })));

/** A region's or function's time, over the run. */
export function History({ rows, name, tone, selector }: Props) {
  const { range } = useView();
  const isHeld = rows.length > 0 && rows.every(hasHistory);
  const live = useAnswer(
    seriesOf,
    isHeld ? { rows, metrics: ["time_ns"], range, maxSteps: STEPS } : undefined,
  );
  if (!isHeld) return null;
  const tip = "Its time as a share of all ranks' time. Threads add up in both.";
  return (
    <Panel
      id="history"
      title={`${name} over time`}
      live={live}
      reveals={name}
      tools={<a href={linkWith({ [selector]: undefined })}>Close</a>}
    >
      {(all) => {
        const [series] = all;
        if (series === undefined) return null;
        const steps = stepsOfSeries(series);
        const weights = series.steps.map(({ timeNs, threadTimeNs }) =>
          Number(threadTimeNs || timeNs),
        );
        const values = weights.map((weight, step) =>
          fraction(
            sum(all.map((each) => total(each.steps[step]?.figures ?? {}, "time_ns"))),
            weight,
          ),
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
