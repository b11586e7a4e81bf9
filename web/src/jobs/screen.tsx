import { timestampDate } from "@bufbuild/protobuf/wkt";
import { useCallback, useEffect, useState } from "preact/hooks";
import { query } from "../api";
import { count, share, time } from "../format";
import type { Job } from "../gen/ranktap/v1/model_pb";
import { useLive } from "../live";
import { mpiShare, ShareBar, State, Trouble } from "../parts";
import { linkToJob } from "../route";

const everySecond = (): number => 1000;

function JobRow({ job }: { job: Job }) {
  const started = job.startTime && timestampDate(job.startTime);
  return (
    <tr>
      <td>
        <State job={job} />
      </td>
      <td class="name">
        <a href={linkToJob(job.id)}>{job.name}</a>
        <small>{job.verdict}</small>
      </td>
      <td class="number">{count(job.ranks)}</td>
      <td class="number">
        {started?.toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}
      </td>
      <td class="number">{time(job.durationNs)}</td>
      <td>
        <ShareBar job={job} />
      </td>
      <td class="number">{share(mpiShare(job))}</td>
    </tr>
  );
}

function NoJobs() {
  return (
    <section class="empty">
      <p>No jobs yet. Put this before your launcher, and the job appears here:</p>
      <code>ranktap run -- mpirun -n 4 ./app</code>
    </section>
  );
}

export function JobsScreen() {
  const [pageToken, setPageToken] = useState("");
  const load = useCallback(() => query.listJobs({ pageToken }), [pageToken]);
  const { data, error } = useLive(load, everySecond).value;
  useEffect(() => {
    document.title = "ranktap";
  }, []);
  return (
    <>
      <Trouble error={error} />
      <h1>Jobs</h1>
      {data?.jobs.length === 0 && <NoJobs />}
      {data !== undefined && data.jobs.length > 0 && (
        <section>
          <table id="jobs">
            <thead>
              <tr>
                <th>State</th>
                <th>Job</th>
                <th class="number">Ranks</th>
                <th class="number">Started</th>
                <th class="number">Time</th>
                <th>Compute and MPI</th>
                <th class="number">In MPI</th>
              </tr>
            </thead>
            <tbody>
              {data.jobs.map((job) => (
                <JobRow key={job.id} job={job} />
              ))}
            </tbody>
          </table>
        </section>
      )}
      {pageToken !== "" && (
        <button type="button" onClick={() => setPageToken("")}>
          Newest
        </button>
      )}
      {data?.nextPageToken && (
        <button type="button" onClick={() => setPageToken(data.nextPageToken)}>
          Older
        </button>
      )}
    </>
  );
}
