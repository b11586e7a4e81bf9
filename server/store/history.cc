#include "server/store/history.h"

#include <algorithm>

namespace ranktap::store {
namespace {

int64_t CeilingOf(int64_t total, int64_t each) { return (total + each - 1) / each; }

}  // namespace

// Reads the coarsest level whose steps are fine enough.
Grid Grid::Of(const v1::Job& job, int max_steps, int64_t first_period, int64_t end_period) {
  end_period = std::min(end_period, job.periods());
  first_period = std::min(first_period, end_period);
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

void ForEachWindow(Tables& tables, const v1::Job& job, const Grid& grid,
                   const std::function<void(int64_t, const v1::Window&)>& visit) {
  tables.ForEachWindow(
      job.id(), grid.level, grid.first * grid.stride, grid.end * grid.stride,
      [&](int64_t step, const v1::Window& window) { visit(step / grid.stride, window); });
}

std::vector<Step> Overview(Tables& tables, const v1::Job& job) {
  Grid grid;
  for (; grid.level + 1 < kLevels && job.periods() > 128 * grid.periods; ++grid.level)
    grid.periods *= kStepsPerCoarserStep;
  grid.end = CeilingOf(job.periods(), grid.periods);
  std::vector<Step> history;
  ForEachWindow(tables, job, grid, [&](int64_t step, const v1::Window& window) {
    history.push_back({step * grid.periods * job.period_ns(), Window::Decode(window)});
  });
  return history;
}

}  // namespace ranktap::store
