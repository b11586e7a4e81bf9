// How to get from one address to its caller's registers: a row of DWARF's call frame information.
// The Unwinder keeps one for each address that it meets, if the file has one.

#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "client/agent/stacks/capture.h"
#include "client/agent/stacks/module.h"

namespace ranktap::agent {

// libdw reads the row, but its own unwinder would need every module opened again for each rank, and
// could not go on from a thread whose frame pointer is unknown.
class Rule {
 public:
  static std::optional<Rule> At(const Module& module, uint64_t address);

  // Registers that cannot be found are empty; without a program counter, the stack ends.
  Registers CallerOf(const Registers& registers, const Capture& capture) const;

  // Whether this is where a thread begins.
  bool is_outermost() const { return is_outermost_; }
  // Whether the "caller" was interrupted by a signal, and so is not just after a call.
  bool is_signal() const { return is_signal_; }
  bool needs_frame_pointer() const;

 private:
  struct Operation {
    uint8_t code;
    uint8_t source;  // A register, where the code has one.
    int64_t operand;
  };
  using Expression = absl::InlinedVector<Operation, 3>;

  static std::optional<uint64_t> Evaluate(const Expression& expression, const Registers& registers,
                                          std::optional<uint64_t> base, const Capture& capture);

  Expression base_;                                // The caller's stack pointer.
  std::vector<std::pair<int, Expression>> saved_;  // The registers that have changed.
  bool is_outermost_ = false;
  bool is_signal_ = false;
};

}  // namespace ranktap::agent
