// Stacks or samples: which are kept, which is shown, and taking another.

import { ConnectError } from "@connectrpc/connect";
import { useState } from "preact/hooks";
import { query } from "../api";
import { isGuest } from "../connection";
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
import { nameOf, ranksText } from "../words";
import { useView } from "./view";

const SAMPLE_SECONDS = 5;

/** The parameter that chooses one. */
const nameFor = (kind: Inspection_Kind): string => nameOf(Inspection_Kind, kind);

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
    { version: version + param(nameFor(kind)) },
  );
  const kept = (list.data?.inspections ?? []).filter((each) => each.kind === kind);
  const shown = kept.find(({ id }) => `${id}` === param(nameFor(kind))) ?? kept[0];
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

export function TakeButton({
  kind,
  params,
}: {
  kind: Inspection_Kind;
  params?: Record<string, string>;
}) {
  const { job } = useView();
  const [refusal, setRefusal] = useState("");
  if (!isRunning(job) || recordedJob || isGuest.value) return null;
  const isSample = kind === Inspection_Kind.SAMPLE;
  const durationNs = isSample ? BigInt(SAMPLE_SECONDS * 1e9) : 0n;
  const take = () =>
    query.inspectJob({ job: job.id, inspection: { kind, durationNs } }).then(
      ({ id }) => {
        setRefusal("");
        go(linkWith({ ...params, [nameFor(kind)]: id }));
      },
      (reason) => setRefusal(ConnectError.from(reason).rawMessage),
    );
  return (
    <>
      {refusal && <span role="alert">{refusal}</span>}
      <button type="button" class="button take" onClick={take}>
        {isSample ? `Sample for ${SAMPLE_SECONDS} s` : "Take stacks now"}
      </button>
    </>
  );
}

export function LookTools({ look: { kind, kept, shown } }: { look: Look }) {
  return (
    <>
      {shown && (
        <Select
          label={`Which ${nameFor(kind)}`}
          name={nameFor(kind)}
          value={`${shown.id}`}
          options={kept.map((each) => [`${each.id}`, titleOf(each)])}
        />
      )}
      <TakeButton kind={kind} />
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
  const wanted = param(nameFor(look.kind));
  if (shown && wanted && wanted !== `${shown.id}`)
    lines.push("What the link names is not kept, or not yet; this is another.");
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
