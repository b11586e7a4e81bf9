// All that a view shows is in the URL's fragment, so that every view has a link.

import { signal } from "@preact/signals";
import { hasRankPage, recordedJob } from "./recorded";

type Changes = Record<string, string | number | bigint | undefined>;

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function read() {
  const [path = "", search] = location.hash.slice(1).split(/\?(.*)/s);
  const steps = path.split("/").filter(Boolean).map(decoded);
  return {
    steps: recordedJob ? ["jobs", recordedJob, ...steps.slice(2)] : steps,
    params: Object.fromEntries(new URLSearchParams(search)),
  };
}

export const route = signal(read());

export const param = (name: string): string | undefined => route.value.params[name];

/** One of `options`, and the first unless the link says otherwise. */
export const choice = <T extends string>(name: string, options: readonly [T, ...T[]]): T =>
  options.find((option) => option === param(name)) ?? options[0];

/** Ranks as a link has them, "3" or "0-127", cut to those below `count`. */
export function rankRange(name: string, count: number) {
  const [, from, to] = /^\s*(\d+)(?:\s*[-–]\s*(\d+))?\s*$/.exec(param(name) ?? "") ?? [];
  const [first, last] = [Number(from), Math.min(Number(to ?? from), count - 1)];
  return first <= last ? { first, last } : undefined;
}

export function link(steps: (string | number)[], params: Changes = {}): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(params)) {
    if (value !== undefined && value !== "") search.set(name, String(value));
  }
  return `#/${steps.map(encodeURIComponent).join("/")}${search.size > 0 ? `?${search}` : ""}`;
}

/** This view, changed. */
export const linkWith = (changes: Changes): string =>
  link(route.value.steps, { ...route.value.params, ...changes });

/** Another view of this job, over the same time. */
export const linkInJob = (steps: (string | number)[], params: Changes = {}): string =>
  link([...route.value.steps.slice(0, 2), ...steps], {
    from: param("from"),
    to: param("to"),
    ...params,
  });

/** Undefined in an exported page that lacks that rank. */
export const linkToRank = (rank: number, params: Changes = {}): string | undefined =>
  hasRankPage(rank) ? linkInJob(["ranks", rank], params) : undefined;

function follow() {
  const next = read();
  if (next.steps.join() !== route.value.steps.join()) scrollTo(0, 0);
  route.value = next;
}

export function go(to: string, how: "pushState" | "replaceState" = "pushState") {
  history[how](null, "", to);
  follow();
}

addEventListener("hashchange", follow);

// The token has become a cookie, and should not travel with a copied link.
if (!recordedJob) history.replaceState(null, "", location.pathname + location.hash);
