// Who sends to whom.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { query } from "../api";
import { greatest } from "../figures";
import { bytes, count, percent, plural } from "../format";
import type { Band, Matrix } from "../gen/ranktap/v1/query_pb";
import { useAnswer, useScope, useView } from "../job/view";
import { RangeField, Switch } from "../parts/controls";
import { Panel } from "../parts/panel";
import { recordedJob } from "../recorded";
import { choice, go, linkWith, rankRange } from "../route";
import { isDark, paint } from "../theme";
import { pointOf } from "../time/track";
import { rangeText } from "../words";

type Point = [x: number, y: number];

const ordered = (a: number, b: number): [number, number] => [Math.min(a, b), Math.max(a, b)];

function Picture({
  matrix,
  byNode,
  unit: asked,
}: {
  matrix: Matrix;
  byNode: boolean;
  unit: "bytes" | "messages";
}) {
  const { senders, receivers } = matrix;
  const unit = matrix.bytes.some(Boolean) ? asked : "messages";
  const canvas = useRef<HTMLCanvasElement>(null);
  const [pointer, setPointer] = useState<Point>();
  const [start, setStart] = useState<Point>();
  const values = matrix[unit].map(Number);
  const most = greatest(values);
  // At least a factor of ten, so that pairs that are nearly equal look it.
  const floor = values.reduce((a, b) => (b > 0 ? Math.min(a, b / 2) : a), most / 10);
  useLayoutEffect(() => {
    if (canvas.current === null) return;

    paint(canvas.current, [receivers.length, senders.length], "amount", (x, y) => {
      const value = values[y * receivers.length + x] ?? 0;
      return value === 0 ? -1 : Math.log(value / floor) / Math.log(most / floor);
    });
  }, [matrix, unit, isDark.value]);

  const [pointed, anchor] = [pointer, start].map(
    (at): Point | undefined =>
      at && [Math.floor(at[0] * receivers.length), Math.floor(at[1] * senders.length)],
  );
  const [columns, rows] = [0, 1].map(
    (axis) => pointed && ordered(pointed[axis] ?? 0, (anchor ?? pointed)[axis] ?? 0),
  );
  const zoom = () => {
    const span = (bands: Band[], [from, to]: [number, number]) =>
      `${bands[from]?.first}-${bands[to]?.last}`;
    if (anchor && columns && rows && !recordedJob)
      go(linkWith({ senders: span(senders, rows), receivers: span(receivers, columns) }));
    setStart(undefined);
  };
  const short = (band: Band | undefined, end: "first" | "last") =>
    byNode ? band?.node : band?.[end];
  const who = (band?: Band) => {
    if (band === undefined) return "";
    if (byNode)
      return band.first === band.last
        ? band.node
        : `${plural(band.last - band.first + 1, "node")} from ${band.node}`;
    return `${band.first === band.last ? "rank" : "ranks"} ${rangeText(band)}`;
  };
  const format = unit === "bytes" ? bytes : count;
  if (most === 0) return <p class="note">These sent each other no point-to-point message.</p>;
  const at = pointed ? pointed[1] * receivers.length + pointed[0] : values.indexOf(most);
  return (
    <div class="matrix">
      <div class="side senders">
        <span>{short(senders[0], "first")}</span>
        <span>from</span>
        <span>{short(senders.at(-1), "last")}</span>
      </div>
      <div
        class="cells"
        role="img"
        aria-label="What each sender sent to each receiver"
        onPointerDown={(event) => setStart(pointOf(event))}
        onPointerMove={(event) => setPointer(pointOf(event))}
        onPointerUp={zoom}
        onPointerLeave={() => {
          zoom();
          setPointer(undefined);
        }}
      >
        <canvas ref={canvas} />
        {columns && rows && (
          <i
            class="pointed"
            style={{
              left: percent(columns[0] / receivers.length),
              width: percent((columns[1] - columns[0] + 1) / receivers.length),
              top: percent(rows[0] / senders.length),
              height: percent((rows[1] - rows[0] + 1) / senders.length),
            }}
          />
        )}
      </div>
      <div class="about">
        <p class="muted">{pointed ? "Under the pointer" : "The heaviest"}</p>
        <p id="pair">
          From {who(senders[Math.floor(at / receivers.length)])} to{" "}
          {who(receivers[at % receivers.length])}: <strong>{bytes(matrix.bytes[at] ?? 0)}</strong>{" "}
          in {plural(Number(matrix.messages[at] ?? 0), "message")}
        </p>
        <p class="legend">
          <span>
            {format(Math.round(floor))} <i class="ramp amount" /> {format(most)}
          </span>
        </p>
        <p class="muted">
          {unit !== asked && "All these messages are empty, so their number is shown. "}
          The scale is logarithmic, and a blank is nothing sent. {!recordedJob && "Drag to zoom."}
        </p>
      </div>
      <div class="side receivers">
        <span>{short(receivers[0], "first")}</span>
        <span>to</span>
        <span>{short(receivers.at(-1), "last")}</span>
      </div>
    </div>
  );
}

export function MatrixPanel() {
  const { job } = useView();
  const by = choice("peers", ["ranks", "nodes"]);
  const unit = choice("unit", ["bytes", "messages"]);
  const byNode = by === "nodes";
  const all = byNode ? job.nodes : job.ranks;
  const [senders, receivers] = ["senders", "receivers"].map((name) => rankRange(name, all));
  const live = useAnswer(query.getMatrix, { byNode, senders, receivers });
  const tools = (senders || receivers || live.data?.senders[0]) && (
    <>
      {(senders || receivers) && (
        <a href={linkWith({ senders: undefined, receivers: undefined })}>Zoom out</a>
      )}
      {!recordedJob && <RangeField label="From" name="senders" count={all} />}
      {!recordedJob && <RangeField label="To" name="receivers" count={all} />}
      <Switch
        label="Peers by"
        name="peers"
        value={by}
        options={[
          ["ranks", "Ranks"],
          ["nodes", "Nodes"],
        ]}
        clears={["senders", "receivers"]}
      />
      <Switch
        label="Unit"
        name="unit"
        value={unit}
        options={[
          ["bytes", "Bytes"],
          ["messages", "Messages"],
        ]}
      />
    </>
  );
  return (
    <Panel
      id="matrix"
      title="Who sends to whom"
      tip="Point-to-point sends. Collectives and one-sided calls have no peers."
      scope={useScope()}
      live={live}
      tools={tools}
    >
      {(matrix) =>
        matrix.senders.length > 0 ? (
          <Picture matrix={matrix} byNode={byNode} unit={unit} />
        ) : (
          <p class="note">No point-to-point messages were sent.</p>
        )
      }
    </Panel>
  );
}
