import { seconds } from "../figures";
import { clock, time } from "../format";
import { type Finding, Finding_Kind } from "../gen/ranktap/v1/diagnosis_pb";
import { spanParams } from "../job/axis";
import { useView } from "../job/view";
import { isRunning } from "../parts/job";
import { linkInJob, linkToRank } from "../route";
import { VITALS } from "../vitals";
import { nameOf } from "../words";

function factsOf({ beginNs, endNs, costNs }: Finding): string {
  const [begin, end] = [beginNs, endNs].map((at) => clock(Math.round(seconds(at))));
  const span = endNs === 0n ? `since ${begin}` : `${begin} to ${end}`;
  return costNs > 0n ? `${span} · costs ${time(costNs)}` : span;
}

/** Where a finding's evidence is, as a text and a link. */
function evidenceOf(
  { id, kind, ranks, inspection, beginNs, endNs, stopsJob }: Finding,
  runs: boolean,
): [string, string | undefined] {
  const whole = spanParams();
  const [begin, end] = [seconds(beginNs), seconds(endNs)];
  const around = endNs > 0n ? spanParams([Math.max(2 * begin - end, 0), end]) : whole;
  const look = inspection || undefined;
  const ranksBy = (vital: string) =>
    linkInJob(["ranks"], { ...around, vital, "ranks-by": `-${vital}` });
  switch (kind) {
    case Finding_Kind.STALL:
    case Finding_Kind.DEADLOCK:
    case Finding_Kind.MISMATCH:
      return [
        stopsJob && runs ? "Who waits for whom" : "Who waited for whom",
        linkInJob(["now"], { stacks: look, finding: stopsJob ? undefined : id }),
      ];
    case Finding_Kind.CRASH:
      return ["Where the ranks were", linkInJob(["now"])];
    case Finding_Kind.STRAGGLER:
      return ranks.length === 1
        ? [`Rank ${ranks[0]}`, linkToRank(ranks[0] ?? 0, { ...around, sample: look })]
        : ["The slow ranks", linkInJob(["ranks"], { ...around, "ranks-by": VITALS.mpi.metric })];
    case Finding_Kind.IMBALANCE:
      return ["Spread by region", linkInJob(["regions"], { ...whole, "regions-by": "-spread" })];
    case Finding_Kind.SLOWDOWN:
      return ["The pace over time", linkInJob([], { ...whole, show: "pulse" })];
    case Finding_Kind.MEMORY:
      return ["Memory by rank", ranksBy(VITALS.memory.metric)];
    case Finding_Kind.BINDING:
      return ["Waiting for a core", ranksBy(VITALS.queue.metric)];
    case Finding_Kind.FILE_IO:
      return ["Files by rank", ranksBy(VITALS.files.metric)];
    case Finding_Kind.IDLE_THREADS:
      return [`Threads of rank ${ranks[0]}`, linkToRank(ranks[0] ?? 0, whole)];
    case Finding_Kind.IDLE_GPU:
      return ["GPU use by rank", ranksBy(VITALS.gpuBusy.metric)];
    case Finding_Kind.SLOW_GPU:
      return ["Waiting for GPUs", ranksBy(VITALS.gpuWait.metric)];
    case Finding_Kind.SMALL_MESSAGES:
      return ["Calls and sizes", linkInJob(["mpi"], { ...whole, "sites-by": "-calls" })];
    default:
      return ["Ranks over time", linkInJob(["ranks"], around)];
  }
}

export function Findings({ findings }: { findings: Finding[] }) {
  const { job } = useView();
  if (findings.length === 0) return null;
  return (
    <ul id="findings" aria-label="Findings">
      {findings.map((finding) => {
        const [text, href] = evidenceOf(finding, isRunning(job));
        return (
          <li
            key={finding.id}
            class={finding.stopsJob ? "grave" : finding.endNs > 0n ? "ended" : ""}
          >
            <details>
              <summary>
                <span class="pill kind">{nameOf(Finding_Kind, finding.kind)}</span>
                <span class="text">{finding.text}</span>{" "}
                <span class="muted facts">{factsOf(finding)}</span>
              </summary>
              <ul>
                {finding.evidence.map((line) => (
                  <li key={line}>{line}</li>
                ))}
              </ul>
              <p>
                <strong>Try:</strong> {finding.advice}
              </p>
            </details>
            {href &&
              (href.includes("show=") || href.split("?")[0] !== location.hash.split("?")[0]) && (
                <a class="evidence" href={href}>
                  {text} →
                </a>
              )}
          </li>
        );
      })}
    </ul>
  );
}
