import { ConnectError } from "@connectrpc/connect";
import { type ReadonlySignal, useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";

export interface Live<T> {
  /** The last good answer, which outlasts a failure. */
  data?: T;
  error?: ConnectError;
}

const RETRY_MS = 2000;

/** Calls `load` again and again while the tab is visible. Both functions must keep their identity. */
export function useLive<T>(
  load: () => Promise<T>,
  millisecondsAfter: (data: T) => number,
): ReadonlySignal<Live<T>> {
  const live = useSignal<Live<T>>({});
  useEffect(() => {
    const leaving = new AbortController();
    let timer = 0;
    let busy = false;
    async function refresh() {
      if (busy || document.hidden || leaving.signal.aborted) return;
      clearTimeout(timer);
      busy = true;
      let pause = RETRY_MS;
      try {
        const data = await load();
        if (leaving.signal.aborted) return;
        live.value = { data };
        pause = millisecondsAfter(data);
      } catch (error) {
        live.value = { data: live.value.data, error: ConnectError.from(error) };
      }
      busy = false;
      timer = setTimeout(refresh, pause);
    }
    document.addEventListener("visibilitychange", refresh, { signal: leaving.signal });
    refresh();
    return () => leaving.abort();
  }, [load, millisecondsAfter, live]);
  return live;
}
