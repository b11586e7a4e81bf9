// What every panel of a job shares.

import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Finding } from "../gen/ranktap/v1/diagnosis_pb";
import type { Job } from "../gen/ranktap/v1/model_pb";
import type { Timeline } from "../gen/ranktap/v1/query_pb";
import { type Live, useLive } from "../live";
import type { Span } from "./axis";
import type { Moment } from "./moments";

export interface View {
  job: Job;
  findings: Finding[];
  /** Of the whole run. */
  timeline: Live<Timeline>;
  /** Changes when panels should ask again; it holds still while the view is zoomed or paused. */
  version: string;
  /** The run's, in seconds. */
  length: number;
  /** The stretch that charts show. */
  window: Span;
  isZoomed: boolean;
  isPaused: boolean;
  setPaused: (isPaused: boolean) => void;
  /** The stretch to ask about. An exported page only magnifies what it has. */
  range?: { beginNs: bigint; endNs: bigint };
  moments: Moment[];
  choose: (span: Span) => void;
}

export const ViewContext = createContext<View | undefined>(undefined);

export function useView(): View {
  const view = useContext(ViewContext);
  if (view === undefined) throw new Error("a job's panel is outside a job's screen");
  return view;
}

/** The answer to a request about the job, which follows it. */
export function useAnswer<Request extends { job?: string }, T>(
  ask: (request: Request) => Promise<T>,
  request: NoInfer<Request> | undefined,
): Live<T> {
  const { job, version } = useView();
  return useLive(ask, request && { ...request, job: job.id }, { version });
}

/** For a panel that cannot follow the chosen stretch, or can only if a collector is there. */
export function useScope(follows = false): string | undefined {
  const { isZoomed, range } = useView();
  return isZoomed && !(follows && range) ? "whole run" : undefined;
}
