// Steps a second over the run, by the site that marks the main loop.

import uPlot from "uplot";
import { number } from "../format";
import type { Pulse } from "../gen/ranktap/v1/query_pb";
import { colour } from "./theme";
import { flatSteps, TimePlot } from "./time-plot";

interface Props {
  pulse: Pulse;
  choose: (site: string) => void;
}

export function PulsePanel({ pulse, choose }: Props) {
  if (pulse.site === undefined) return null;
  const seconds = Number(pulse.stepNs) / 1e9;
  const steps = pulse.perSecond.flatMap((rate, index) =>
    rate < 0 ? [] : [{ index, values: [rate] }],
  );
  return (
    <section id="pulse">
      <div class="heading">
        <h2>Steps a second</h2>
        <label class="muted">
          {number(pulse.site.perSecond)} on average, counted at{" "}
          <select value={pulse.site.name} onChange={(event) => choose(event.currentTarget.value)}>
            {pulse.sites
              .map(({ name }) => name)
              .sort()
              .map((name) => (
                <option key={name}>{name}</option>
              ))}
          </select>
        </label>
      </div>
      <TimePlot
        label="Steps a second, over the run"
        height={130}
        seconds={seconds * pulse.perSecond.length}
        data={flatSteps(steps, seconds, 1)}
        range={(_, _least, most) => uPlot.rangeNum(0, most || 1, 0.1, true)}
        axis={{ values: (_, ticks) => ticks.map(number) }}
        series={() => [{ stroke: colour("compute"), width: 2 }]}
      />
    </section>
  );
}
