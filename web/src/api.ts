// The one way to the collector.

import { createClient } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import type { Kind } from "./gen/ranktap/v1/model_pb";
import { Query, type Row } from "./gen/ranktap/v1/query_pb";
import { recordedJob, recordedTransport } from "./recorded";

// Relative, so that the page works through a tunnel and under a proxy's prefix.
export const query = createClient(
  Query,
  recordedJob
    ? recordedTransport
    : createConnectTransport({ baseUrl: ".", useBinaryFormat: true, defaultTimeoutMs: 20_000 }),
);

export interface Profile {
  rows: Row[];
  ranks: number;
}

export async function listRows(job: string, kinds: Kind[]): Promise<Profile> {
  let page = await query.listRows({ job, kinds });
  const rows = page.rows;
  while (page.nextPageToken !== "") {
    page = await query.listRows({ job, kinds, pageToken: page.nextPageToken });
    rows.push(...page.rows);
  }
  return { rows, ranks: page.ranks };
}
