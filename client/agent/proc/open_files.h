// Tells which file a thread of another process is reading or writing. RankLooks has one for each
// rank. It never makes a file system do any work.

#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "absl/time/time.h"
#include "client/agent/proc/process.h"
#include "client/agent/proc/thread_files.h"

namespace ranktap::agent {

// A path, or kUnknownFile; or nothing for what is no file, such as a pipe, a socket or a terminal.
using FileName = std::optional<std::string>;

// A system call that may work on a file.
struct FileCall {
  // Null for any other. The name is that of the C library's function.
  static const FileCall* Numbered(int number);
  static const FileCall* Named(std::string_view name);

  enum Subject : uint8_t { kDescriptor, kFirstPath, kSecondPath, kUntold };

  const char* name;
  int number;
  Subject subject;
};

class OpenFiles {
 public:
  // `process` must outlive it.
  explicit OpenFiles(const Process& process) : process_(process) {}

  FileName Of(const FileCall& call, std::array<uint64_t, 2> arguments, absl::Time now);
  // For I/O whose call is not known, by which files have moved since the last guess. `io` is the
  // thread's.
  FileName Guess(const IoCounts& io, absl::Time now);

 private:
  FileName Behind(int descriptor) const;
  FileName AtPath(uint64_t address) const;

  const Process& process_;
  std::map<std::pair<int, std::string>, uint64_t> positions_;  // By descriptor and path.
  IoCounts guessed_io_;
  FileName guess_;
  absl::Time guessed_at_ = absl::InfinitePast();
  absl::Time saw_stream_at_ = absl::InfinitePast();
};

}  // namespace ranktap::agent
