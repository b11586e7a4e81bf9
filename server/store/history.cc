#include "server/store/history.h"

#include <algorithm>
#include <optional>

#include "core/os/status.h"
#include "core/wire/observed.h"
#include "server/store/outline.h"

namespace ranktap::store {
namespace {

std::map<int64_t, std::vector<Piece>> PiecesByStep(Tables& tables, const v1::Job& job,
                                                   const Grid& grid) {
  std::map<int64_t, std::vector<Piece>> steps;
  const int64_t end = grid.end + (grid.has_longer_end ? 1 : 0);
  for (Piece piece : PiecesOf(tables, job, grid.level, grid.first * grid.stride, end * grid.stride))
    steps[std::min(piece.first_period() / grid.periods, grid.end - 1)].push_back(piece);
  return steps;
}

// A level's first step among the finest pieces. It begins a step of the next level.
int64_t FirstFinestStep(const v1::Job& job, int level) {
  const int64_t first = job.periods() / SpanOf(level) - (kLeastStepsKept - kStepsPerCoarserStep);
  return level + 1 == kLevels
             ? 0
             : std::max<int64_t>(first, 0) / kStepsPerCoarserStep * kStepsPerCoarserStep;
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
  for (;
       grid.level + 1 < kLevels && (grid.stride > kStepsPerCoarserStep / 2 ||
                                    job.periods() - first_period > grid.periods * job.steps_kept());
       ++grid.level) {
    grid.stride = CeilingOf(grid.stride, kStepsPerCoarserStep);
    grid.periods *= kStepsPerCoarserStep;
  }
  grid.periods *= grid.stride;
  grid.first = first_period / grid.periods;
  grid.end = first_period == end_period ? grid.first : CeilingOf(end_period, grid.periods);
  return grid;
}

Grid Grid::WithoutSliver(const v1::Job& job, int max_steps, const v1::TimeRange& range) {
  Grid grid = Of(job, max_steps, range);
  const v1::TimeRange last = grid.RangeOf(grid.end - 1, grid.end, job);
  grid.has_longer_end = job.state() != v1::Job::RUNNING && grid.end - grid.first > 1 &&
                        2 * (last.end_ns() - last.begin_ns()) < grid.periods * job.period_ns();
  grid.end -= grid.has_longer_end ? 1 : 0;
  return grid;
}

v1::TimeRange Grid::RangeOf(int64_t first_step, int64_t end_step, const v1::Job& job) const {
  end_step += has_longer_end && end_step == end ? 1 : 0;
  v1::TimeRange range;
  range.set_begin_ns(first_step * periods * job.period_ns());
  range.set_end_ns(std::min(end_step * periods, job.periods()) * job.period_ns());
  // The last period ends with the job.
  if (const int64_t spare = range.end_ns() - job.duration_ns();
      job.state() != v1::Job::RUNNING && spare > 0 && spare < job.period_ns() &&
      job.duration_ns() > range.begin_ns())
    range.set_end_ns(job.duration_ns());
  return range;
}

absl::Status ForEachPieces(Store& store, const v1::Job& job, const Grid& grid,
                           absl::FunctionRef<absl::Status(int64_t, std::span<const Piece>)> visit) {
  std::map<int64_t, std::vector<Piece>> steps;
  RETURN_IF_ERROR(store.Read([&](Tables& tables) {
    steps = PiecesByStep(tables, job, grid);
    return absl::OkStatus();
  }));
  for (const auto& [index, pieces] : steps) RETURN_IF_ERROR(visit(index, pieces));
  return absl::OkStatus();
}

absl::Status ForEachStep(Store& store, const v1::Job& job, const Grid& grid, const Detail& detail,
                         absl::FunctionRef<absl::Status(int64_t, const Window&)> visit) {
  return ForEachPieces(store, job, grid, [&](int64_t index, std::span<const Piece> pieces) {
    Window window;
    RETURN_IF_ERROR(store.Read([&](Tables& tables) {
      window = ReadPieces(tables, job.id(), pieces, detail);
      return absl::OkStatus();
    }));
    return window.nodes.empty() ? absl::OkStatus() : visit(index, window);
  });
}

std::vector<Step> Overview(Tables& tables, const v1::Job& job, const Detail& detail) {
  Grid grid;
  for (; grid.level + 1 < kLevels && job.periods() > kLeastStepsKept * grid.periods; ++grid.level)
    grid.periods *= kStepsPerCoarserStep;
  grid.end = CeilingOf(job.periods(), grid.periods);
  std::vector<Step> history;
  for (const auto& [index, pieces] : PiecesByStep(tables, job, grid))
    history.push_back({index * grid.periods * job.period_ns(),
                       ReadPieces(tables, job.id(), pieces, detail), pieces});
  return history;
}

std::vector<Piece> FinestPieces(Tables& tables, const v1::Job& job) {
  std::vector<Piece> all;
  int64_t end = job.periods();
  for (int level = 0; end > 0; ++level) {
    const int64_t first = std::min(FirstFinestStep(job, level), end);
    const std::vector<Piece> pieces = PiecesOf(tables, job, level, first, end);
    all.insert(all.begin(), pieces.begin(), pieces.end());
    end = first / kStepsPerCoarserStep;
  }
  return all;
}

int64_t FinestSince(const v1::Job& job) { return FirstFinestStep(job, 0); }

std::vector<Piece> Coarsened(const v1::Job& job, std::vector<Piece> pieces) {
  size_t kept = 0;
  for (const Piece piece : pieces) {
    pieces[kept++] = piece;
    while (kept >= kStepsPerCoarserStep) {
      const Piece last = pieces[kept - 1];
      const Piece first = pieces[kept - kStepsPerCoarserStep];
      const Piece whole = {last.level + 1, last.step / kStepsPerCoarserStep};
      const bool is_made =
          whole.level < kLevels && whole.step < job.rolled_periods() / SpanOf(whole.level);
      const auto siblings =
          std::span(pieces).subspan(kept - kStepsPerCoarserStep, kStepsPerCoarserStep);
      if (!is_made || first.first_period() != whole.first_period() ||
          std::ranges::count(siblings, last.level, &Piece::level) != kStepsPerCoarserStep)
        break;
      kept -= kStepsPerCoarserStep;
      pieces[kept++] = whole;
    }
  }
  pieces.resize(kept);
  return pieces;
}

}  // namespace ranktap::store
