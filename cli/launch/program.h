// Finds a program's file, and reads from it which libraries the program links. `ranktap run` uses
// it to check its command and to tell if ranks link our library; `doctor` and main() only look
// programs up.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/os/system.h"

namespace ranktap::cli {

// The file that exec would run for `name`.
absl::StatusOr<fs::path> FindProgram(const std::string& name);

struct Linkage {
  bool has_interpreter = false;  // The dynamic linker. A shared library has none.
  bool is_static = false;
  std::vector<std::string> libraries;  // Those that it names itself.
};

// Nothing for a script, or for anything else that is not ELF.
std::optional<Linkage> LinkageOf(const fs::path& program);

// The first of a command's words that names a static program.
std::optional<std::string> FirstStaticProgram(const std::vector<std::string>& command);

}  // namespace ranktap::cli
