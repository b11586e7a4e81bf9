#include "client/agent/proc/thread_files.h"

#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace ranktap::agent {

IoCounts IoCounts::In(const std::string& io_file) {
  const auto number = [&](const char* label) { return NumberAfter(io_file, label); };
  return {number("rchar:"), number("wchar:"), number("syscr:") + number("syscw:"),
          number("read_bytes:") + number("write_bytes:")};
}

ThreadFiles::ThreadFiles(pid_t process, pid_t thread)
    : ThreadFiles(absl::StrCat("/proc/", process, "/task/", thread)) {}

ThreadFiles::ThreadFiles(const std::string& folder)
    : schedstat_(folder + "/schedstat"),
      io_(folder + "/io"),
      stat_(folder + "/stat"),
      syscall_(folder + "/syscall") {}

std::optional<ThreadFiles::Times> ThreadFiles::ReadTimes() const {
  const std::string text = schedstat_.Read();
  if (text.empty() || text == "0 0 0\n") return std::nullopt;
  return Times{NumberAfter(text, ""), NumberAfter(text, " ")};
}

ThreadFiles::Stat ThreadFiles::ReadStat() const {
  constexpr size_t kKernelTicks = 15 - 3;
  constexpr size_t kCore = 39 - 3;
  const std::vector<std::string> fields = FieldsOfStat(stat_.Read());
  if (fields.size() <= kCore) return {};
  return {fields[0][0],
          NumberAfter(fields[kKernelTicks], "") * (1'000'000'000 / sysconf(_SC_CLK_TCK)),
          std::atoi(fields[kCore].c_str())};
}

// The file has "running"; or the call's number and arguments, or else -1, and then two registers.
ThreadFiles::Call ThreadFiles::ReadCall() const {
  const std::string text = syscall_.Read();
  if (text == "running\n") return {Call::State::kRunning};
  const std::vector<std::string> words = absl::StrSplit(text, ' ');
  if (words.size() < 3) {
    const char state = ReadStat().state;
    if (state == 'X' || state == 'Z') return {};
    return {state == 'R' ? Call::State::kRunning : Call::State::kBlocked, state == 'D'};
  }
  const auto word = [&](size_t at) { return std::strtoull(words[at].c_str(), nullptr, 16); };
  return {Call::State::kBlocked,       false,
          std::atoi(words[0].c_str()), {word(1), word(2)},
          word(words.size() - 2),      word(words.size() - 1)};
}

}  // namespace ranktap::agent
