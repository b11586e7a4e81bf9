// Formats figures and users' text for people to read. The commands, the collector and the agent use
// it. So do ranks, so no locale changes it.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ranktap {

// Any text. Abseil's string_view is not always the standard's.
struct Text : std::string_view {
  Text(const char* text) : std::string_view(text) {}
  template <class String>
  requires requires(String text) { text.size(); }
  Text(const String& text) : std::string_view(text.data(), text.size()) {}
};

// Valid UTF-8 for any bytes. A stray byte becomes U+FFFD and its two hex digits, and a real
// U+FFFD is doubled, so that distinct inputs stay distinct.
std::string ValidUtf8(Text bytes);

// `text` with everything that would steer a terminal written as an escape.
std::string Printable(Text text);

// A command line that a shell would split into `words` again.
std::string ShellLine(const std::vector<std::string>& words);

// The parts of `text` between any of `separators`, less empty ones.
std::vector<std::string_view> Split(std::string_view text, std::string_view separators);

// Any number, for showing: no more digits are shown than a double has.
struct Quantity {
  template <class Number>
  Quantity(Number number) : value(static_cast<double>(number)) {}

  double value;
};

// Three significant figures and a unit: "1.50 ms", "12.3 s", "2h 05m"; "-4.20 MB".
std::string FormatTime(Quantity time);  // In nanoseconds.
std::string FormatBytes(Quantity bytes);
// "1,234,567".
std::string FormatCount(uint64_t count);
// A whole number below 10^15 as a count; any other as "0.250", "12.3" or "1.50e-09".
std::string FormatNumber(Quantity number);
// "42%", or "0.3%" below one percent; "0%" if `whole` is zero.
std::string FormatShare(Quantity part, Quantity whole);
// One of "▁" to "█", for a share from 0 to 1.
const char* BarOf(double share);
// "SIGSEGV", or "signal 40".
std::string SignalName(int signal);
// "1 rank", "1,024 ranks".
std::string Plural(uint64_t count, Text noun);

}  // namespace ranktap
