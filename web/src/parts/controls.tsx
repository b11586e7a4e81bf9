// Controls that change the view by changing its link.

import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { go, linkWith, param } from "../route";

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
export function RangeField({ label, name }: { label: string; name: string }) {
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
    </label>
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
      ({ target }) => menu.current?.firstElementChild !== target && close(),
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
