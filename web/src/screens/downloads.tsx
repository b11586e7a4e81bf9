// The menu of a job's exports.

import { useState } from "preact/hooks";
import { exportLink, query } from "../api";
import type { Job } from "../gen/ranktap/v1/model_pb";
import { useLive } from "../live";
import { Menu } from "../parts/controls";
import { save } from "../save";

/** A browser that follows the link by itself does not tell why it failed. */
async function download(href: string, name: string) {
  const response = await fetch(href).catch(() => {
    throw new Error("the collector does not answer");
  });
  if (!response.ok) {
    const isJson = response.headers.get("content-type") === "application/json";
    throw new Error(isJson ? (await response.json()).message : await response.text());
  }
  const contents = await response.blob().catch(() => {
    throw new Error("the collector broke it off");
  });
  save(contents, name);
}

export function Downloads({ job }: { job: Job }) {
  const formats = useLive(query.listFormats, {}).data?.formats ?? [];
  const [status, setStatus] = useState("");
  const stem = `${job.name.replace(/[^\w.-]+/g, "_").slice(0, 60)}-${job.id}`;
  const offer = (format: string, extension: string, table = "") => {
    const href = exportLink(job.id, format, table);
    const name = `${stem}${table && "-"}${table}${extension}`;
    const start = (event: Event) => {
      event.preventDefault();
      setStatus(`Writing ${name}…`);
      download(href, name).then(
        () => setStatus(""),
        ({ message }: Error) => setStatus(`The download failed: ${message}`),
      );
    };
    return (
      <a key={table} href={href} download={name} onClick={start}>
        {table || format}
      </a>
    );
  };
  return (
    <Menu label="Download">
      <p id="download-status" role="status">
        {status}
      </p>
      <ul id="downloads">
        {formats.map(({ name, extension, purpose, tables }) => (
          <li key={name}>
            {offer(name, extension)}
            <div>
              {purpose}
              <div class="tables">{tables.map((table) => offer(name, extension, table))}</div>
            </div>
          </li>
        ))}
      </ul>
    </Menu>
  );
}
