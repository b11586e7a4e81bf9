// Keeps an answer of the collector fresh, and asks nothing while the tab is hidden.

import { Code, ConnectError } from "@connectrpc/connect";
import { useEffect, useRef, useState } from "preact/hooks";

export interface Live<T> {
  /** The last good answer, which outlasts a failure and the wait for another question's. */
  data?: T;
  /** Names the question that `data` answers. */
  basis?: string;
  error?: ConnectError;
  busy: boolean;
}

interface Pace<T> {
  /** It asks again when this changes, */
  version?: string;
  /** or this long after an answer. */
  everyMs?: (data: T) => number;
}

const RETRY_MS = 1000;
/** After an answer, the collector rests this many times as long as it worked. */
const REST = 4;
const LONGEST_REST_MS = 3000;

/** Whether asking again cannot help until something else changes. */
export const isRefusal = ({ code }: ConnectError): boolean =>
  [Code.NotFound, Code.InvalidArgument, Code.FailedPrecondition].includes(code);

class Feed<T> {
  private readonly leaving = new AbortController();
  private timer = 0;
  private dueAt = 0;
  private restedAt = 0;
  private asking = false;

  constructor(
    private readonly load: (leaving: AbortSignal) => Promise<T>,
    private readonly everyMs: Pace<T>["everyMs"],
    private readonly tell: (news: { data: T } | { error: ConnectError }) => void,
  ) {
    const { signal } = this.leaving;
    document.addEventListener("visibilitychange", () => this.advance(), { signal });
  }

  refresh() {
    this.dueAt = 0;
    this.advance();
  }

  stop() {
    this.leaving.abort();
    clearTimeout(this.timer);
  }

  private advance() {
    clearTimeout(this.timer);
    const wait = Math.max(this.dueAt, this.restedAt) - performance.now();
    if (this.asking || document.hidden || wait === Number.POSITIVE_INFINITY) return;
    if (wait > 0) this.timer = setTimeout(() => this.advance(), wait);
    else this.ask();
  }

  private async ask() {
    const start = performance.now();
    this.asking = true;
    this.dueAt = Number.POSITIVE_INFINITY;
    const news = await this.load(this.leaving.signal).then(
      (data) => ({ data }),
      (reason) => ({ error: ConnectError.from(reason) }),
    );
    if (this.leaving.signal.aborted) return;
    const now = performance.now();
    const pause =
      "data" in news
        ? this.everyMs?.(news.data)
        : this.everyMs || !isRefusal(news.error)
          ? RETRY_MS
          : undefined;
    if (pause !== undefined) this.dueAt = Math.min(this.dueAt, now + pause);
    this.restedAt = now + ("data" in news ? Math.min(REST * (now - start), LONGEST_REST_MS) : 0);
    this.asking = false;
    this.tell(news);
    this.advance();
  }
}

/** The answer to `request`, which is not asked while it is undefined. */
export function useLive<Request, T>(
  ask: (request: Request) => Promise<T>,
  request: NoInfer<Request> | undefined,
  { version, everyMs }: Pace<T> = {},
): Live<T> {
  const question = JSON.stringify(request, (_, value) =>
    typeof value === "bigint" ? String(value) : value,
  );
  const [known, setKnown] = useState<Omit<Live<T>, "busy"> & { settled?: string }>({});
  const feed = useRef<Feed<T> | undefined>(undefined);
  const asked = useRef<Promise<unknown>>(Promise.resolve());
  useEffect(() => {
    if (request === undefined) return;
    // One question at a time, so that a key that is held down does not queue up dozens.
    const load = async (leaving: AbortSignal) => {
      await asked.current.catch(() => {});
      leaving.throwIfAborted();
      const answer = ask(request);
      asked.current = answer;
      return answer;
    };
    const made = new Feed(load, everyMs, (news) =>
      setKnown((old) =>
        "data" in news
          ? { ...news, basis: question, settled: question }
          : {
              ...(isRefusal(news.error) || old.basis !== question ? {} : old),
              ...news,
              settled: question,
            },
      ),
    );
    feed.current = made;
    return () => {
      made.stop();
      feed.current = undefined;
    };
  }, [question]);
  useEffect(() => feed.current?.refresh(), [question, version]);
  return request === undefined ? { busy: false } : { ...known, busy: known.settled !== question };
}
