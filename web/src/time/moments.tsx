// The lanes in which the program's marks and epochs are drawn.

import { clock } from "../format";
import type { Span } from "../job/axis";
import { useView } from "../job/view";
import { styleOf } from "./track";

/** Lines up under a chart. An epoch is a button that zooms to it. */
export function MomentLanes() {
  const { moments, window, choose } = useView();
  const lanes = [0, 1, 2].map((lane) => moments.filter((moment) => moment.lane === lane));
  return lanes.map(
    (lane, number) =>
      lane.length > 0 && (
        <div key={lane[0]?.lane} class="lane">
          <span class="muted">{["Marks", "Epochs"][number]}</span>
          <div>
            {lane.map(({ key, text, span }, i) => {
              const end = number === 0 ? (lane[i + 1]?.span[0] ?? window[1]) : span[1];
              const shown: Span = [Math.max(span[0], window[0]), Math.min(end, window[1])];
              return (
                <button
                  key={key}
                  type="button"
                  class={number === 0 ? "flag" : "epoch"}
                  style={styleOf(window, shown)}
                  data-tip={`${text}, at ${clock(span[0])}`}
                  onClick={() => choose([span[0], end])}
                >
                  {text}
                </button>
              );
            })}
          </div>
        </div>
      ),
  );
}
