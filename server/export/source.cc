#include "server/export/source.h"

#include <algorithm>
#include <utility>

#include "core/os/clock.h"
#include "core/os/status.h"
#include "core/text/text.h"

namespace ranktap::exporting {
namespace {

constexpr size_t kPieceBytes = 256 << 10;

}  // namespace

const Label& Source::LabelOf(uint64_t path) {
  if (const auto known = labels_.find(path); known != labels_.end()) return known->second;
  std::vector<uint64_t> unknown = {path};
  for (uint64_t id = path; (id = store::PathOf(paths_, id).parent()) != 0 && !labels_.contains(id);)
    unknown.push_back(id);
  for (; !unknown.empty(); unknown.pop_back()) {
    Label label{store::PathOf(paths_, unknown.back())};
    label.name = ValidUtf8(label.path.name());
    if (label.path.parent() != 0) {
      label.parent = &labels_.at(label.path.parent());
      label.regions = label.parent->regions;
      label.epoch = label.parent->epoch;
      label.profiler = label.parent->profiler;
    }
    if (label.path.kind() == v1::KIND_REGION && !label.name.empty())
      label.regions.push_back(label.name);
    if (label.path.kind() == v1::KIND_EPOCH) label.epoch.push_back(label.name);
    if (label.path.kind() == v1::KIND_PROFILER) label.profiler = label.name;
    labels_.emplace(unknown.back(), std::move(label));
  }
  return labels_.at(path);
}

absl::Status Source::ForEachRank(
    std::span<const v1::Kind> kinds,
    absl::FunctionRef<absl::Status(const v1::Rank&, const Profile&)> visit) {
  return store::ForEachProfile(store_, job_.id(), paths_, kinds,
                               [&](const v1::Rank& rank, const Profile& profile) {
                                 RETURN_IF_ERROR(visit(rank, profile));
                                 return Pass(static_cast<double>(rank.rank()) / job_.ranks());
                               });
}

absl::Status Source::ForEachStep(
    absl::FunctionRef<absl::Status(const v1::TimeRange&, const Window&)> visit) {
  RETURN_IF_ERROR(LoadPaths());
  const store::Grid grid = store::Grid::Of(job_, 512);
  return store::ForEachStep(
      store_, job_, grid,
      job_.ranks() <= kFewRanks ? store::Detail::ByRank() : store::Detail::Summed(),
      [&](int64_t index, const Window& window) {
        RETURN_IF_ERROR(visit(grid.RangeOf(index, index + 1, job_), window));
        return Pass(static_cast<double>(index) / static_cast<double>(grid.end));
      });
}

absl::StatusOr<std::vector<v1::Event>> Source::Events() {
  return store_.Read([&](store::Tables& tables) {
    return absl::StatusOr<std::vector<v1::Event>>(
        tables.ListEvents(job_.id(), INT64_MIN, INT64_MIN, INT32_MAX));
  });
}

absl::StatusOr<std::vector<v1::Inspection>> Source::Inspections() {
  return store_.Read([&](store::Tables& tables) {
    return absl::StatusOr<std::vector<v1::Inspection>>(tables.ListInspections(job_.id()));
  });
}

absl::Status Source::LoadPaths() {
  return store_.Read([&](store::Tables& tables) {
    paths_ = tables.GetPaths(job_.id());
    return absl::OkStatus();
  });
}

// An empty piece now and then shows progress, and finds out whether the client has left.
absl::Status Source::Pass(double done) {
  done_ = std::max(done_, done);
  if (text_.size() < kPieceBytes && SteadyNow() < passed_at_ + absl::Milliseconds(200))
    return absl::OkStatus();
  return Finish();
}

absl::Status Source::Finish() {
  const auto progress = static_cast<float>(stage_.first + done_ * (stage_.second - stage_.first));
  for (size_t at = 0; at == 0 || at < text_.size(); at += 2 * kPieceBytes)
    RETURN_IF_ERROR(sink_(text_.substr(at, 2 * kPieceBytes), progress));
  text_.clear();
  passed_at_ = SteadyNow();
  return absl::OkStatus();
}

}  // namespace ranktap::exporting
