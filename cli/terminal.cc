#include "cli/terminal.h"

#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/system.h"
#include "core/text.h"

namespace ranktap::cli {
namespace {

constexpr size_t kGap = 2;

bool StartsCharacter(char byte) { return (byte & 0xc0) != 0x80; }

size_t WidthOf(absl::string_view text) { return absl::c_count_if(text, StartsCharacter); }

// Where character number `count` starts.
size_t PlaceOf(absl::string_view text, size_t count) {
  size_t place = 0;
  while (place < text.size() && (!StartsCharacter(text[place]) || count-- > 0)) ++place;
  return place;
}

}  // namespace

void Say(absl::string_view line) {
  WriteAll(STDERR_FILENO, absl::StrCat("ranktap: ", Printable(line), "\n"), "stderr").IgnoreError();
}

absl::Status Print(absl::string_view text) { return WriteAll(STDOUT_FILENO, text, "stdout"); }

std::string Wrap(absl::string_view lead, absl::string_view text) {
  const size_t indent = WidthOf(lead);
  std::string lines(lead);
  size_t column = indent;
  for (absl::string_view whole : absl::StrSplit(Printable(text), ' ', absl::SkipEmpty())) {
    const std::string word = Shorten(whole, kColumns - indent);
    const bool fits = column + 1 + WidthOf(word) <= kColumns;
    if (column > indent) lines += fits ? " " : "\n" + std::string(indent, ' ');
    column = (column > indent && fits ? column + 1 : indent) + WidthOf(word);
    lines += word;
  }
  return lines + "\n";
}

std::string Shorten(absl::string_view text, size_t width) {
  const size_t whole = WidthOf(text);
  if (whole <= width) return std::string(text);
  const size_t head = (width - 1) / 2;
  return absl::StrCat(text.substr(0, PlaceOf(text, head)), "…",
                      text.substr(PlaceOf(text, whole - (width - 1 - head))));
}

TextTable::TextTable(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    is_figure_.push_back(heading.starts_with('>'));
    if (is_figure_.back()) heading.erase(0, 1);
  }
  Add(std::move(headings));
}

void TextTable::Add(std::vector<std::string> cells) {
  cells.resize(is_figure_.size());
  for (std::string& cell : cells) cell = Printable(cell);
  rows_.push_back(std::move(cells));
}

std::string TextTable::Render() const {
  std::vector<size_t> widths(is_figure_.size());
  for (const auto& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], std::min(WidthOf(row[i]), kColumns));
  }
  while (absl::c_accumulate(widths, kGap * (widths.size() - 1)) > kColumns) {
    size_t* widest = nullptr;
    for (size_t i = 0; i < widths.size(); ++i) {
      if (!is_figure_[i] && widths[i] > (widest == nullptr ? 12 : *widest)) widest = &widths[i];
    }
    if (widest == nullptr) break;
    --*widest;
  }
  std::string text;
  for (const auto& row : rows_) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      if (widths[i] == 0) continue;
      const std::string cell = Shorten(row[i], widths[i]);
      const std::string padding(widths[i] - WidthOf(cell), ' ');
      absl::StrAppend(&line, is_figure_[i] ? padding + cell : cell + padding,
                      std::string(kGap, ' '));
    }
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return text;
}

}  // namespace ranktap::cli
