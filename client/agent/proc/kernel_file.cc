#include "client/agent/proc/kernel_file.h"

#include <fcntl.h>

#include <algorithm>

#include "absl/strings/str_split.h"
#include "core/os/system.h"

namespace ranktap::agent {

std::string KernelFile::Read() const {
  if (!file_) file_ = Descriptor(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  char text[8192];
  const ssize_t size = pread(*file_, text, sizeof text, 0);
  if (size == sizeof text) return ReadFile(path_).value_or("");
  return {text, static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

std::string WordAfter(const std::string& text, const std::string& label) {
  const size_t at = text.find(label);
  const size_t start =
      at == std::string::npos ? at : text.find_first_not_of(" \t", at + label.size());
  return start == std::string::npos ? ""
                                    : text.substr(start, text.find_first_of(" \n", start) - start);
}

uint64_t NumberAfter(const std::string& text, const std::string& label) {
  return std::strtoull(WordAfter(text, label).c_str(), nullptr, 10);
}

std::vector<std::string> FieldsOfStat(absl::string_view stat) {
  return absl::StrSplit(stat.substr(stat.rfind(')') + 1), absl::ByAnyChar(" \n"),
                        absl::SkipEmpty());
}

}  // namespace ranktap::agent
