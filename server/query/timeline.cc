#include <algorithm>
#include <limits>

#include "absl/algorithm/container.h"
#include "core/os/status.h"
#include "server/query/limits.h"
#include "server/query/queries.h"
#include "server/store/history.h"

namespace ranktap::query {
namespace {

// The least and the greatest of some bands, each averaged over the outlines that have any of them.
class Extremes {
 public:
  // `vital` is null if it is zero throughout.
  void Add(const v1::Outline& outline, const v1::Outline::Vital* vital, int first, int end) {
    float least = std::numeric_limits<float>::max();
    float most = -1;
    for (int band = first; band < std::min(end, outline.ranks_size()); ++band) {
      if (outline.ranks(band) == 0) continue;
      least = std::min(least, vital == nullptr ? 0 : vital->least(band));
      most = std::max(most, vital == nullptr ? 0 : vital->most(band));
    }
    if (most < 0) return;
    const auto weight = static_cast<double>(outline.time_ns());
    weight_ += weight;
    least_ += weight * least;
    most_ += weight * most;
  }

  float least() const { return static_cast<float>(least_ / weight_); }
  float most() const { return static_cast<float>(most_ / weight_); }
  float FurthestFrom(float mean) const {
    if (weight_ == 0) return -1;
    return mean - least() > most() - mean ? least() : most();
  }

 private:
  double weight_ = 0;
  double least_ = 0;
  double most_ = 0;
};

// Each of the timeline's bands joins `joined` of the outlines'.
void AddStep(int64_t index, std::span<const v1::Outline> outlines, std::span<const Metric> shown,
             std::optional<Metric> banded, int joined, v1::Timeline& timeline) {
  v1::Timeline::Step step;
  step.set_index(index);
  for (const v1::Outline& outline : outlines) {
    step.set_time_ns(step.time_ns() + outline.time_ns());
    step.set_ranks(std::max(step.ranks(), absl::c_accumulate(outline.ranks(), 0)));
  }
  if (step.time_ns() <= 0) return;
  for (Metric metric : shown) {
    // A peak only grows, so the last outline has it.
    const bool is_peak = RuleOf(metric) == Rule::kPeak && outlines.back().time_ns() > 0;
    double sum = 0;
    double time = 0;
    Extremes all;
    std::vector<Extremes> bands(metric == banded ? timeline.bands_size() : 0);
    for (const v1::Outline& outline : is_peak ? outlines.last(1) : outlines) {
      const v1::Outline::Vital* vital = store::FindVital(outline, metric);
      time += static_cast<double>(outline.time_ns());
      if (vital != nullptr) sum += vital->mean() * static_cast<double>(outline.time_ns());
      all.Add(outline, vital, 0, outline.ranks_size());
      for (int band = 0; band < std::ssize(bands); ++band)
        bands[band].Add(outline, vital, band * joined, (band + 1) * joined);
    }
    const auto mean = static_cast<float>(sum / time);
    step.add_mean(mean);
    step.add_least(all.least());
    step.add_most(all.most());
    for (const Extremes& band : bands) step.add_bands(band.FurthestFrom(mean));
  }
  *timeline.add_steps() = std::move(step);
}

// All ranks are drawn from the stored outlines, and `some` from their own vitals.
std::vector<v1::Outline> OutlinesOf(store::Tables& tables, const v1::Job& job,
                                    std::span<const store::Piece> pieces,
                                    const store::Bands* some) {
  if (some != nullptr)
    return {store::OutlineOf(store::ReadVitals(tables, job.id(), pieces, some->first, some->last),
                             *some)};
  std::vector<v1::Outline> outlines;
  for (const auto& [level, step] : pieces)
    outlines.push_back(tables.GetOutline(job.id(), level, step).value_or(v1::Outline()));
  return outlines;
}

absl::Status AddBands(store::Store& store, const v1::Job& job, const store::Bands& bands,
                      v1::Timeline& timeline) {
  return store.Read([&](store::Tables& tables) {
    for (int i = 0; i < bands.size(); ++i) {
      v1::Band& band = *timeline.add_bands() = BandAt(bands, i);
      const std::vector<v1::Rank> lowest = tables.ListRanks(job.id(), band.first(), 1);
      if (!lowest.empty() && lowest[0].rank() <= band.last()) band.set_node(lowest[0].node());
    }
    return absl::OkStatus();
  });
}

}  // namespace

absl::StatusOr<v1::Timeline> GetTimeline(store::Store& store,
                                         const v1::GetTimelineRequest& request) {
  ASSIGN_OR_RETURN(const int max_steps, SizeAsked("max_steps", request.max_steps(), 512, 1024));
  ASSIGN_OR_RETURN(const int max_bands, SizeAsked("max_bands", request.max_bands(), 64, 256));
  RETURN_IF_ERROR(CheckRange("range", request.range()));
  ASSIGN_OR_RETURN(const v1::Job job, GetJob(store, request.job()));
  std::optional<Metric> banded;
  if (!request.metric().empty()) {
    ASSIGN_OR_RETURN(banded, VitalNamed("metric", request.metric(), job));
  }
  ASSIGN_OR_RETURN(store::Bands bands, BandsAsked("ranks", request.has_ranks(), request.ranks(),
                                                  job.ranks(), max_bands));
  int joined = 1;
  if (!request.has_ranks()) {
    bands = store::Bands::Of(job);
    joined = static_cast<int>(store::CeilingOf(bands.size(), max_bands));
    bands.width *= joined;
  }

  const store::Grid grid = store::Grid::WithoutSliver(job, max_steps, request.range());
  v1::Timeline timeline;
  timeline.set_step_ns(job.period_ns() * grid.periods);
  *timeline.mutable_range() = grid.RangeOf(grid.first, grid.end, job);
  const std::vector<Metric> shown = store::ShownVitals(job);
  for (Metric metric : shown) timeline.add_metrics(NameOf(metric));
  if (banded) RETURN_IF_ERROR(AddBands(store, job, bands, timeline));
  RETURN_IF_ERROR(store::ForEachPieces(
      store, job, grid, [&](int64_t index, std::span<const store::Piece> pieces) {
        return store.Read([&](store::Tables& tables) {
          AddStep(index, OutlinesOf(tables, job, pieces, request.has_ranks() ? &bands : nullptr),
                  shown, banded, joined, timeline);
          return absl::OkStatus();
        });
      }));
  return timeline;
}

}  // namespace ranktap::query
