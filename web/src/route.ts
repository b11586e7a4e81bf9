// Which screen is shown. It lives in the URL's fragment, so that every view has a link.

import { signal } from "@preact/signals";
import { recordedJob } from "./recorded";

function read(): { job?: string } {
  const job = /^#\/jobs\/(.+)$/.exec(location.hash)?.[1];
  try {
    return job === undefined ? { job: recordedJob } : { job: decodeURIComponent(job) };
  } catch {
    return { job };
  }
}

export const route = signal(read());

export const linkToJob = (id: string): string => `#/jobs/${id}`;

addEventListener("hashchange", () => {
  route.value = read();
});

// The token has become a cookie, and should not travel with a copied link.
if (!recordedJob) history.replaceState(null, "", location.pathname + location.hash);
