// Reads and names the Python frames of another process's threads, without stopping them. The
// Unwinder has one, for all of a node's ranks.

#pragma once

#include <optional>
#include <span>

#include "absl/container/flat_hash_map.h"
#include "client/agent/stacks/code.h"
#include "client/agent/stacks/script_stack.h"
#include "client/interpreter/frames.h"

namespace ranktap::agent {

// For one thread at a time.
class ScriptReader {
 public:
  // Both must outlive it.
  ScriptReader(Modules& modules, Frames& frames) : modules_(modules), frames_(frames) {}

  ScriptStack Read(const Mappings& mappings, pid_t thread);
  // For frames that the thread has copied itself, the innermost first, with the ids that they had
  // then, if those are known.
  ScriptStack Name(const Mappings& mappings, std::span<const interpreter::RawFrame> raw,
                   const uint64_t* ids = nullptr);

 private:
  struct Memory {
    bool Read(uint64_t address, void* into, size_t bytes) const;

    pid_t pid;
  };
  using Reader = interpreter::Frames<Memory>;

  const Mappings::Interpreter& InterpreterOf(const Mappings& mappings);
  static uint64_t StateOf(const Reader& reader, const Mappings::Interpreter& python, pid_t thread);
  const interpreter::Place* PlaceOf(const Reader& reader, pid_t pid, interpreter::RawFrame frame);
  ScriptStack::Entry EntryOf(const interpreter::Place& place, int line, bool is_called_by_c);

  Modules& modules_;
  Frames& frames_;
  absl::flat_hash_map<std::pair<pid_t, uint64_t>, std::unique_ptr<interpreter::Place>> places_;
};

}  // namespace ranktap::agent
