// Figures and users' text, as people read them.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace ranktap {

// Valid UTF-8 for any bytes. A stray byte becomes U+FFFD and its two hex digits, and a real
// U+FFFD is doubled, so that distinct inputs stay distinct.
std::string ValidUtf8(absl::string_view bytes);

// `text` with everything that would steer a terminal written as an escape.
std::string Printable(absl::string_view text);

// A command line that a shell would split into `words` again.
std::string ShellLine(const std::vector<std::string>& words);

// Any number, for showing: no more digits are shown than a double has.
struct Quantity {
  template <class Number>
  Quantity(Number number) : value(static_cast<double>(number)) {}

  double value;
};

// Three significant figures and a unit: "1.50 ms", "12.3 s", "2h 05m"; "4.20 MB".
std::string FormatTime(Quantity time);  // In nanoseconds.
std::string FormatBytes(Quantity bytes);
// "1,234,567".
std::string FormatCount(uint64_t count);
// "42%", or "0.3%" below one percent; "0%" if `whole` is zero.
std::string FormatShare(Quantity part, Quantity whole);
// "SIGSEGV ", or "signal 40".
std::string SignalName(int signal);
// "1 rank", "1,024 ranks".
std::string Plural(uint64_t count, absl::string_view noun);

}  // namespace ranktap
