#include "server/store/steps.h"

#include "core/codec.h"
#include "server/store/outline.h"

namespace ranktap::store {
namespace {

constexpr int kRanksPerBlock = 256;

}  // namespace

void PutStep(Tables& tables, const v1::Job& job, int level, int64_t step, Window window) {
  StoredStep parts{.outline = OutlineOf(window.vitals, Bands::Of(job))};
  std::map<int, Profile> blocks;
  for (const auto& [key, figures] : window.vitals.rows())
    blocks[static_cast<int>(key.index / kRanksPerBlock)][key] = figures;
  for (const auto& [block, vitals] : blocks) parts.blocks[block] = Encode(vitals);
  const Figures total = window.Total();
  (window.vitals = {})[{}] = total;
  parts.window = window.Encode();
  tables.PutStep(job.id(), level, step, parts);
}

Window GetStep(Tables& tables, const std::string& job, int level, int64_t step,
               const Detail& detail) {
  std::optional<v1::Window> stored = tables.GetWindow(job, level, step);
  if (!stored) return {};
  const v1::Table rows = std::move(*stored->mutable_rows());
  stored->clear_rows();
  Window window = Window::Decode(*stored);
  window.rows =
      DecodeSummary(rows, [&](uint64_t path) { return detail.row.value_or(path) == path; });
  if (detail.last_rank < 0) return window;
  window.vitals = {};
  for (const v1::Table& block : tables.ListVitals(
           job, level, step, detail.first_rank / kRanksPerBlock, detail.last_rank / kRanksPerBlock))
    window.vitals.Merge(DecodeProfile(block));
  return window;
}

void SplitSteps(Tables& tables) {
  for (const v1::Job& job : tables.ListJobs({}, "", INT32_MAX)) {
    for (int level = 0; level < kLevels; ++level) {
      for (int64_t step : tables.ListSteps(job.id(), level, 0, INT64_MAX)) {
        if (const std::optional<v1::Window> whole = tables.GetWindow(job.id(), level, step))
          PutStep(tables, job, level, step, Window::Decode(*whole));
      }
    }
  }
}

}  // namespace ranktap::store
