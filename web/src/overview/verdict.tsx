// The first five seconds: is it healthy, and if not, where to look.

import { timestampMs } from "@bufbuild/protobuf/wkt";
import { figure, shareOf } from "../figures";
import { bytes, moment, share } from "../format";
import type { Job } from "../gen/ranktap/v1/model_pb";
import { useScope, useView } from "../job/view";
import { AccountBar, AccountLegend, isRunning, progressOf, sharesOf, stateOf } from "../parts/job";
import { knowsMpiTime, reportedRanks } from "../parts/observed";
import { Tile } from "../parts/panel";
import { VITALS } from "../vitals";
import { Findings } from "./findings";

export const PARALLEL_TIP =
  "The share of all ranks' time that is spent outside MPI: load balance times communication.";

function Efficiencies({ job }: { job: Job }) {
  const { efficiency, nodes } = job;
  if (!efficiency || reportedRanks(job) < 2) return null;
  const inMpiFiles = shareOf(job, VITALS.io.metric);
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
        detail={inMpiFiles > 0.1 ? `MPI-IO takes ${share(inMpiFiles)}` : undefined}
      />
    </>
  );
}

/** It is left out where it would only repeat the parallel efficiency. */
function Overall({ job }: { job: Job }) {
  const { overall, serial = 1, threadBalance = 1, computing = 1 } = job.efficiency ?? {};
  const hasThreads = "worker_time_ns" in job.totals;
  if (overall === undefined || (!hasThreads && computing > 0.95)) return null;
  return (
    <Tile
      label="Overall efficiency"
      tip="An estimate: the share of all working threads' time in which they compute. MPI, serial code, uneven work among threads, files and sleep each take a part."
      value={share(overall)}
      detail={
        hasThreads ? `serial ${share(serial)}, thread balance ${share(threadBalance)}` : undefined
      }
    />
  );
}

function Tiles({ job }: { job: Job }) {
  const progress = progressOf(job);
  const memory = figure(job.totals, VITALS.memory.metric).max;
  const limit = job.scheduler?.limitTime;
  return (
    <dl class="tiles" id="efficiency">
      <Overall job={job} />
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
  const parts = sharesOf(job);
  return (
    <section class={`verdict ${stateOf(job)}`} aria-label="Verdict">
      <div class="heading">
        <p id="verdict">{job.verdict}</p>
        {scope && <span class="pill scope">{scope}</span>}
      </div>
      {job.durationNs > 0n && (
        <div class="summary">
          <div hidden={!knowsMpiTime(job)}>
            <AccountBar parts={parts} />
            <AccountLegend parts={parts} />
          </div>
          <Tiles job={job} />
        </div>
      )}
      <Findings findings={findings} />
    </section>
  );
}
