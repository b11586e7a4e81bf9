// How a job ended, and who is to blame for that, as pure functions of its ranks and of what
// `ranktap run` has told. Assess() takes the job's state from here, and FindCrash() its `crash`
// finding.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "ranktap/v1/model.pb.h"

namespace ranktap::diagnose {

struct Ending {
  enum class Cause : uint8_t {
    kRank,       // `rank` failed by itself, before any other.
    kOutside,    // A person or a scheduler ended it.
    kStallKill,  // We did.
    kUnknown,
  };

  Cause cause;
  const v1::Rank* rank;  // The first that was seen to die, or null.
  std::string text;      // For Job.ending.
};

// Nothing unless a rank has died.
std::optional<Ending> EndingOf(const std::vector<v1::Rank>& ranks, const v1::Job& job);

// A scheduler may kill agents with their ranks, which then seem to run for ever. Once the job is
// known to be over, this marks such ranks as dead; and it undoes that if one is heard from later.
// Returns the ranks that it has changed.
std::vector<v1::Rank> SettleUnseenRanks(const v1::Job& job, std::vector<v1::Rank>& ranks);

// When the rank was read, from the job's start.
int64_t ReadAtNs(const v1::Rank& rank);
// Whether it was killed as a launcher or a scheduler kills, or may have been.
bool DiedFromOutside(const v1::Rank& rank);
// What is known to have been ending the job at that time, from outside: a phrase, or empty.
std::string OutsideCauseAt(const v1::Job& job, absl::Time time, int64_t at_ns, int signal = 0);

}  // namespace ranktap::diagnose
