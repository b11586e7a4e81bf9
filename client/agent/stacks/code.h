// Which file's code a process has at which address. The Unwinder and FindFramePointer() look
// addresses up here.

#pragma once

#include <sys/types.h>

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/agent/stacks/module.h"
#include "client/interpreter/layout.h"

namespace ranktap::agent {

// The executable mappings of a process, at one moment.
class Mappings {
 public:
  struct Mapping {
    // Its file as the process sees it. Nothing for one that has been deleted, but for the program.
    Descriptor Open(pid_t pid) const;

    uint64_t start = 0;
    uint64_t end = 0;
    uint64_t file_offset = 0;
    uint64_t inode = 0;
    std::string path;
    bool is_deleted = false;

    // For the unwinder, which opens the file only when a stack leads there.
    mutable Module* module = nullptr;
    mutable uint64_t load_address = 0;
  };

  // Its Python, if `layout` is not null.
  struct Interpreter {
    const interpreter::Layout* layout = nullptr;
    uint64_t runtime = 0;
    uint64_t code_type = 0;
    const char* caveat = nullptr;  // Why it has one that cannot be read.
  };

  static absl::StatusOr<Mappings> Of(pid_t pid);
  // `text` is that of its file `maps`.
  static Mappings In(const std::string& text, pid_t pid);

  pid_t pid() const { return pid_; }
  // The file name of its MPI library, or empty.
  std::string MpiLibrary() const;
  bool has_interpreter() const { return has_interpreter_; }
  // Null outside the code of files.
  const Mapping* At(uint64_t address) const;
  std::span<const Mapping> all() const { return mappings_; }

  // For the ScriptReader, which looks for it once.
  mutable std::optional<Interpreter> python;

 private:
  pid_t pid_ = 0;
  bool has_interpreter_ = false;
  std::vector<Mapping> mappings_;  // In order.
};

// The files behind mappings, each opened once for all ranks.
class Modules {
 public:
  // False for one that has been deleted, unless it was opened before or is the program itself.
  Module& Behind(const Mappings::Mapping& mapping, pid_t pid);

 private:
  std::deque<Module> modules_;  // None is closed, since older mappings may point to it.
  std::map<std::pair<std::string, uint64_t>, Module*> latest_;  // By path and inode.
};

}  // namespace ranktap::agent
