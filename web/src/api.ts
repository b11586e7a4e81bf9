// The one way to the collector.

import { createClient } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { watched } from "./connection";
import { Admin, Query } from "./gen/ranktap/v1/query_pb";
import { recordedJob, recordedTransport } from "./recorded";

// Relative, so that the page works through a tunnel and under a proxy's prefix.
const transport = recordedJob
  ? recordedTransport
  : createConnectTransport({
      baseUrl: ".",
      useBinaryFormat: true,
      defaultTimeoutMs: 30_000,
      interceptors: [watched],
    });

export const query = createClient(Query, transport);
export const admin = createClient(Admin, transport);

/** The pages of a list, up to a limit. */
export async function pages<Page extends { nextPageToken: string }>(
  ask: (pageToken: string) => Promise<Page>,
  most = Number.POSITIVE_INFINITY,
): Promise<Page[]> {
  const all = [await ask("")];
  for (let last = all[0]; last?.nextPageToken && all.length < most; last = all.at(-1)) {
    all.push(await ask(last.nextPageToken));
  }
  return all;
}

export const exportLink = (job: string, format: string, table = ""): string =>
  `export?${new URLSearchParams({ job, format, table })}`;
