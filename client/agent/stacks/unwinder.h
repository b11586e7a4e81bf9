// Turns captures (registers and stack bytes) into stacks of named frames, for all of a node's
// ranks. The Inspector owns one, which the Sampler and TakeStacks() share.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "client/agent/stacks/capture.h"
#include "client/agent/stacks/code.h"
#include "client/agent/stacks/frame.h"
#include "client/agent/stacks/rule.h"
#include "client/agent/stacks/script_reader.h"
#include "client/agent/stacks/sites.h"

namespace ranktap::agent {

// For any thread.
class Unwinder {
 public:
  enum class Detail : uint8_t { kLines, kFunctions };

  struct Result {
    Stack stack;
    const char* caveat = nullptr;
    bool is_cut = false;  // Then its first frame says so.
    bool has_unmapped_code = false;
    Registers before_mpi;  // Those of the frame that called MPI, if one did.
    Stack unfolded;        // With all the frames inside MPI and the runtimes.
  };

  // `sites` must outlive it.
  explicit Unwinder(const Sites& sites) : sites_(sites) {}

  Result Unwind(const Capture& capture, const Mappings& mappings, Detail detail,
                const ScriptStack& script);
  // See ScriptReader. Read a running thread right after its capture has been asked for.
  ScriptStack ReadScript(const Mappings& mappings, pid_t thread);
  ScriptStack NameScript(const Mappings& mappings, std::span<const interpreter::RawFrame> raw,
                         const uint64_t* ids);
  const Frame* Intern(Frame frame);
  // Whether the process has a GPU's runtime, as a library or in its program.
  bool HasGpuRuntime(const Mappings& mappings);

 private:
  // What is known of one address.
  struct Spot {
    std::optional<Rule> rule;
    uint64_t address = 0;  // In its module.
    Stack lines;
    Stack functions;
    const char* caveat = nullptr;  // Why it has no rule.
  };

  const Spot& SpotAt(uint64_t address, const Mappings& mappings)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Spot Describe(const Mappings::Mapping* mapping, uint64_t address)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Sites& sites_;
  absl::Mutex mutex_;
  Modules modules_ ABSL_GUARDED_BY(mutex_);
  Frames frames_ ABSL_GUARDED_BY(mutex_);
  ScriptReader scripts_ ABSL_GUARDED_BY(mutex_){modules_, frames_};
  absl::node_hash_map<std::pair<const Module*, uint64_t>, Spot> spots_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace ranktap::agent
