// Controls that change the view by changing its link.

import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { count as counted } from "../format";
import { useKeys } from "../keys";
import { go, linkWith, param, rankRange } from "../route";

interface Options {
  label: string;
  name: string;
  value: string;
  /** Each value, and what it is called. */
  options: [string, string][];
  /** Parameters that lose their meaning when this one changes. */
  clears?: string[];
}

const linkFor = ({ name, clears = [] }: Options, value: string): string =>
  linkWith({ ...Object.fromEntries(clears.map((other) => [other, undefined])), [name]: value });

export function Switch(props: Options) {
  return (
    <nav class="switch" aria-label={props.label}>
      {props.options.map(([value, text]) => (
        <a key={value} href={linkFor(props, value)} aria-current={value === props.value}>
          {text}
        </a>
      ))}
    </nav>
  );
}

export function Select(props: Options) {
  return (
    <select
      aria-label={props.label}
      value={props.value}
      onChange={(event) => go(linkFor(props, event.currentTarget.value))}
    >
      {props.options.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}

/** For "3" or "0-127". What is typed stays while the page updates around it. */
export function RangeField({ label, name, count }: { label: string; name: string; count: number }) {
  const field = useRef<HTMLInputElement>(null);
  const value = param(name) ?? "";
  useEffect(() => {
    if (field.current) field.current.value = value;
  }, [value]);
  return (
    <label class="muted">
      {label}{" "}
      <input
        ref={field}
        class="range-field"
        placeholder="all"
        pattern="\s*\d+(\s*[\-–]\s*\d+)?\s*"
        title="One number, or a range such as 0-127"
        onChange={({ currentTarget }) =>
          currentTarget.reportValidity() && go(linkWith({ [name]: currentTarget.value.trim() }))
        }
      />
      {value && !rankRange(name, count) && (
        <span class="mistake" role="alert">
          Give the lower first, from 0 to {counted(count - 1)}; all are shown
        </span>
      )}
    </label>
  );
}

/** The words of a filter, which are in the link as `q`. */
export function Search({ label }: { label: string }) {
  const field = useRef<HTMLInputElement>(null);
  useKeys({ "/": () => field.current?.focus() });
  return (
    <input
      ref={field}
      id="search"
      type="search"
      aria-label={label}
      placeholder="A name, stuck, mesh=fine, ranks>=64"
      value={param("q") ?? ""}
      onInput={({ currentTarget }) => go(linkWith({ q: currentTarget.value }), "replaceState")}
    />
  );
}

export function Menu({ label, children }: { label: string; children: ComponentChildren }) {
  const menu = useRef<HTMLDetailsElement>(null);
  useEffect(() => {
    const leaving = new AbortController();
    const close = () => menu.current?.removeAttribute("open");
    addEventListener("keydown", ({ key }) => key === "Escape" && close(), leaving);
    addEventListener(
      "click",
      (event) => !event.composedPath().some((each) => each === menu.current) && close(),
      leaving,
    );
    return () => leaving.abort();
  }, []);
  return (
    <details class="menu" ref={menu}>
      <summary class="button">{label}</summary>
      <div>{children}</div>
    </details>
  );
}
