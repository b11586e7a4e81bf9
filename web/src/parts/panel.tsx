import { Code, type ConnectError } from "@connectrpc/connect";
import type { ComponentChildren } from "preact";
import { isRefusal, type Live } from "../live";
import { Term } from "./tooltip";

interface Props<T> {
  id: string;
  title: string;
  tip?: string;
  /** Says what stretch of time it shows, where that is not the chosen one. */
  scope?: string;
  tools?: ComponentChildren;
  live: Live<T>;
  children: (data: T) => ComponentChildren;
}

/** The answer to one question. */
export function Panel<T>({ id, title, tip, scope, tools, live, children }: Props<T>) {
  const { data, error, busy } = live;
  return (
    <section id={id} aria-busy={busy} aria-label={title}>
      <div class="heading">
        <h2>
          <Term tip={tip}>{title}</Term>
        </h2>
        {scope && <span class="pill scope">{scope}</span>}
        <div class="tools">{tools}</div>
      </div>
      {data !== undefined ? (
        children(data)
      ) : error && isRefusal(error) ? (
        <p class="note refused">{error.rawMessage}</p>
      ) : (
        <p class="note">{error ? `No answer; still trying. (${error.rawMessage})` : "Loading…"}</p>
      )}
    </section>
  );
}

export function Trouble({ error }: { error?: ConnectError }) {
  if (error === undefined) return null;
  return (
    <p class="trouble" role="alert">
      {isRefusal(error) ? (
        error.rawMessage
      ) : error.code === Code.Unauthenticated ? (
        <>
          The collector refused this page's token. Open the link that <code>ranktap status</code>{" "}
          prints.
        </>
      ) : (
        <>
          The collector does not answer, so what is shown may be old. This page keeps trying;{" "}
          <code>ranktap serve</code> starts it again.
        </>
      )}
    </p>
  );
}

export function Tile(props: { label: string; tip?: string; value: string; detail?: string }) {
  return (
    <div class="tile">
      <dt>
        <Term tip={props.tip}>{props.label}</Term>
      </dt>
      <dd>
        <strong>{props.value}</strong> {props.detail && <small>{props.detail}</small>}
      </dd>
    </div>
  );
}
