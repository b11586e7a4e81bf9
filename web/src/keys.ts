import { useEffect, useRef } from "preact/hooks";

/** Acts on single keys, unless they are being typed into a field or belong to the browser. */
export function useKeys(actions: Record<string, () => void>) {
  const latest = useRef(actions);
  latest.current = actions;
  useEffect(() => {
    const listen = (event: KeyboardEvent) => {
      const action = latest.current[event.key];
      const isTyped = (event.target as Element).matches("input:not([type=checkbox]), select");
      if (!action || isTyped || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  }, []);
}
