// The first five seconds: is it healthy, and if not, where to look.

import { timestampMs } from "@bufbuild/protobuf/wkt";
import { figure } from "../figures";
import { bytes, moment, share } from "../format";
import type { Job } from "../gen/ranktap/v1/model_pb";
import { useScope, useView } from "../job/view";
import { Bar, isRunning, progressOf, sharesOf, stateOf } from "../parts/job";
import { knowsMpiTime, reportedRanks } from "../parts/observed";
import { Tile } from "../parts/panel";
import { Term } from "../parts/tooltip";
import { COMPUTE_TIP } from "../time/traces";
import { VITALS } from "../vitals";
import { Findings } from "./findings";

export const PARALLEL_TIP =
  "The share of all ranks' time that is spent outside MPI: load balance times communication.";

function Efficiencies({ job }: { job: Job }) {
  const { efficiency, nodes } = job;
  if (!efficiency || reportedRanks(job) < 2) return null;
  const parts = `${share(efficiency.balanceWithinNodes)} in nodes, ${share(efficiency.balanceBetweenNodes)} between`;
  return (
    <>
      <Tile label="Parallel efficiency" tip={PARALLEL_TIP} value={share(efficiency.parallel)} />
      <Tile
        label="Load balance"
        tip="The mean rank's time outside MPI over the busiest rank's. Low means that most ranks wait for a few."
        value={share(efficiency.loadBalance)}
        detail={nodes > 1 ? parts : undefined}
      />
      <Tile
        label="Communication"
        tip="The busiest rank's share of time outside MPI. Low means that even perfect balance would leave much time in MPI."
        value={share(efficiency.communication)}
      />
    </>
  );
}

function Tiles({ job }: { job: Job }) {
  const progress = progressOf(job);
  const memory = figure(job.totals, VITALS.memory.metric).max;
  const limit = job.scheduler?.limitTime;
  return (
    <dl class="tiles" id="efficiency">
      <Efficiencies job={job} />
      {progress && (
        <Tile
          label="Progress"
          tip="What the program says that it has done, on the rank that is furthest behind. The end is at the pace of the last few minutes."
          value={progress.done}
          detail={progress.left && `${progress.left} left, ends ${progress.end}`}
        />
      )}
      {limit && isRunning(job) && (
        <Tile
          label="Time limit"
          tip="When the scheduler ends the allocation."
          value={moment(timestampMs(limit))}
        />
      )}
      {memory > 0n && (
        <Tile
          label="Memory"
          tip="The peak of the largest rank, and a rank's even share of the tightest limit."
          value={bytes(memory)}
          detail={job.memoryLimitBytes > 0n ? `of ${bytes(job.memoryLimitBytes)}` : undefined}
        />
      )}
    </dl>
  );
}

export function Verdict() {
  const { job, findings } = useView();
  const scope = useScope();
  const shares = sharesOf(job);
  const parts = [
    { tone: "compute", label: "Compute", tip: COMPUTE_TIP, value: shares.compute },
    { tone: "mpi", ...VITALS.mpi, value: shares.mpi },
    { tone: "io", ...VITALS.io, value: shares.io },
  ];
  return (
    <section class={`verdict ${stateOf(job)}`} aria-label="Verdict">
      <div class="heading">
        <p id="verdict">{job.verdict}</p>
        {scope && <span class="pill scope">{scope}</span>}
      </div>
      {job.durationNs > 0n && (
        <div class="summary">
          <div hidden={!knowsMpiTime(job)}>
            <Bar parts={shares} label={`${share(shares.mpi)} of the time in MPI`} />
            <p class="legend" id="shares">
              {parts.map(({ tone, label, tip, value }) => (
                <span key={tone}>
                  <i class={tone} />
                  <Term tip={tip}>{label}</Term> <strong>{share(value)}</strong>
                </span>
              ))}
            </p>
          </div>
          <Tiles job={job} />
        </div>
      )}
      <Findings findings={findings} />
    </section>
  );
}
