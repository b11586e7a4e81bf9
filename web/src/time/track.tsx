// What lies over every chart of time: gaps, marks, the cursor, and dragging out a stretch.

import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { clamp } from "../figures";
import { clock, percent } from "../format";
import { cursor, dragged, placeIn, type Span } from "../job/axis";
import { useView } from "../job/view";

/** Where in its element a pointer is, from 0 to 1 each way. */
export function pointOf(event: PointerEvent): [number, number] {
  const box = (event.currentTarget as Element).getBoundingClientRect();
  return [
    clamp((event.clientX - box.left) / box.width, 0, 0.9999),
    clamp((event.clientY - box.top) / box.height, 0, 0.9999),
  ];
}

export const styleOf = (window: Span, [begin, end]: Span) => ({
  left: percent(placeIn(window, begin)),
  width: percent((end - begin) / (window[1] - window[0])),
});

function Cursor({ window }: { window: Span }) {
  const [at, span] = [cursor.value, dragged.value];
  if (span) return <i class="dragged" style={styleOf(window, span)} />;
  return at === undefined ? null : <i class="cursor" style={styleOf(window, [at, at])} />;
}

interface Props {
  label: string;
  /** The view's own, unless given. */
  window?: Span;
  gaps?: Span[];
  /** Told how far down the pointer is, from 0 to 1. */
  onPoint?: (down?: number) => void;
  onPick?: () => void;
  /** Told of the up and down arrows, as -1 and 1. */
  onStep?: (by: number) => void;
  children?: ComponentChildren;
}

export function Track({ label, gaps = [], onPoint, onPick, onStep, children, ...props }: Props) {
  const view = useView();
  const window = props.window ?? view.window;
  const width = window[1] - window[0];
  const anchor = useRef<{ at: number; x: number } | undefined>(undefined);
  const momentOf = (event: PointerEvent) => window[0] + pointOf(event)[0] * width;

  const press = (event: PointerEvent) => {
    if (event.button !== 0) return;
    (event.currentTarget as Element).setPointerCapture(event.pointerId);
    anchor.current = { at: momentOf(event), x: event.clientX };
    move(event); // A finger does not hover first.
  };
  const move = (event: PointerEvent) => {
    const [at, from] = [momentOf(event), anchor.current];
    cursor.value = at;
    onPoint?.(pointOf(event)[1]);
    if (from && Math.abs(event.clientX - from.x) > 4) {
      dragged.value = [Math.min(at, from.at), Math.max(at, from.at)];
    }
  };
  const release = () => {
    if (dragged.value) view.choose(dragged.value);
    else if (anchor.current) onPick?.();
    anchor.current = dragged.value = undefined;
  };
  const leave = () => {
    anchor.current = dragged.value = cursor.value = undefined;
    onPoint?.(undefined);
  };
  useEffect(() => leave, []);
  const step = (event: KeyboardEvent) => {
    if (event.key === "Enter") onPick?.();
    const down = onStep && { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const by = down ? 0 : { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by === undefined) return;
    event.preventDefault();
    if (down) onStep(down);
    const at = (cursor.value ?? window[0] + width / 2) + (by * width) / 100;
    cursor.value = clamp(at, window[0], window[1] - width / 1000);
    const slider = event.currentTarget as Element;
    slider.ariaValueNow = `${cursor.value}`;
    slider.ariaValueText = clock(Math.round(cursor.value));
  };

  return (
    <div
      class="track"
      role="slider"
      tabIndex={0}
      aria-label={label}
      aria-valuemin={window[0]}
      aria-valuemax={window[1]}
      aria-valuenow={window[0]}
      onPointerDown={press}
      onPointerMove={move}
      onPointerUp={release}
      onPointerLeave={leave}
      onPointerCancel={leave}
      onBlur={() => anchor.current ?? leave()}
      onKeyDown={step}
    >
      {gaps.map((gap) => (
        <i key={gap[0]} class="gap" style={styleOf(window, gap)} />
      ))}
      {children}
      {view.moments.length <= 40 &&
        view.moments.map(({ key, span: [at] }) => (
          <i key={key} class="mark" style={styleOf(window, [at, at])} />
        ))}
      <Cursor window={window} />
    </div>
  );
}
