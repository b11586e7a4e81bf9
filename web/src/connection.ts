// Watches over the calls to the collector. A connection may hang without ever failing, so while
// calls wait and nothing comes, a cheap call tells a busy collector from one that is gone.

import { Code, ConnectError, type Interceptor } from "@connectrpc/connect";
import { signal } from "@preact/signals";
import { route } from "./route";

const QUIET_MS = 600;
const FIRST_PROBE_MS = 1200;
const LATER_PROBE_MS = 2500;
/** A browser opens six connections to a host, and the probe needs one. */
const MOST_AT_ONCE = 5;

/** Whether the collector has stopped answering. */
export const isSilent = signal(false);

/** Whether this job is seen by a shared link, which can only read it. */
export const isGuest = signal(false);

const open = new Set<AbortController>();
const queue: (() => void)[] = [];
let timer = 0;

function heard() {
  isSilent.value = false;
  listen();
}

function listen() {
  clearTimeout(timer);
  if (open.size > 0 || isSilent.value) timer = setTimeout(probe, QUIET_MS);
}

async function probe() {
  if (document.hidden) return listen();
  const ours = timer;
  const patience = AbortSignal.timeout(isSilent.value ? LATER_PROBE_MS : FIRST_PROBE_MS);
  const answers = await fetch("app.css", { method: "HEAD", signal: patience }).then(
    ({ ok }) => ok,
    () => false,
  );
  if (timer !== ours) return;
  // Their connections may never come back, and a new one works.
  if (answers && isSilent.value) for (const call of open) call.abort();
  isSilent.value = !answers;
  listen();
}

export const watched: Interceptor = (next) => async (request) => {
  while (open.size >= MOST_AT_ONCE) await new Promise<void>((wake) => queue.push(wake));
  const call = new AbortController();
  open.add(call);
  if (open.size === 1 && !isSilent.value) listen();
  // The browser may hold a link for this job.
  const [section, job = ""] = route.peek().steps;
  if (section === "jobs" && /^[0-9a-f]{12}$/.test(job)) request.header.set("ranktap-job", job);
  try {
    const response = await next({
      ...request,
      signal: AbortSignal.any([request.signal, call.signal]),
    });
    isGuest.value = response.header.has("ranktap-guest");
    heard();
    return response;
  } catch (reason) {
    const error = ConnectError.from(reason);
    if (error.code === Code.Unauthenticated) isGuest.value = error.metadata.has("ranktap-guest");
    throw error;
  } finally {
    open.delete(call);
    if (open.size === 0 && !isSilent.value) listen();
    queue.shift()?.();
  }
};
