// Stacks or samples: which are kept, which is shown, and taking another.

import { ConnectError } from "@connectrpc/connect";
import { useState } from "preact/hooks";
import { query } from "../api";
import { seconds } from "../figures";
import { clock, count, plural } from "../format";
import {
  type CallTree,
  type Inspection,
  Inspection_Cause,
  Inspection_Kind,
} from "../gen/ranktap/v1/stacks_pb";
import { type Live, useLive } from "../live";
import { Select } from "../parts/controls";
import { isRunning, versionOf } from "../parts/job";
import { recordedJob } from "../recorded";
import { go, linkWith, param } from "../route";
import { ranksText } from "../words";
import { useView } from "./view";

const SAMPLE_SECONDS = 5;

export interface Look {
  kind: Inspection_Kind;
  kept: Inspection[];
  shown?: Inspection;
  /** Null where none is kept. */
  tree: Live<CallTree | null>;
}

/** The one that the link names, or else the first that is kept. It follows even a held view. */
export function useLook(kind: Inspection_Kind, rank?: number): Look {
  const { job } = useView();
  const version = versionOf(job);
  const list = useLive(
    query.listInspections,
    { job: job.id },
    { version: version + param("look") },
  );
  const kept = (list.data?.inspections ?? []).filter((each) => each.kind === kind);
  const shown = kept.find(({ id }) => `${id}` === param("look")) ?? kept[0];
  const ranks = rank === undefined ? [] : [{ first: rank, last: rank }];
  const tree = useLive(query.getCallTree, shown && { job: job.id, inspection: shown.id, ranks }, {
    version: shown?.cause === Inspection_Cause.REQUEST ? `${shown.answeredRanks}` : version,
  });
  return { kind, kept, shown, tree: shown ? tree : { ...list, data: list.data && null } };
}

function titleOf({ cause, beginNs }: Inspection): string {
  if (cause === Inspection_Cause.WHOLE_RUN) return "The whole run";
  return `At ${clock(Math.round(seconds(beginNs)))}${cause === Inspection_Cause.FINDING ? ", for a finding" : ""}`;
}

export const isPending = ({ shown }: Look): boolean =>
  shown !== undefined && shown.answeredRanks < shown.askedRanks;

export function LookTools({ look, params }: { look: Look; params?: Record<string, string> }) {
  const { job } = useView();
  const [refusal, setRefusal] = useState("");
  const isSample = look.kind === Inspection_Kind.SAMPLE;
  const durationNs = isSample ? BigInt(SAMPLE_SECONDS * 1e9) : 0n;
  const take = () =>
    query.inspectJob({ job: job.id, inspection: { kind: look.kind, durationNs } }).then(
      ({ id }) => {
        setRefusal("");
        go(linkWith({ ...params, look: id }));
      },
      (reason) => setRefusal(ConnectError.from(reason).rawMessage),
    );
  return (
    <>
      {refusal && <span role="alert">{refusal}</span>}
      {look.shown && !params && (
        <Select
          label={isSample ? "Which sample" : "Which stacks"}
          name="look"
          value={`${look.shown.id}`}
          options={look.kept.map((each) => [`${each.id}`, titleOf(each)])}
        />
      )}
      {isRunning(job) && !recordedJob && (
        <button type="button" class="button take" onClick={take}>
          {isSample ? `Sample for ${SAMPLE_SECONDS} s` : "Take stacks now"}
        </button>
      )}
    </>
  );
}

/** What the answer lacks. */
export function Caveats({ look }: { look: Look }) {
  const { job } = useView();
  const { shown, tree } = look;
  const lines = (tree.data?.caveats ?? []).map(({ text, ranks }) => {
    const ranges = ranks.map((rank) => ({ first: rank, last: rank }));
    return ranks.length > 0 ? `${ranksText(ranges, ranks.length)}: ${text}` : text;
  });
  if (tree.data?.omittedNodes) lines.push(`${plural(tree.data.omittedNodes, "frame")} left out.`);
  if (shown && isPending(look)) {
    const answered = `${count(shown.answeredRanks)} of ${plural(shown.askedRanks, "rank")}`;
    lines.push(
      isRunning(job) ? `Being taken: ${answered} have answered.` : `Only ${answered} answered.`,
    );
  }
  return lines.map((line) => (
    <p key={line} class="caveat">
      {line}
    </p>
  ));
}
