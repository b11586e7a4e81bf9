// A group of ranks, in words.

import { time } from "../format";
import { Standing_Activity } from "../gen/ranktap/v1/diagnosis_pb";
import { Rank_State } from "../gen/ranktap/v1/model_pb";
import type { Scene_Group } from "../gen/ranktap/v1/scene_pb";
import { toneOfCall } from "../job/rows";
import { Name } from "../parts/table";
import { linkToRank } from "../route";
import { ranksText } from "../words";

const DOING: Record<number, string> = {
  [Standing_Activity.SPINNING]: "computing",
  [Standing_Activity.SLEEPING]: "sleeping",
  [Standing_Activity.STOPPED]: "stopped",
  [Standing_Activity.BLOCKED]: "waiting",
  [Standing_Activity.POLLING]: "polling",
  [Standing_Activity.FINALIZING]: "finalizing",
};

export function doingOf(group: Scene_Group): string {
  if (group.state === Rank_State.FINISHED) return "finished";
  if (group.state === Rank_State.DIED) return group.ending;
  if (group.state === Rank_State.ENDED) return "ended";
  if (group.state === Rank_State.DETACHED) return "detached";
  if (group.isUnread) return "not known";
  if (group.isSilent) return "not heard";
  const doing = DOING[group.activity];
  if (doing === undefined) return group.function ? "in MPI" : "outside MPI";
  return `${doing} for ${time(group.idleNs)}`;
}

export function placeOf(group: Scene_Group): string {
  const { function: call, site, region, state, isSilent, isUnread } = group;
  const parts = [call, site && `at ${site}`, region && (call ? `in ${region}` : region)];
  return (
    parts.filter(Boolean).join(" ") ||
    (state === Rank_State.FINISHED || isSilent || isUnread ? "" : "outside MPI")
  );
}

export function toneOf(group: Scene_Group): string {
  if (group.isBlamed) return "bad";
  if (group.state !== Rank_State.RUNNING || group.isSilent || group.isUnread) return "limit";
  return group.function ? toneOfCall(group.function) : "compute";
}

export function Who({ group: { ranks, rankCount } }: { group: Scene_Group }) {
  const href = rankCount === 1 ? linkToRank(ranks[0]?.first ?? 0) : undefined;
  return <Name text={ranksText(ranks, rankCount)} href={href} />;
}
