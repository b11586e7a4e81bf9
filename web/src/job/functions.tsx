import type { Profile } from "../api";
import { figure } from "../figures";
import { bytes, count } from "../format";
import { Kind } from "../gen/ranktap/v1/model_pb";
import type { Row } from "../gen/ranktap/v1/query_pb";
import { Figure, longestTime, SpreadCells, SpreadHeadings, useOrder } from "./table";

const usesFiles = (row: Row): boolean => row.name.startsWith("MPI_File_");

export function Functions({ profile }: { profile: Profile }) {
  const { sorted, holding } = useOrder(
    profile.rows.filter((row) => row.kind === Kind.FUNCTION && row.parent === 0n),
  );
  if (sorted.length === 0) return null;
  const hasFiles = sorted.some(usesFiles);
  const scale = longestTime(sorted);
  return (
    <section>
      <div class="heading">
        <h2>MPI functions</h2>
        <span class="muted">Times are per rank; calls and bytes are totals</span>
      </div>
      <table id="functions" {...holding}>
        <thead>
          <tr>
            <th>Function</th>
            <th class="number">Calls</th>
            <SpreadHeadings />
            <th class="number">{hasFiles ? "Sent or written" : "Sent"}</th>
            <th class="number">{hasFiles ? "Received or read" : "Received"}</th>
          </tr>
        </thead>
        <tbody>
          {sorted.map((row) => (
            <tr key={row.id}>
              <td class="name">{row.name}</td>
              <Figure>{count(figure(row.figures, "calls").total)}</Figure>
              <SpreadCells
                row={row}
                ranks={profile.ranks}
                scale={scale}
                tone={usesFiles(row) ? "io" : "mpi"}
              />
              <Figure>
                {bytes(
                  figure(row.figures, "sent_bytes").total +
                    figure(row.figures, "written_bytes").total,
                )}
              </Figure>
              <Figure>
                {bytes(
                  figure(row.figures, "received_bytes").total +
                    figure(row.figures, "read_bytes").total,
                )}
              </Figure>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
