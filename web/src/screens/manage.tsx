// The menu that labels, pins, shares and removes a job.

import { timestampMs } from "@bufbuild/protobuf/wkt";
import { ConnectError } from "@connectrpc/connect";
import { useEffect, useState } from "preact/hooks";
import { admin, query } from "../api";
import { moment } from "../format";
import type { Job } from "../gen/ranktap/v1/model_pb";
import { Menu } from "../parts/controls";
import { isRunning } from "../parts/job";
import { go, link } from "../route";

interface Props {
  job: Job;
  /** Shows why it failed, if it does. */
  attempt: (work: Promise<unknown>) => void;
}

function Labels({ job, attempt }: Props) {
  // The job itself follows a few seconds later.
  const [labels, setLabels] = useState(job.labels);
  useEffect(() => setLabels(job.labels), [JSON.stringify(Object.entries(job.labels).sort())]);
  const set = (key: string, value: string) =>
    query.labelJob({ job: job.id, labels: { [key]: value } }).then((now) => setLabels(now.labels));
  const add = (event: SubmitEvent) => {
    event.preventDefault();
    const form = event.currentTarget as HTMLFormElement;
    const [key = "", value = ""] = `${new FormData(form).get("label")}`.split(/=(.*)/s);
    attempt(set(key.trim(), value.trim()).then(() => form.reset()));
  };
  return (
    <>
      <form onSubmit={add}>
        <input
          name="label"
          aria-label="A label to add"
          placeholder="mesh=fine"
          pattern="[^=]+=.*\S.*"
          title="A key, = and a value"
          required
        />
        <button type="submit">Add label</button>
      </form>
      <p id="labels">
        {Object.entries(labels)
          .sort()
          .map(([key, value]) => (
            <button
              key={key}
              type="button"
              class="pill"
              data-tip="Remove this label"
              onClick={() => attempt(set(key, ""))}
            >
              {key}={value} ×
            </button>
          ))}
      </p>
      <p>
        <button
          type="button"
          class="button"
          onClick={() => attempt(set("pinned", labels.pinned ? "" : "yes"))}
        >
          {labels.pinned ? "Unpin" : "Pin"}
        </button>{" "}
        A pinned job is never coarsened, or removed to make room.
      </p>
    </>
  );
}

function Share({ job, attempt }: Props) {
  const [shared, setShared] = useState<{ url: string; until: string }>();
  const share = async () => {
    const { card, token } = await admin.createToken({ job: job.id });
    const until = token?.expireTime ? moment(timestampMs(token.expireTime)) : "";
    setShared({ url: `${card?.url}?token=${card?.token}#/jobs/${job.id}`, until });
  };
  if (shared === undefined) {
    return (
      <p>
        <button type="button" class="button" onClick={() => attempt(share())}>
          Share
        </button>{" "}
        Makes a link that can only read this job.
      </p>
    );
  }
  return (
    <p>
      <input
        id="shared"
        aria-label="The link"
        readOnly
        value={shared.url}
        onFocus={({ currentTarget }) => currentTarget.select()}
      />
      Whoever has this link, and can reach that address, can read the job until {shared.until}.
    </p>
  );
}

function Remove({ job, attempt }: Props) {
  const [isAsking, setAsking] = useState(false);
  if (isRunning(job)) return <p class="muted">It can be removed once it has ended.</p>;
  const remove = () => attempt(query.deleteJob({ job: job.id }).then(() => go(link([]))));
  return (
    <p>
      <button type="button" class="button" onClick={() => setAsking(!isAsking)}>
        {isAsking ? "Keep it" : "Remove"}
      </button>{" "}
      {isAsking && (
        <button type="button" class="button grave" onClick={remove}>
          Remove all its figures for good
        </button>
      )}
    </p>
  );
}

export function Manage({ job }: { job: Job }) {
  const [refusal, setRefusal] = useState("");
  const attempt = (work: Promise<unknown>) =>
    work.then(
      () => setRefusal(""),
      (reason) => setRefusal(ConnectError.from(reason).rawMessage),
    );
  return (
    <Menu label="Manage">
      <div id="manage">
        <Labels job={job} attempt={attempt} />
        <Share job={job} attempt={attempt} />
        <Remove job={job} attempt={attempt} />
        {refusal && (
          <p class="mistake" role="alert">
            {refusal}
          </p>
        )}
      </div>
    </Menu>
  );
}
