// "outer;inner NANOSECONDS", summed over ranks.

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/os/status.h"
#include "core/text/text.h"
#include "core/wire/observed.h"
#include "core/wire/source.h"
#include "server/export/formats.h"
#include "server/export/tree.h"
#include "server/totals/reader.h"

namespace ranktap::exporting {
namespace {

using Lines = std::map<std::string, uint64_t>;

// The format has no escapes, so ours merely keep distinct names distinct.
std::string Step(const std::string& name) {
  return Printable(absl::StrReplaceAll(name, {{"\\", "\\\\"}, {";", "\\x3b"}}));
}

absl::Status FoldRegions(Source& source, Lines& lines) {
  ASSIGN_OR_RETURN(totals::Rows all, totals::RowsOf(source.store(), source.job(), kTreeKinds));
  source.paths() = std::move(all.paths);
  for (const auto& [key, spreads] : all.rows.rows()) {
    const Label& label = source.LabelOf(key.path);
    if (!IsInTree(label)) continue;
    std::string line = Step(source.job().name());
    for (const std::string& region : label.regions) line += ";" + Step(region);
    if (label.path.kind() == v1::KIND_FUNCTION) line += ";" + Step(label.name);
    lines[line] += OwnTimeIn(label, spreads.Totals());
  }
  return absl::OkStatus();
}

// The whole run's, or else the latest.
absl::Status FoldSample(Source& source, Lines& lines) {
  ASSIGN_OR_RETURN(const std::vector<v1::Inspection> all, source.Inspections());
  for (const v1::Inspection& inspection : all) {
    if (inspection.kind() != v1::Inspection::SAMPLE) continue;
    RETURN_IF_ERROR(store::ForEachAnswer(
        source.store(), source.job().id(), inspection.id(), [&](const v1::Stacks& stacks) {
          for (const v1::Stacks::Stack& stack : stacks.stacks()) {
            std::string line = Step(source.job().name());
            for (uint32_t place : stack.frames())
              line += ";" + Step(PlaceOf(stacks.frames(static_cast<int>(place))));
            for (uint64_t time : stack.time_ns()) lines[line] += time;
          }
          return source.Pass();
        }));
    if (!lines.empty()) return absl::OkStatus();
  }
  return absl::FailedPreconditionError(
      "table: the job has no samples; `ranktap run --sample` takes them");
}

}  // namespace

std::vector<std::string> FoldedTables() { return {"regions", "samples"}; }

absl::Status WriteFolded(Source& source, const std::string& table) {
  Lines lines;
  const bool is_sample = table == "samples" || IsOnlyObserved(source.job());
  RETURN_IF_ERROR(is_sample ? FoldSample(source, lines) : FoldRegions(source, lines));
  for (const auto& [line, time] : lines) {
    if (time > 0) absl::StrAppend(&source.text(), line, " ", time, "\n");
  }
  return absl::OkStatus();
}

}  // namespace ranktap::exporting
