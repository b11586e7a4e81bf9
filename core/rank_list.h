#pragma once

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ranktap/v1/query.pb.h"

namespace ranktap {

// An empty list stands for all ranks.
using RankList = google::protobuf::RepeatedPtrField<v1::RankRange>;

// Reads "3", "0-3, 8", "0 2 4" or "[0-3,8]".
absl::StatusOr<RankList> ParseRankList(absl::string_view text);

bool Includes(const RankList& list, int rank);

}  // namespace ranktap
