// What could not be measured in the job's ranks, or only roughly. It qualifies every screen.

import { query } from "../api";
import { plural } from "../format";
import { useView } from "../job/view";
import { useLive } from "../live";

const SHOWN = 2;

export function Notices() {
  const { job } = useView();
  // They seldom change, and every rank is read for them.
  const version = `${job.state} ${job.periods < 10n ? job.periods : (job.periods / 10n) * 10n}`;
  const notices = useLive(query.listNotices, { job: job.id }, { version }).data?.notices ?? [];
  // ObservedNote says the same.
  const lines = notices
    .filter(({ text }) => !text.startsWith("It is only observed"))
    .map(({ text, rank, rankCount }) => (
      <p key={text} class="caveat">
        {rankCount === 1 ? `Rank ${rank}` : plural(rankCount, "rank")}: {text}
      </p>
    ));
  return (
    <div id="notices">
      {lines.slice(0, SHOWN)}
      {lines.length > SHOWN && (
        <details>
          <summary class="caveat">{plural(lines.length - SHOWN, "more notice")}</summary>
          {lines.slice(SHOWN)}
        </details>
      )}
    </div>
  );
}
