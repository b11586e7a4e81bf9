// A small file of /proc or /sys that is read again and again, and the means to pick figures out of
// such files. Process, ThreadFiles and NodeWatch use them.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "core/os/descriptor.h"

namespace ranktap::agent {

// It stays open from its first use: to find it costs as much again as to read it.
class KernelFile {
 public:
  explicit KernelFile(std::string path = "") : path_(std::move(path)) {}

  // Empty if it is not there, or may not be read.
  std::string Read() const;

 private:
  std::string path_;
  mutable Descriptor file_;
};

// What follows the first `label`. Empty, or zero, if there is none.
std::string WordAfter(const std::string& text, const std::string& label);
uint64_t NumberAfter(const std::string& text, const std::string& label);

// The fields of a `stat` file from the third, the state, on.
std::vector<std::string> FieldsOfStat(absl::string_view stat);

}  // namespace ranktap::agent
