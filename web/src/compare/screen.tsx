import { useEffect } from "preact/hooks";
import { query } from "../api";
import { fraction, greatest } from "../figures";
import { moment, number, percent, plural, share, time } from "../format";
import type { Comparison, Comparison_Change } from "../gen/ranktap/v1/comparison_pb";
import { type Job, Kind } from "../gen/ranktap/v1/model_pb";
import { listJobs } from "../jobs/screen";
import { useLive } from "../live";
import { Search, Select, Switch } from "../parts/controls";
import { AccountBar, State, sharesOf, startOf, stateOf } from "../parts/job";
import { Panel, Tile, Trouble, Warnings } from "../parts/panel";
import { figureColumn, Name, Table } from "../parts/table";
import { choice, link, linkWith, param } from "../route";
import { nameOf } from "../words";

const changeOf = ({ aNs, bNs }: Comparison_Change): number => bNs - aNs;

const signed = (text: string, value: number): string => (value > 0 ? `+${text}` : text);

function Side({ name, jobs, job }: { name: string; jobs: Job[]; job?: Job }) {
  const options = (job && !jobs.some(({ id }) => id === job.id) ? [job, ...jobs] : jobs).map(
    (each): [string, string] => [
      each.id,
      `${each.name.slice(0, 60)} · ${plural(each.ranks, "rank")} · ${moment(startOf(each))} · ${each.id.slice(0, 6)}`,
    ],
  );
  return (
    <section class="side">
      <div class="heading">
        <h2>{name.toUpperCase()}</h2>
        <Select
          label={`Job ${name.toUpperCase()}`}
          name={name}
          value={job?.id ?? ""}
          options={[["", "Choose a job"], ...options]}
        />
      </div>
      {job && (
        <>
          <p class="line">
            <State name={stateOf(job)} /> <a href={link(["jobs", job.id])}>{job.name}</a> ·{" "}
            {time(job.durationNs)}
          </p>
          <AccountBar parts={sharesOf(job)} />
          <p class="muted">{job.verdict}</p>
        </>
      )}
    </section>
  );
}

/** Of all kinds together. A function's time is that of its sites, and so is not listed again. */
function distinct(changes: Comparison_Change[]): Comparison_Change[] {
  const hasSites = new Set(
    changes.flatMap(({ kind, name }) => (kind === Kind.SITE ? name.split(" ", 1) : [])),
  );
  return changes.filter(({ kind, name }) => kind !== Kind.FUNCTION || !hasSites.has(name));
}

function Differences({ differences }: Comparison) {
  if (differences.length === 0) return null;
  return (
    <dl class="facts-list" id="differences">
      {differences.map(({ name, a, b }) => (
        <div key={name} class="fact">
          <dt>{name}</dt>
          <dd>
            {a || "(none)"} → {b || "(none)"}
          </dd>
        </div>
      ))}
    </dl>
  );
}

function Changes({ changes }: { changes: Comparison_Change[] }) {
  const scale = 2 * greatest(changes.map((change) => Math.abs(changeOf(change))));
  if (changes.length === 0) return <p class="note">There are none of this kind.</p>;
  return (
    <Table<Comparison_Change>
      id="changes"
      items={changes}
      keyOf={({ kind, name }) => `${kind} ${name}`}
      basis={location.hash}
      columns={[
        {
          key: "name",
          title: "What",
          kind: "name",
          sortBy: ({ name }) => name,
          cell: ({ name }) => <Name text={name} />,
        },
        { key: "kind", title: "Kind", kind: "text", cell: ({ kind }) => nameOf(Kind, kind) },
        figureColumn(
          "a",
          "A",
          "A mean rank's time. A region's leaves out the regions and MPI calls inside it.",
          ({ aNs }) => aNs,
          time,
        ),
        figureColumn("b", "B", "The same in B.", ({ bNs }) => bNs, time),
        figureColumn("change", "Change", "B less A.", changeOf, (value) =>
          signed(time(value), value),
        ),
        {
          key: "bar",
          title: "Faster or slower",
          kind: "bar",
          cell: (change) => {
            const part = fraction(changeOf(change), scale);
            return (
              <div class="spread centred">
                <i
                  class={`change ${part > 0 ? "mpi" : "compute"}`}
                  style={{ left: percent(0.5 + Math.min(part, 0)), width: percent(Math.abs(part)) }}
                />
              </div>
            );
          },
        },
        figureColumn("a-calls", "Calls in A", "On a mean rank.", ({ aCalls }) => aCalls, number),
        figureColumn("b-calls", "Calls in B", "On a mean rank.", ({ bCalls }) => bCalls, number),
      ]}
    />
  );
}

