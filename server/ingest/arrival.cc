#include "server/ingest/arrival.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "core/os/status.h"
#include "core/wire/codec.h"

namespace ranktap::ingest {
namespace {

constexpr int kMaxRanks = 1 << 21;
constexpr size_t kMaxNameBytes = 1 << 20;
constexpr int64_t kMaxPeriods = int64_t{1} << 32;
constexpr int64_t kMaxRunNs = int64_t{1} << 59;  // Eighteen years.

absl::Status Require(bool holds, absl::string_view otherwise) {
  return holds ? absl::OkStatus() : absl::InvalidArgumentError(otherwise);
}

}  // namespace

absl::Status SomeoneElses(const std::string& job) {
  return absl::PermissionDeniedError(absl::StrCat("job ", job, " is another user's"));
}

absl::Status DeliveryChecker::Check(const v1::Delivery& delivery) {
  if (delivery.version() != kWireVersion) {
    return absl::FailedPreconditionError(absl::StrCat("version: this collector speaks ",
                                                      kWireVersion, ", not ", delivery.version(),
                                                      "; upgrade the older side"));
  }
  if (job_.id().empty() || delivery.has_job()) RETURN_IF_ERROR(CheckJob(delivery.job()));
  for (const v1::Path& path : delivery.paths()) {
    RETURN_IF_ERROR(Require(path.ByteSizeLong() <= kMaxNameBytes, "paths: one is over 1 MiB long"));
    // This also rules out a cycle of parents.
    const uint64_t id =
        MakePath(path.parent(), path.kind(), path.name(), path.source().offset()).id();
    RETURN_IF_ERROR(Require(id == path.id(), "paths: an id is not the hash of its path"));
  }
  for (const v1::Heartbeat& heartbeat : delivery.heartbeats()) {
    for (const v1::Standing& standing : heartbeat.standings())
      RETURN_IF_ERROR(CheckRank(standing.rank()));
    for (const v1::Heartbeat::Crowd& crowd : heartbeat.crowds()) {
      for (int rank : crowd.ranks()) RETURN_IF_ERROR(CheckRank(rank));
    }
    for (const v1::Heartbeat::Role& role : heartbeat.roles()) {
      for (int rank : role.ranks()) RETURN_IF_ERROR(CheckRank(rank));
      RETURN_IF_ERROR(Require(role.sites_size() <= 64, "roles: one has over 64 sites"));
    }
    RETURN_IF_ERROR(CheckStacks(heartbeat.stacks()));
  }
  for (const v1::Stacks& stacks : delivery.stacks()) RETURN_IF_ERROR(CheckStacks(stacks));
  for (const v1::Event& event : delivery.events()) RETURN_IF_ERROR(CheckRank(event.rank()));
  for (const v1::Window& window : delivery.windows()) RETURN_IF_ERROR(CheckWindow(window));
  for (const v1::Snapshot& snapshot : delivery.snapshots()) {
    RETURN_IF_ERROR(CheckRank(snapshot.rank().rank()));
    RETURN_IF_ERROR(Validate(snapshot.rows()));
  }
  return absl::OkStatus();
}

absl::Status DeliveryChecker::CheckJob(const v1::Job& job) {
  RETURN_IF_ERROR(
      Require(job.ByteSizeLong() <= kMaxNameBytes, "job: its description is over 1 MiB long"));
  if (!job_.id().empty()) return Require(job.id() == job_.id(), "job.id: a stream carries one job");
  RETURN_IF_ERROR(Require(
      job.id().size() == 12 && job.id().find_first_not_of("0123456789abcdef") == std::string::npos,
      "job.id: the first delivery needs one, of 12 hexadecimal digits"));
  RETURN_IF_ERROR(
      Require(job.ranks() >= 1 && job.ranks() <= kMaxRanks, "job.ranks: not from 1 to 2,097,152"));
  RETURN_IF_ERROR(Require(job.period_ns() > 0 && job.period_ns() <= 3'600'000'000'000,
                          "job.period_ns: not within an hour"));
  job_ = job;
  return absl::OkStatus();
}

absl::Status DeliveryChecker::CheckRank(int64_t rank) const {
  if (rank >= 0 && rank < job_.ranks()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("rank: ", rank, " is not one of the job's ", job_.ranks()));
}

absl::Status DeliveryChecker::CheckPeriods(int64_t first, int64_t last) const {
  return Require(
      0 <= first && first <= last && last < std::min(kMaxPeriods, kMaxRunNs / job_.period_ns()),
      "windows: the periods are out of order or range");
}

absl::Status DeliveryChecker::CheckWindow(const v1::Window& window) const {
  RETURN_IF_ERROR(CheckPeriods(window.first_period(), window.last_period()));
  RETURN_IF_ERROR(Require(
      window.nodes_size() > 0 &&
          absl::c_adjacent_find(window.nodes(), std::greater_equal()) == window.nodes().end(),
      "windows: the nodes must be one or more, in ascending order"));
  for (int64_t rank : window.vitals().indexes()) RETURN_IF_ERROR(CheckRank(rank));
  RETURN_IF_ERROR(Validate(window.rows()));
  RETURN_IF_ERROR(Validate(window.samples()));
  RETURN_IF_ERROR(Validate(window.sites()));
  return Validate(window.vitals());
}

absl::Status DeliveryChecker::CheckStacks(const v1::Stacks& stacks) const {
  for (int rank : stacks.ranks()) RETURN_IF_ERROR(CheckRank(rank));
  for (const v1::Stacks::Stack& stack : stacks.stacks()) {
    for (int rank : stack.ranks()) RETURN_IF_ERROR(CheckRank(rank));
    RETURN_IF_ERROR(Require(
        !stack.frames().empty() && stack.frames_size() <= 256 &&
            *absl::c_max_element(stack.frames()) < static_cast<uint32_t>(stacks.frames_size()),
        "stacks: each needs 1 to 256 of the frames given"));
    RETURN_IF_ERROR(Require(
        stack.counts_size() == stack.ranks_size() && stack.time_ns_size() == stack.ranks_size(),
        "stacks: each rank needs a count and a time"));
  }
  return absl::OkStatus();
}

}  // namespace ranktap::ingest
