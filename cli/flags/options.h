// Flags that several subcommands in cli/commands share, and the functions that read their values.

#pragma once

#include "cli/flags/command.h"
#include "core/wire/rank_list.h"

namespace ranktap::cli {

inline constexpr Option kRanksOption = {"ranks", "LIST", "Only these ranks, such as 0-3,8"};
inline constexpr Option kTopOption = {"top", "N",
                                      "The rows of each table: a number, or all; by default 10"};

absl::StatusOr<RankList> RanksAsked(const Invocation& invocation);
absl::StatusOr<size_t> TopAsked(const Invocation& invocation);

// A token's lifetime in nanoseconds, from --for. Zero if that is not given.
absl::StatusOr<int64_t> LifetimeAsked(const Invocation& invocation);

}  // namespace ranktap::cli
