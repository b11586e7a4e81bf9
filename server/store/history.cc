#include "server/store/history.h"

#include <algorithm>
#include <optional>

#include "absl/algorithm/container.h"
#include "core/codec.h"
#include "core/status.h"

namespace ranktap::store {
namespace {

int64_t CeilingOf(int64_t total, int64_t each) {
  return total / each + (total % each == 0 ? 0 : 1);
}

Window Decoded(v1::Window& window, Vitals vitals) {
  if (vitals == Vitals::kByRank) return Window::Decode(window);
  Figures total;
  for (const v1::Table::Column& column : window.vitals().columns()) {
    const std::optional<Metric> metric = MetricNamed(column.metric());
    if (!metric || column.total().empty()) continue;
    total[*metric] = kMetrics[*metric].rule == Rule::kPeak
                         ? *absl::c_max_element(column.total())
                         : absl::c_accumulate(column.total(), uint64_t{0});
  }
  window.clear_vitals();
  Window decoded = Window::Decode(window);
  decoded.vitals[{}] = total;
  return decoded;
}

}  // namespace

// Reads the coarsest level whose steps are fine enough.
Grid Grid::Of(const v1::Job& job, int max_steps, const v1::TimeRange& range) {
  const int64_t period_ns = std::max<int64_t>(job.period_ns(), 1);
  const int64_t end_period = range.end_ns() == 0
                                 ? job.periods()
                                 : std::min(CeilingOf(range.end_ns(), period_ns), job.periods());
  const int64_t first_period = std::min(range.begin_ns() / period_ns, end_period);
  Grid grid{.stride = std::max<int64_t>(CeilingOf(end_period - first_period, max_steps), 1)};
  for (; grid.level + 1 < kLevels && (grid.stride >= kStepsPerCoarserStep ||
                                      job.periods() - first_period > grid.periods * kStepsKept);
       ++grid.level) {
    grid.stride = CeilingOf(grid.stride, kStepsPerCoarserStep);
    grid.periods *= kStepsPerCoarserStep;
  }
  grid.periods *= grid.stride;
  grid.first = first_period / grid.periods;
  grid.end = first_period == end_period ? grid.first : CeilingOf(end_period, grid.periods);
  return grid;
}

v1::TimeRange Grid::RangeOf(int64_t first_step, int64_t end_step, const v1::Job& job) const {
  v1::TimeRange range;
  range.set_begin_ns(first_step * periods * job.period_ns());
  range.set_end_ns(std::min(end_step * periods, job.periods()) * job.period_ns());
  return range;
}

absl::Status ForEachWindow(Store& store, const std::string& job, int level, int64_t first,
                           int64_t end,
                           absl::FunctionRef<absl::Status(int64_t, v1::Window&)> visit) {
  constexpr size_t kBytesAtOnce = 1 << 20;
  for (int64_t next = first;;) {
    std::vector<std::pair<int64_t, v1::Window>> windows;
    size_t bytes = 0;
    RETURN_IF_ERROR(store.Transact([&](Tables& tables) {
      tables.ForEachWindow(job, level, next, end, [&](int64_t index, v1::Window window) {
        bytes += windows.emplace_back(index, std::move(window)).second.ByteSizeLong();
        return bytes < kBytesAtOnce;
      });
      return absl::OkStatus();
    }));
    for (auto& [index, window] : windows) RETURN_IF_ERROR(visit(index, window));
    if (bytes < kBytesAtOnce) return absl::OkStatus();
    next = windows.back().first + 1;
  }
}

absl::Status ForEachStep(Store& store, const v1::Job& job, const Grid& grid, Vitals vitals,
                         absl::FunctionRef<absl::Status(int64_t, const Window&)> visit) {
  std::optional<Window> step;
  int64_t current = 0;
  RETURN_IF_ERROR(ForEachWindow(
      store, job.id(), grid.level, grid.first * grid.stride, grid.end * grid.stride,
      [&](int64_t index, v1::Window& window) {
        if (step && index / grid.stride != current)
          RETURN_IF_ERROR(visit(current, *std::exchange(step, std::nullopt)));
        current = index / grid.stride;
        step ? step->Merge(Decoded(window, vitals)) : void(step = Decoded(window, vitals));
        return absl::OkStatus();
      }));
  return step ? visit(current, *step) : absl::OkStatus();
}

std::vector<Step> Overview(Tables& tables, const v1::Job& job, Vitals vitals) {
  Grid grid;
  for (; grid.level + 1 < kLevels && job.periods() > 128 * grid.periods; ++grid.level)
    grid.periods *= kStepsPerCoarserStep;
  std::vector<Step> history;
  tables.ForEachWindow(job.id(), grid.level, 0, INT64_MAX, [&](int64_t step, v1::Window window) {
    history.push_back({step * grid.periods * job.period_ns(), Decoded(window, vitals)});
    return true;
  });
  return history;
}

}  // namespace ranktap::store
