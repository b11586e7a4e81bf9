// Checks on the fields of requests. The queries in this folder and server/rpc/tokens.cc share them.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "core/wire/rank_list.h"
#include "ranktap/v1/query.pb.h"
#include "server/query/paging.h"
#include "server/store/outline.h"
#include "server/store/store.h"

namespace ranktap::query {

// A size that a request may choose: zero means `usual`, and more than `most` means `most`.
inline absl::StatusOr<int> SizeAsked(const char* field, int asked, int usual, int most) {
  if (asked < 0)
    return absl::InvalidArgumentError(absl::StrCat(field, ": ", asked, " is negative"));
  return asked == 0 ? usual : std::min(asked, most);
}

inline absl::Status CheckRanks(const char* field, const RankList& ranks) {
  const auto is_wrong = [](const v1::RankRange& range) {
    return range.first() < 0 || range.last() < range.first();
  };
  if (ranks.size() > 1000)
    return absl::InvalidArgumentError(absl::StrCat(field, ": there are over 1,000 ranges"));
  if (std::none_of(ranks.begin(), ranks.end(), is_wrong)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(field, ": each needs 0 <= first <= last"));
}

// The bands of a range that a request may give, among `count` things.
inline absl::StatusOr<store::Bands> BandsAsked(const char* field, bool is_given,
                                               const v1::RankRange& range, int count, int most) {
  if (!is_given) return store::Bands::Of(0, count - 1, most);
  if (range.first() < 0 || range.last() < range.first() || range.first() >= count)
    return absl::InvalidArgumentError(
        absl::StrCat(field, ": it needs 0 <= first <= last, and first < ", count));
  return store::Bands::Of(range.first(), std::min(range.last(), count - 1), most);
}

inline v1::Band BandAt(const store::Bands& bands, int index) {
  v1::Band band;
  band.set_first(bands.first + index * bands.width);
  band.set_last(std::min(band.first() + bands.width - 1, bands.last));
  return band;
}

inline absl::StatusOr<Metric> VitalNamed(const char* field, const std::string& name,
                                         const v1::Job& job) {
  for (Metric metric : store::ShownVitals(job)) {
    if (NameOf(metric) == name) return metric;
  }
  return absl::InvalidArgumentError(
      absl::StrCat(field, ": no vital is called \"", name, "\"; try mpi_time_ns"));
}

inline absl::Status CheckRange(const char* field, const v1::TimeRange& range) {
  if (range.begin_ns() >= 0 && (range.end_ns() == 0 || range.end_ns() > range.begin_ns()))
    return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(field, ": it must begin at zero or later, and end after it begins"));
}

inline absl::Status CheckEpoch(store::Store& store, const v1::Job& job, uint64_t epoch) {
  if (epoch == 0) return absl::OkStatus();
  return store.Read([&](store::Tables& tables) {
    return tables.GetPath(job.id(), epoch).value_or(v1::Path()).kind() == v1::KIND_EPOCH
               ? absl::OkStatus()
               : absl::NotFoundError("epoch: the job has none with this id");
  });
}

}  // namespace ranktap::query
