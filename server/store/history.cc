#include "server/store/history.h"

#include <algorithm>
#include <optional>

#include "core/status.h"
#include "server/store/outline.h"

namespace ranktap::store {
namespace {

absl::StatusOr<std::vector<int64_t>> StepsKept(Store& store, const std::string& job, int level,
                                               int64_t first, int64_t end) {
  return store.Read([&](Tables& tables) -> absl::StatusOr<std::vector<int64_t>> {
    return tables.ListSteps(job, level, first, end);
  });
}

}  // namespace

// Reads the coarsest level that gives half the steps or more, so a step joins at most four.
Grid Grid::Of(const v1::Job& job, int max_steps, const v1::TimeRange& range) {
  const int64_t period_ns = std::max<int64_t>(job.period_ns(), 1);
  const int64_t end_period = range.end_ns() == 0
                                 ? job.periods()
                                 : std::min(CeilingOf(range.end_ns(), period_ns), job.periods());
  const int64_t first_period = std::min(range.begin_ns() / period_ns, end_period);
  Grid grid{.stride = std::max<int64_t>(CeilingOf(end_period - first_period, max_steps), 1)};
  for (; grid.level + 1 < kLevels && (grid.stride > kStepsPerCoarserStep / 2 ||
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
                           int64_t end, const Detail& detail,
                           absl::FunctionRef<absl::Status(int64_t, Window&)> visit) {
  ASSIGN_OR_RETURN(const std::vector<int64_t> steps, StepsKept(store, job, level, first, end));
  for (int64_t step : steps) {
    ASSIGN_OR_RETURN(Window window, store.Read([&](Tables& tables) -> absl::StatusOr<Window> {
      return GetStep(tables, job, level, step, detail);
    }));
    if (!window.nodes.empty()) RETURN_IF_ERROR(visit(step, window));
  }
  return absl::OkStatus();
}

absl::Status ForEachStep(Store& store, const v1::Job& job, const Grid& grid, const Detail& detail,
                         absl::FunctionRef<absl::Status(int64_t, const Window&)> visit) {
  std::optional<Window> step;
  int64_t current = 0;
  RETURN_IF_ERROR(ForEachWindow(store, job.id(), grid.level, grid.first * grid.stride,
                                grid.end * grid.stride, detail, [&](int64_t index, Window& window) {
                                  if (step && index / grid.stride != current)
                                    RETURN_IF_ERROR(
                                        visit(current, *std::exchange(step, std::nullopt)));
                                  current = index / grid.stride;
                                  step ? step->Merge(window) : void(step = std::move(window));
                                  return absl::OkStatus();
                                }));
  return step ? visit(current, *step) : absl::OkStatus();
}

absl::Status ForEachOutline(Store& store, const v1::Job& job, const Grid& grid,
                            absl::FunctionRef<void(int64_t, std::span<const v1::Outline>)> visit) {
  for (int64_t index = grid.first; index < grid.end; ++index) {
    std::vector<v1::Outline> outlines;
    RETURN_IF_ERROR(store.Transact([&](Tables& tables) {
      for (int64_t step :
           tables.ListSteps(job.id(), grid.level, index * grid.stride, (index + 1) * grid.stride))
        outlines.push_back(tables.GetOutline(job.id(), grid.level, step).value_or(v1::Outline()));
      return absl::OkStatus();
    }));
    visit(index, outlines);
  }
  return absl::OkStatus();
}

std::vector<Step> Overview(Tables& tables, const v1::Job& job, const Detail& detail) {
  Grid grid;
  for (; grid.level + 1 < kLevels && job.periods() > 128 * grid.periods; ++grid.level)
    grid.periods *= kStepsPerCoarserStep;
  std::vector<Step> history;
  for (int64_t step : tables.ListSteps(job.id(), grid.level, 0, INT64_MAX))
    history.push_back({step * grid.periods * job.period_ns(),
                       GetStep(tables, job.id(), grid.level, step, detail)});
  return history;
}

}  // namespace ranktap::store
