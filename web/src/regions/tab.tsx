import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { plural, time } from "../format";
import { type Job, Kind } from "../gen/ranktap/v1/model_pb";
import { Inspection_Kind } from "../gen/ranktap/v1/stacks_pb";
import { Caveats, LookTools, TakeButton, useLook } from "../job/inspection";
import { listRows } from "../job/rows";
import { useAnswer, useScope, useView } from "../job/view";
import type { Live } from "../live";
import { Switch } from "../parts/controls";
import { isOnlyObserved } from "../parts/observed";
import { Panel } from "../parts/panel";
import { hasHistory, recordedJob } from "../recorded";
import { choice, linkWith, param } from "../route";
import { History } from "./history";
import { Icicle } from "./icicle";
import { TreeTable } from "./table";
import {
  allNodes,
  hasRegions,
  historiesIn,
  type Node,
  type Tree,
  treeOfNames,
  treeOfRows,
  treeOfSample,
} from "./tree";

const sourceOf = () => choice("of", ["regions", "samples"]);
const shapeOf = () => choice("shape", ["tree", "flat"]);

function IcicleTools({ children }: { children: ComponentChildren }) {
  const { job } = useView();
  return (
    <>
      {param("top") && <a href={linkWith({ top: undefined })}>Zoom out</a>}
      {param("node") && param("node") !== param("top") && (
        <a href={linkWith({ top: param("node") })}>Zoom to selected</a>
      )}
      {children}
      {!isOnlyObserved(job) && (
        <Switch
          label="What is shown"
          name="of"
          value={sourceOf()}
          options={[
            ["regions", "Regions"],
            ["samples", "Samples"],
          ]}
          clears={["node", "top"]}
        />
      )}
    </>
  );
}

function TablePanel({
  live,
  scope,
  selects,
}: {
  live: Live<Tree>;
  scope?: string;
  selects: (node: Node) => boolean;
}) {
  const tools = (
    <Switch
      label="How it is listed"
      name="shape"
      value={shapeOf()}
      options={[
        ["tree", "Top down"],
        ["flat", "Flat"],
      ]}
      clears={["node"]}
    />
  );
  return (
    <Panel id="region-list" title="Time and its spread" scope={scope} live={live} tools={tools}>
      {(tree) =>
        tree.roots.length > 0 ? (
          <TreeTable
            id="regions"
            tree={tree}
            basis={`${live.basis} ${tree.isFlat}`}
            selects={selects}
          />
        ) : (
          <p class="note">There are none.</p>
        )
      }
    </Panel>
  );
}

function Regions() {
  const { job, range } = useView();
  const isFlat = shapeOf() === "flat";
  const [scope, flatScope] = [useScope(true), useScope()];
  const rows = useAnswer(listRows, { kinds: [Kind.REGION, Kind.PROFILER, Kind.FUNCTION], range });
  const names = useAnswer(listRows, isFlat ? { kinds: [Kind.REGION, Kind.NAME] } : undefined);
  const tree = { ...rows, data: rows.data && treeOfRows(rows.data) };

  const flat = { ...names, data: names.data && treeOfNames(names.data) };
  // A stretch may lack the node whose history it was dragged out on.
  const last = useRef<Node[]>([]);
  const nodes = allNodes([...(tree.data?.roots ?? []), ...(flat.data?.roots ?? [])]);
  const selected = [...nodes, ...last.current].find(({ key }) => key === param("node"));
  last.current = selected ? [selected] : [];
  const historyOf = historiesIn(rows.data?.rows ?? []);
  const kept = selected?.row && historyOf(selected.row);
  const tools = (
    <IcicleTools>
      <TakeButton kind={Inspection_Kind.SAMPLE} params={{ of: "samples" }} />
    </IcicleTools>
  );
  return (
    <>
      <Panel
        id="region-picture"
        title="Regions"
        tip="Each box is as wide as its time on a mean rank. Click one for its history, and twice to zoom."
        scope={scope}
        live={tree}
        tools={tools}
      >
        {(data) => (
          <>
            <Icicle tree={data} />
            {range && (
              <p class="caveat">The MPI calls inside a region are known only for the whole run.</p>
            )}
            {rows.data?.agesDiffer && (
              <p class="caveat" id="ages-differ">
                The ranks' totals were read at different times, so no spread over ranks is shown.
              </p>
            )}
            {rows.data && !range && !rows.busy && !hasRegions(rows.data) && (
              <p class="caveat" id="no-regions">
                This program has no regions. <a href={linkWith({ of: "samples" })}>Samples</a> show
                its functions with no change to it, and <code>{regionSyntaxOf(job)}</code> adds a
                region.
              </p>
            )}
          </>
        )}
      </Panel>
      {selected && kept && (
        <History
          rows={kept.rows}
          name={selected.name + kept.extent}
          tone={selected.tone}
          selector="node"
        />
      )}
      <TablePanel
        live={isFlat ? flat : tree}
        scope={isFlat ? flatScope : scope}
        selects={({ row }) =>
          !recordedJob || (row !== undefined && historyOf(row).rows.every(hasHistory))
        }
      />
    </>
  );
}

function Samples() {
  const look = useLook(Inspection_Kind.SAMPLE);
  const scope = useScope() && "not of this stretch";
  const sample = look.tree.data;
  const tools = (
    <IcicleTools>
      <LookTools look={look} />
    </IcicleTools>
  );
  return (
    <>
      <Panel
        id="region-picture"
        title="Sampled stacks"
        tip="Where CPU time goes, from stacks taken at intervals. A thread that sleeps gives none."
        scope={scope}
        live={look.tree}
        tools={tools}
      >
        {() => (
          <>
            {sample?.count ? (
              <>
                <Icicle tree={treeOfSample(sample, false)} />
                <p class="caveat" id="estimate">
                  Estimates, from {plural(Number(sample.count), "sample")} of{" "}
                  {plural(sample.ranks, "rank")} over {time(sample.elapsedNs)}.
                </p>
              </>
            ) : (
              !look.shown && (
                <p class="note">
                  No samples. One can be taken while a job runs, and{" "}
                  <code>ranktap run --sample</code> takes them throughout.
                </p>
              )
            )}
            <Caveats look={look} />
          </>
        )}
      </Panel>
      {sample && sample.count > 0n && (
        <TablePanel
          live={{ ...look.tree, data: treeOfSample(sample, shapeOf() === "flat") }}
          selects={() => shapeOf() !== "flat"}
          scope={scope}
        />
      )}
    </>
  );
}

const regionSyntaxOf = ({ program }: Job): string =>
  /^\S*python|\.py\b/.test(program) ? 'with ranktap.region("name")' : 'RANKTAP_SCOPE("name")';

export function RegionsTab() {
  return isOnlyObserved(useView().job) || sourceOf() === "samples" ? <Samples /> : <Regions />;
}
