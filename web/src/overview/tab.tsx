import { query } from "../api";
import { STEPS } from "../job/axis";
import { useAnswer, useView } from "../job/view";
import { isRunning } from "../parts/job";
import { knowsMpiTime } from "../parts/observed";
import { Panel } from "../parts/panel";
import { linkInJob } from "../route";
import { HeatMap } from "../time/heat-map";
import { VITALS } from "../vitals";
import { AccountPanels, Context } from "./account";
import { GpusPanel } from "./gpus";
import { PulsePanel, ValuePanels } from "./program";
import { Verdict } from "./verdict";
import { TimePanel, VitalPanels } from "./vitals";

function Charts() {
  const { job, range } = useView();
  const live = useAnswer(query.getTimeline, {
    metric: VITALS.mpi.metric,
    range,
    maxSteps: STEPS,
    maxBands: 64,
  });
  return (
    <>
      <TimePanel live={live} />
      {job.ranks > 1 && knowsMpiTime(job) && (
        <Panel
          id="heat"
          title="Ranks over time"
          tip={VITALS.mpi.tip}
          live={live}
          tools={<a href={linkInJob(["ranks"])}>Other vitals →</a>}
        >
          {(timeline) => <HeatMap timeline={timeline} vital={VITALS.mpi} height={128} />}
        </Panel>
      )}
      <GpusPanel />
      <div class="grid">
        <PulsePanel />
        <ValuePanels />
        <AccountPanels />
        <VitalPanels live={live} />
      </div>
    </>
  );
}

export function OverviewTab() {
  const { job } = useView();
  return (
    <>
      <Verdict />
      {job.periods > 0n ? (
        <Charts />
      ) : (
        <section class="empty">
          <h2>No history {isRunning(job) ? "yet" : "arrived"}</h2>
          <p class="muted">Charts appear once the job has run for one period.</p>
        </section>
      )}
      <Context />
    </>
  );
}