export function CompareScreen() {
  const [a, b] = [param("a"), param("b")];
  const list = useLive(listJobs, { filter: param("q") ?? "", most: 1 }, { everyMs: () => 5000 });
  const jobs = list.data?.jobs ?? [];
  const live = useLive(query.compareJobs, a && b ? { a, b } : undefined);
  const only = useLive(query.getJob, !a === !b ? undefined : { job: a ?? b }).data;
  const kind = choice("kind", ["all", "region", "function", "site"]);
  useEffect(() => {
    document.title = "Compare · ranktap";
  }, []);
  const tools = (
    <Switch
      label="Kind"
      name="kind"
      value={kind}
      options={[
        ["all", "All"],
        ["region", "Regions"],
        ["function", "Functions"],
        ["site", "Sites"],
      ]}
    />
  );
  return (
    <>
      <Trouble error={list.error} />
      <div class="title" aria-busy={list.busy}>
        <h1>Compare</h1>
        <div class="tools">
          <Search label="Search for jobs to choose from" />
          <a class="button" href={linkWith({ a: b, b: a })}>
            Swap A and B
          </a>
        </div>
      </div>
      <div class="grid">
        <Side name="a" jobs={jobs} job={live.data?.a?.job ?? (a ? only : undefined)} />
        <Side name="b" jobs={jobs} job={live.data?.b?.job ?? (b ? only : undefined)} />
      </div>
      {a && b ? (
        <Panel id="comparison" title="What changed" live={live} tools={tools}>
          {(comparison) => (
            <>
              <Differences {...comparison} />
              <p id="verdict">{comparison.verdict}</p>
              <Warnings warnings={comparison.warnings} />
              <dl class="tiles">
                <Tile label="A" value={time(comparison.a?.timeNs ?? 0)} detail={comparison.step} />
                <Tile label="B" value={time(comparison.b?.timeNs ?? 0)} detail={comparison.step} />
                {comparison.speedUp > 0 && (
                  <Tile
                    label="Speed-up"
                    tip="A's time over B's."
                    value={`${number(comparison.speedUp)}×`}
                  />
                )}
                {comparison.speedUp > 0 &&
                  comparison.a?.job?.ranks !== comparison.b?.job?.ranks &&
                  comparison.differences.every(({ name }) => name !== "threads per rank") && (
                    <Tile
                      label="Scaling efficiency"
                      tip="The speed-up, over B's ranks for each of A's."
                      value={share(comparison.efficiency)}
                    />
                  )}
                {comparison.account.map((part) => (
                  <Tile
                    key={part.name}
                    label={part.name}
                    tip="This part of a mean rank's account in B, less that in A. It is an estimate."
                    value={signed(time(changeOf(part)), changeOf(part))}
                    detail={`from ${time(part.aNs)}`}
                  />
                ))}
              </dl>
              <Changes
                changes={
                  kind === "all"
                    ? distinct(comparison.changes)
                    : comparison.changes.filter((change) => nameOf(Kind, change.kind) === kind)
                }
              />
            </>
          )}
        </Panel>
      ) : (
        <p class="note">Choose two jobs: A as it was, and B as it is.</p>
      )}
    </>
  );
}
