import { query } from "../api";
import { fraction } from "../figures";
import { plural, share } from "../format";
import { Finding_Kind } from "../gen/ranktap/v1/diagnosis_pb";
import type { Scene, Scene_Group } from "../gen/ranktap/v1/scene_pb";
import { useAnswer, useView } from "../job/view";
import { Bar, isRunning } from "../parts/job";
import { reportedRanks } from "../parts/observed";
import { Panel } from "../parts/panel";
import { Name, Table } from "../parts/table";
import { param } from "../route";
import { ranksText } from "../words";
import { doingOf, placeOf, toneOf, Who } from "./groups";
import { StacksPanel } from "./stacks";
import { Waits } from "./waits";

function Groups({ scene: { groups, omittedRanks } }: { scene: Scene }) {
  const { job } = useView();
  if (groups.length === 0) return <p class="note">No rank has reported.</p>;
  const partOf = ({ rankCount }: Scene_Group) => fraction(rankCount, reportedRanks(job));
  const waitsOf = ({ waitsFor }: Scene_Group) =>
    waitsFor
      .flatMap((index) => groups[index] ?? [])
      .map(({ ranks, rankCount }) => ranksText(ranks, rankCount));
  return (
    <>
      <Table<Scene_Group>
        id="groups"
        items={groups}
        keyOf={({ ranks }) => `${ranks[0]?.first}`}
        classOf={({ isBlamed }) => (isBlamed ? "blamed" : "")}
        columns={[
          { key: "ranks", title: "Ranks", kind: "text", cell: (group) => <Who group={group} /> },
          {
            key: "share",
            title: "Of all",
            kind: "bar",
            cell: (group) => (
              <Bar
                parts={[{ tone: toneOf(group), value: partOf(group) }]}
                label={share(partOf(group))}
              />
            ),
          },
          {
            key: "doing",
            title: "Doing",
            tip: "A time is given once they have stopped advancing.",
            kind: "text",
            cell: (group) => <Name text={doingOf(group)} />,
          },
          {
            key: "place",
            title: "Where",
            kind: "name",
            cell: (group) => <Name text={placeOf(group)} />,
          },
          groups.some(({ waitsFor }) => waitsFor.length > 0) && {
            key: "waits",
            title: "Waits for",
            kind: "text",
            cell: (group) => <Name text={waitsOf(group).join(", ")} />,
          },
        ]}
      />
      {omittedRanks > 0 && (
        <p class="caveat">{plural(omittedRanks, "rank")} in smaller groups left out.</p>
      )}
    </>
  );
}

const HANGS = [Finding_Kind.STALL, Finding_Kind.DEADLOCK, Finding_Kind.MISMATCH];

/** The one that the link names, or else the one that holds, or held to the job's end. */
function WaitsPanel() {
  const { job, findings } = useView();
  const hangs = findings.filter(({ kind }) => HANGS.includes(kind));
  const hang =
    hangs.find(({ id }) => `${id}` === param("finding")) ??
    hangs.find(({ stopsJob, endNs }) => stopsJob || endNs === 0n);
  const live = useAnswer(query.getScene, hang && { finding: hang.id });
  if (!hang || !live.data?.groups.some(({ waitsFor }) => waitsFor.length > 0)) return null;
  return (
    <Panel
      id="wait-picture"
      title={isRunning(job) && hang.stopsJob ? "Who waits for whom" : "Who waited for whom"}
      tip="An arrow runs from ranks that wait to those that they probably wait for. Red is to blame."
      live={live}
    >
      {({ groups }) => <Waits groups={groups} />}
    </Panel>
  );
}

export function NowTab() {
  const { job } = useView();
  const live = useAnswer(query.getScene, {});
  return (
    <>
      <WaitsPanel />
      <Panel
        id="scene"
        title={isRunning(job) ? "Where the ranks are" : "Where the ranks were last"}
        tip="One look at each rank's main thread, at the end of its node's latest period."
        live={live}
      >
        {(scene) => <Groups scene={scene} />}
      </Panel>
      <StacksPanel />
    </>
  );
}
