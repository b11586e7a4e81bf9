import { useCallback, useEffect, useState } from "preact/hooks";
import { listRows, type Profile, query } from "../api";
import type { Finding } from "../gen/ranktap/v1/diagnosis_pb";
import { type Job, Job_State, Kind } from "../gen/ranktap/v1/model_pb";
import type { Pulse, Timeline } from "../gen/ranktap/v1/query_pb";
import { useLive } from "../live";
import { Trouble } from "../parts";
import { Findings } from "./findings";
import { Functions } from "./functions";
import { Header } from "./header";
import { OverTime } from "./over-time";
import { PulsePanel } from "./pulse";
import { Regions } from "./regions";

interface Data {
  job: Job;
  timeline: Timeline;
  pulse: Pulse;
  profile: Profile;
  findings: Finding[];
}

async function loadJob(name: string, site: string): Promise<Data> {
  const job = await query.getJob({ job: name });
  const [timeline, pulse, profile, { findings }] = await Promise.all([
    query.getTimeline({ job: job.id }),
    query.getPulse({ job: job.id, site }),
    listRows(job.id, [Kind.REGION, Kind.PROFILER, Kind.FUNCTION]),
    query.listFindings({ job: job.id }),
  ]);
  return { job, timeline, pulse, profile, findings };
}

// A job that has ended can still gain late windows, and a lost one can come back.
function millisecondsAfter({ job }: Data): number {
  const period = Math.min(Math.max(Number(job.periodNs) / 1e6, 250), 5000);
  return job.state === Job_State.RUNNING ? period : 5000;
}

export function JobScreen({ name }: { name: string }) {
  const [site, setSite] = useState("");
  const load = useCallback(() => loadJob(name, site), [name, site]);
  const { data, error } = useLive(load, millisecondsAfter).value;
  const title = data?.job.name ?? name;
  useEffect(() => {
    document.title = `${title} · ranktap`;
  }, [title]);
  return (
    <>
      <Trouble error={error} />
      {data && (
        <>
          <Header job={data.job} />
          <Findings findings={data.findings} />
          <OverTime job={data.job} timeline={data.timeline} />
          <PulsePanel pulse={data.pulse} choose={setSite} />
          <Functions profile={data.profile} />
          <Regions profile={data.profile} />
        </>
      )}
    </>
  );
}
