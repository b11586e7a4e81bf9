import { time } from "../format";
import { Kind } from "../gen/ranktap/v1/model_pb";
import { listRows, toneOfCall } from "../job/rows";
import { useAnswer, useScope, useView } from "../job/view";
import { isOnlyObserved } from "../parts/observed";
import { Panel } from "../parts/panel";
import { History } from "../regions/history";
import { param } from "../route";
import { CallersPanel } from "./callers";
import { Histogram } from "./histogram";
import { MatrixPanel } from "./matrix";
import { CommunicatorsTable, FunctionsTable, functionsIn, SitesTable } from "./tables";

function powerOfTwo(size: number): string {
  const unit = Math.floor(Math.log2(size || 1) / 10);
  return `${size / 1024 ** unit} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][unit]}`;
}

const HISTOGRAMS = [
  {
    kind: Kind.SIZES,
    id: "sizes",
    title: "Message sizes",
    format: powerOfTwo,
    tip: "Each message sent or received, and each collective or file call, by powers of two.",
  },
  {
    kind: Kind.DURATIONS,
    id: "durations",
    title: "Call durations",
    format: time,
    tip: "Each call that has returned, by powers of two.",
  },
];

function Counted() {
  const { range } = useView();
  const [scope, functionScope] = [useScope(), useScope(true)];
  const whole = useAnswer(listRows, {
    kinds: [Kind.REGION, Kind.FUNCTION, Kind.SITE, Kind.SIZES, Kind.DURATIONS, Kind.COMMUNICATOR],
  });
  const stretch = useAnswer(listRows, range && { kinds: [Kind.REGION, Kind.FUNCTION], range });
  const functions = range ? stretch : whole;
  const only = whole.data && functionsIn(whole.data).find(({ name }) => name === param("call"));
  const suffix = only ? ` of ${only.name}` : "";
  return (
    <>
      <Panel
        id="function-list"
        title="Functions"
        tip="Click one for its history, histograms and sites."
        scope={functionScope}
        live={functions}
      >
        {(profile) => <FunctionsTable profile={profile} basis={functions.basis} />}
      </Panel>
      {only && (
        <History rows={[only.id]} name={only.name} tone={toneOfCall(only.name)} selector="call" />
      )}
      <Panel
        id="site-list"
        title={`Call sites${suffix}`}
        tip="The lines of the program that call MPI."
        scope={scope}
        live={whole}
      >
        {(profile) => <SitesTable profile={profile} only={only} />}
      </Panel>
      <div class="grid">
        {HISTOGRAMS.map(({ kind, id, title, tip, format }) => (
          <Panel key={id} id={id} title={title + suffix} tip={tip} scope={scope} live={whole}>
            {({ rows }) => (
              <Histogram
                rows={rows.filter(
                  (row) => row.kind === kind && row.parent === (only?.id ?? row.parent),
                )}
                format={format}
              />
            )}
          </Panel>
        ))}
      </div>
      <MatrixPanel />
      <Panel
        id="communicator-list"
        title="Communicators"
        tip="Those of one name, or made by one call, are one row."
        scope={scope}
        live={whole}
      >
        {(profile) => <CommunicatorsTable profile={profile} />}
      </Panel>
    </>
  );
}

export function MpiTab() {
  const { job } = useView();
  return (
    <>
      {!isOnlyObserved(job) && <Counted />}
      <CallersPanel />
    </>
  );
}
