import { share, time } from "../format";
import { type Efficiency, type Finding, Finding_Kind } from "../gen/ranktap/v1/diagnosis_pb";
import type { Job } from "../gen/ranktap/v1/model_pb";

const stopsTheJob = ({ kind, endNs }: Finding): boolean =>
  kind <= Finding_Kind.CRASH && endNs === 0n;

function facts({ beginNs, endNs, costNs }: Finding): string {
  const span =
    endNs === 0n ? `since ${time(beginNs)}` : `from ${time(beginNs)}, ended at ${time(endNs)}`;
  return costNs > 0n ? `${span} · costs ${time(costNs)}` : span;
}

export function Findings({ findings }: { findings: Finding[] }) {
  if (findings.length === 0) return null;
  return (
    <section>
      <div class="heading">
        <h2>Findings</h2>
        <span class="muted">Open one for its evidence, and what to try</span>
      </div>
      <div id="findings">
        {findings.map((finding) => (
          <details
            key={finding.id}
            class={stopsTheJob(finding) ? "grave" : finding.endNs > 0n ? "muted" : ""}
          >
            <summary>
              <span class="kind">
                {(Finding_Kind[finding.kind] ?? "finding").toLowerCase().replace("_", " ")}
              </span>
              <span class="text">{finding.text}</span> <span class="muted">{facts(finding)}</span>
            </summary>
            <ul>
              {finding.evidence.map((line) => (
                <li key={line}>{line}</li>
              ))}
            </ul>
            <p>{finding.advice}</p>
          </details>
        ))}
      </div>
    </section>
  );
}

function balanceOf(efficiency: Efficiency, nodes: number): string {
  const parts = ` (${share(efficiency.balanceWithinNodes)} within nodes, ${share(efficiency.balanceBetweenNodes)} between)`;
  return share(efficiency.loadBalance) + (nodes > 1 ? parts : "");
}

export function Efficiencies({ job: { efficiency, nodes, measuredRanks } }: { job: Job }) {
  if (!efficiency || measuredRanks < 2) return null;
  return (
    <p class="muted" id="efficiency">
      Parallel efficiency {share(efficiency.parallel)}: load balance {balanceOf(efficiency, nodes)}{" "}
      × communication {share(efficiency.communication)}
    </p>
  );
}
