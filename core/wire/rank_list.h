// Lists of ranks, such as "0-3,8": parsing, printing and searching. The commands, the collector and
// the agent's Inspector use them.

#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ranktap/v1/model.pb.h"

namespace ranktap {

// An empty list stands for all ranks.
using RankList = google::protobuf::RepeatedPtrField<v1::RankRange>;

// Reads "3", "0-3, 8", "0 2 4" or "[0-3,8]".
absl::StatusOr<RankList> ParseRankList(absl::string_view text);

// "0-3,8" for sorted `ranks`. After a dozen runs it ends in "…".
std::string FormatRanks(const std::vector<int>& ranks);
std::string FormatRanks(const RankList& list);

// The first `most` ranges of sorted `ranks`.
RankList RangesOf(const std::vector<int>& ranks, int most = INT32_MAX);

bool Includes(const RankList& list, int rank);

// From the lowest rank of the list to the highest.
v1::RankRange HullOf(const RankList& list);

}  // namespace ranktap
