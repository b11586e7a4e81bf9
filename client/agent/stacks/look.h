// A look: where a rank's first thread was at one moment, as seen from outside. The Looker takes
// them, and a LookTally adds them up.

#pragma once

#include <cstdint>
#include <string>

#include "client/agent/stacks/capture.h"
#include "client/agent/stacks/frame.h"

namespace ranktap::agent {

// What the program itself held when it called MPI. None of it changes until the call returns or
// delivers data, so it tells one call from the next one on the same line.
struct Visit {
  static Visit Of(const Registers& caller, const Capture& capture);
  // In all that is known of both.
  bool AgreesWith(const Visit& other) const;

  Registers registers;
  std::string stack;  // The caller's, from its stack pointer up.
};

struct Look {
  enum class Where : uint8_t { kUnread, kOutsideMpi, kInMpi };

  // `stack` is folded.
  static Look At(Stack stack, bool is_cut);

  bool is_poll() const;

  Where where = Where::kUnread;
  bool is_cut = false;
  bool is_stopped = false;
  // In MPI: the stack down to the call, the call, and its caller if that was reached.
  Stack stack;
  const Frame* call = nullptr;
  const Frame* caller = nullptr;
  Visit visit;
};

}  // namespace ranktap::agent
