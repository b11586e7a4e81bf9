// Why one rank spends longer outside MPI than another: the part of the account in which they differ
// most, and what its node has to do with that. balance_words.cc uses it.

#pragma once

#include <optional>
#include <string>

#include "core/wire/account.h"

namespace ranktap::diagnose {

struct Lateness {
  // Both ranks' vitals are of the same stretch. `node` is the first one's.
  static Lateness Of(const Figures& late, const Figures& usual, const std::string& node);

  std::optional<Account::Part> part;  // Nothing if they have no account.
  const char* does = "is outside MPI";
  const char* did = "was outside MPI";
  // The shares of their time in which they do that, if `part` is known.
  double late_share = 0;
  double usual_share = 0;
  std::string node_cause;        // Such as ", while other processes use 48% of its core", or empty.
  const char* advice = nullptr;  // Null if it only has more work.
};

}  // namespace ranktap::diagnose
