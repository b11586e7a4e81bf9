// A scaling study of some runs: those that the link names, or that meet its filter.

import { useEffect } from "preact/hooks";
import { query } from "../api";
import { count, number, share, time } from "../format";
import type { Scaling, Scaling_Part, Scaling_Size } from "../gen/ranktap/v1/comparison_pb";
import { useLive } from "../live";
import { Search, Switch } from "../parts/controls";
import { Panel, Trouble, Warnings } from "../parts/panel";
import { type Column, figureColumn, Name, Table } from "../parts/table";
import { choice, link, param } from "../route";
import { save } from "../save";
import { SpeedUpPlot } from "./plot";

/** As `ranktap scaling --csv` writes it. */
function saveCsv({ sizes }: Scaling) {
  const rows = sizes.map((it) => [
    it.ranks,
    it.timeNs / 1e9,
    it.speedUp,
    it.efficiency,
    it.nodes,
    it.runs,
    it.job,
  ]);
  const text = ["ranks,seconds,speedup,efficiency,nodes,runs,job", ...rows, ""].join("\n");
  save(new Blob([text], { type: "text/csv" }), "scaling.csv");
}

const SIZE_COLUMNS: Column<Scaling_Size>[] = [
  { key: "ranks", title: "Ranks", cell: ({ ranks }) => count(ranks) },
  { key: "nodes", title: "Nodes", cell: ({ nodes }) => count(nodes) },
  { key: "time", title: "Time", cell: ({ timeNs }) => time(timeNs) },
  {
    key: "speed-up",
    title: "Speed-up",
    tip: "Against the smallest. In weak scaling, it counts the greater work.",
    cell: ({ speedUp }) => number(speedUp),
  },
  {
    key: "efficiency",
    title: "Efficiency",
    tip: "The speed-up, over the growth in ranks.",
    cell: ({ efficiency }) => share(efficiency),
  },
  {
    key: "runs",
    title: "Runs",
    tip: "Of several, the one with the median time stands for them.",
    cell: ({ runs }) => count(runs),
  },
  {
    key: "job",
    title: "Job",
    cell: ({ job }) => <a href={link(["jobs", job])}>{job.slice(0, 6)}</a>,
  },
];

function Parts({
  id,
  title,
  parts,
  sizes,
}: {
  id: string;
  title: string;
  parts: Scaling_Part[];
  sizes: Scaling_Size[];
}) {
  if (parts.length === 0) return null;
  const tip = "A mean rank's time. A region's leaves out the regions and MPI calls inside it.";
  return (
    <Table<Scaling_Part>
      id={id}
      items={parts}
      keyOf={({ kind, name }) => `${kind} ${name}`}
      usualSort="-excess"
      columns={[
        { key: "name", title, kind: "name", cell: ({ name }) => <Name text={name} /> },
        ...sizes.map(({ ranks }, i) =>
          figureColumn<Scaling_Part>(
            `on-${ranks}`,
            `On ${count(ranks)}`,
            tip,
            ({ timeNs }) => timeNs[i] ?? 0,
            time,
          ),
        ),
        figureColumn(
          "excess",
          "Over the ideal",
          "At the largest size: what it takes beyond what it would if it scaled ideally.",
          ({ excessNs }) => excessNs,
          time,
        ),
      ]}
    />
  );
}

export function ScalingScreen() {
  const jobs = param("jobs")?.split(",") ?? [];
  const filter = param("q")?.trim() ?? "";
  const way = choice("way", ["strong", "weak"]);
  const isAsked = jobs.length > 0 || filter !== "";
  const live = useLive(
    query.getScaling,
    isAsked ? { jobs, filter, isWeak: way === "weak" } : undefined,
  );
  const { data } = live;
  useEffect(() => {
    document.title = "Scaling · ranktap";
  }, []);
  const tools = data && (
    <button type="button" class="button" onClick={() => saveCsv(data)}>
      Save as CSV
    </button>
  );
  return (
    <>
      <Trouble />
      <div class="title">
        <h1>Scaling</h1>
        <div class="tools">
          <Search label="Search for the runs" />
          <Switch
            label="Kind of scaling"
            name="way"
            value={way}
            options={[
              ["strong", "Strong"],
              ["weak", "Weak"],
            ]}
          />
        </div>
      </div>
      {isAsked ? (
        <Panel
          id="scaling"
          title={way === "weak" ? "Work that grows with the ranks" : "The same work on more ranks"}
          live={live}
          tools={tools}
        >
          {({ verdict, warnings, sizes, account, parts }) => (
            <>
              <p id="verdict">{verdict}</p>
              <Warnings warnings={warnings} />
              <div class="grid">
                <SpeedUpPlot sizes={sizes} />
                <Table id="sizes" items={sizes} keyOf={({ job }) => job} columns={SIZE_COLUMNS} />
              </div>
              <Parts
                id="account"
                title="Part of the account (estimated)"
                parts={account}
                sizes={sizes}
              />
              <Parts id="parts" title="Region or function" parts={parts} sizes={sizes} />
            </>
          )}
        </Panel>
      ) : (
        <section class="empty">
          <p>
            Search for runs of one program on different numbers of ranks, or pick them in the{" "}
            <a href={link([])}>list of jobs</a>.
          </p>
        </section>
      )}
    </>
  );
}
