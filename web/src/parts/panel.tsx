import { Code, type ConnectError } from "@connectrpc/connect";
import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { isGuest, isSilent } from "../connection";
import { isRefusal, type Live } from "../live";
import { param } from "../route";
import { Term } from "./tooltip";

interface Props<T> {
  id: string;
  title: string;
  tip?: string;
  /** Says what stretch of time it shows, where that is not the chosen one. */
  scope?: string;
  tools?: ComponentChildren;
  live: Live<T>;
  /** It comes into sight whenever this changes, and when a link has `show` with its id. */
  reveals?: string;
  children: (data: T) => ComponentChildren;
}

/** The answer to one question. */
export function Panel<T>({ id, title, tip, scope, tools, live, reveals, children }: Props<T>) {
  const { data, error, busy } = live;
  const section = useRef<HTMLElement>(null);
  const wanted = data !== undefined && (reveals ?? param("show") === id);
  useEffect(() => {
    if (!wanted) return;
    // Not between the two clicks of a double one.
    const timer = setTimeout(() => section.current?.scrollIntoView({ block: "nearest" }), 400);
    return () => clearTimeout(timer);
  }, [wanted]);
  return (
    <section id={id} ref={section} aria-busy={busy} aria-label={title}>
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
  if (error === undefined && !isSilent.value) return null;
  return (
    <p class="trouble" role="alert">
      {error && isRefusal(error) ? (
        error.rawMessage
      ) : error?.code !== Code.Unauthenticated ? (
        <>
          The collector does not answer, so what is shown may be old. This page keeps trying.{" "}
          {!isGuest.value && (
            <>
              If it has stopped, <code>ranktap serve</code> starts it again.
            </>
          )}
        </>
      ) : isGuest.value ? (
        "This link has expired or was withdrawn. Ask whoever shared it for a new one."
      ) : (
        <>
          The collector refused this page's token. Open the link that <code>ranktap status</code>{" "}
          prints.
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

export const Warnings = ({ warnings }: { warnings: string[] }) =>
  warnings.map((warning) => (
    <p key={warning} class="warning">
      {warning}
    </p>
  ));
