// Charts of the vitals of all ranks, or of one.

import { greatest } from "../figures";
import { bytes, share } from "../format";
import type { Timeline } from "../gen/ranktap/v1/query_pb";
import { useView } from "../job/view";
import type { Live } from "../live";
import { knowsMpiTime } from "../parts/observed";
import { Panel } from "../parts/panel";
import { Chart } from "../time/chart";
import { MomentLanes } from "../time/moments";
import type { Trace } from "../time/plot";
import { stepsOf, timeTraces, traceOf, valuesOf } from "../time/traces";
import { VITALS, type Vital } from "../vitals";

const BAND = "The line is the mean rank, and the band runs from the least to the most of any.";

export function TimePanel({ live }: { live: Live<Timeline> }) {
  const title = "Where the time goes";
  const { job } = useView();
  if (!knowsMpiTime(job)) return null;
  return (
    <Panel id="time" title={title} tip="All the time of the ranks that reported." live={live}>
      {(timeline) => (
        <>
          <Chart
            label={title}
            {...stepsOf(timeline)}
            traces={timeTraces(timeline, job)}
            format={share}
            height={150}
            stacked
          />
          <MomentLanes />
        </>
      )}
    </Panel>
  );
}

interface Props {
  id: string;
  title: string;
  live: Live<Timeline>;
  /** In one unit. The panel is left out while all are zero. */
  vitals: [Vital, Vital];
}

function PairPanel({ id, title, live, vitals: [first, second] }: Props) {
  const all = live.data;
  if (!all || ![first, second].some((vital) => valuesOf(all, vital, "most").some(Boolean)))
    return null;
  const traces = [traceOf(all, first, "trace"), traceOf(all, second, "second")];
  return (
    <Panel id={id} title={title} tip={BAND} live={live}>
      {() => <Chart label={title} {...stepsOf(all)} traces={traces} format={first.format} />}
    </Panel>
  );
}

function MemoryPanel({ live }: { live: Live<Timeline> }) {
  const limit = Number(useView().job.memoryLimitBytes);
  if (!live.data) return null;
  const most = greatest(valuesOf(live.data, VITALS.memory, "most"));
  if (most === 0) return null;
  const traces: Trace[] = [traceOf(live.data, VITALS.memory, "trace")];
  // A limit that is far off would flatten the line.
  if (limit > 0 && limit < 5 * most) {
    const values = live.data.steps.map(() => limit);
    const tip = "A rank's even share of the tightest limit: its cgroup's, or its node's.";
    traces.push({ label: "Limit", tip, tone: "limit", values, dashed: true });
  }
  const note = limit > 0 && `The most is ${share(most / limit)} of a rank's ${bytes(limit)}`;
  return (
    <Panel
      id="memory"
      title="Memory of a rank"
      tip={BAND}
      live={live}
      tools={<span class="muted">{note}</span>}
    >
      {(timeline) => (
        <Chart label="Memory" {...stepsOf(timeline)} traces={traces} format={bytes} latest />
      )}
    </Panel>
  );
}

export function VitalPanels({ live }: { live: Live<Timeline> }) {
  const { job } = useView();
  return (
    <>
      <PairPanel
        id="traffic"
        title="Traffic of a rank"
        live={live}
        vitals={[VITALS.sent, VITALS.received]}
      />
      <PairPanel
        id="files"
        title="MPI-IO of a rank"
        live={live}
        vitals={[VITALS.written, VITALS.read]}
      />
      {VITALS.files.metric in job.totals && (
        <PairPanel
          id="process-io"
          title="All I/O of a rank"
          live={live}
          vitals={[VITALS.processWritten, VITALS.processRead]}
        />
      )}
      <PairPanel
        id="gpu-use"
        title="GPU of a rank"
        live={live}
        vitals={[VITALS.gpuBusy, VITALS.gpuWait]}
      />
      <MemoryPanel live={live} />
      <PairPanel id="cores" title="Cores" live={live} vitals={[VITALS.cpu, VITALS.queue]} />
    </>
  );
}
