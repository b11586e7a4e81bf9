// One tooltip, for whatever has a `data-tip` and is under the pointer or in focus.

import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { clamp } from "../figures";

const WIDTH = 340;

export function Tooltip() {
  const [shown, setShown] = useState<{ text: string; box: DOMRect; x: number }>();
  useEffect(() => {
    const show = (event: Event) => {
      const owner = (event.target as Element).closest<HTMLElement>("[data-tip]");
      const [text, box] = [owner?.dataset.tip, owner?.getBoundingClientRect()];
      const x = event instanceof PointerEvent ? event.clientX - 16 : (box?.left ?? 0);
      setShown(text && box ? { text: text.slice(0, 600), box, x } : undefined);
    };
    for (const type of ["pointerover", "focusin"]) addEventListener(type, show);
    for (const type of ["scroll", "keydown", "hashchange"]) {
      addEventListener(type, () => setShown(undefined));
    }
  }, []);
  if (shown === undefined) return null;
  const { text, box, x } = shown;
  const left = clamp(x, 8, innerWidth - WIDTH - 24);
  const side =
    box.bottom + 140 < innerHeight
      ? { top: `${box.bottom + 6}px` }
      : { bottom: `${innerHeight - box.top + 6}px` };
  return (
    <div role="tooltip" style={{ left: `${left}px`, maxWidth: `${WIDTH}px`, ...side }}>
      {text}
    </div>
  );
}

/** A word that explains itself. */
export function Term({ tip, children }: { tip?: string; children: ComponentChildren }) {
  if (tip === undefined) return <span>{children}</span>;
  return (
    <button type="button" class="term" data-tip={tip} aria-description={tip}>
      {children}
    </button>
  );
}
