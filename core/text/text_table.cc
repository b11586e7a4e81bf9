#include "core/text/text_table.h"

#include <algorithm>
#include <numeric>

namespace ranktap {
namespace {

constexpr size_t kGap = 2;

bool StartsCharacter(char byte) { return (byte & 0xc0) != 0x80; }

size_t WidthOf(Text text) { return std::ranges::count_if(text, StartsCharacter); }

// Where character number `count` starts.
size_t PlaceOf(Text text, size_t count) {
  size_t place = 0;
  while (place < text.size() && (!StartsCharacter(text[place]) || count-- > 0)) ++place;
  return place;
}

}  // namespace

std::string Wrap(Text lead, Text text, size_t columns) {
  const size_t indent = WidthOf(lead);
  std::string lines(lead);
  size_t column = indent;
  const std::string printable = Printable(text);
  for (std::string_view whole : Split(printable, " ")) {
    const std::string word = Shorten(whole, columns - indent);
    const bool fits = column + 1 + WidthOf(word) <= columns;
    if (column > indent) lines += fits ? " " : "\n" + std::string(indent, ' ');
    column = (column > indent && fits ? column + 1 : indent) + WidthOf(word);
    lines += word;
  }
  return lines + "\n";
}

std::string Shorten(Text text, size_t width) {
  const size_t whole = WidthOf(text);
  if (whole <= width) return std::string(text);
  const size_t head = (width - 1) / 2;
  return std::string(text.substr(0, PlaceOf(text, head)))
      .append("…")
      .append(text.substr(PlaceOf(text, whole - (width - 1 - head))));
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

std::string TextTable::Render(size_t columns) const {
  std::vector<size_t> widths(is_figure_.size());
  for (const auto& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], std::min(WidthOf(row[i]), columns));
  }
  while (std::accumulate(widths.begin(), widths.end(), kGap * (widths.size() - 1)) > columns) {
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
      line += (is_figure_[i] ? padding + cell : cell + padding) + std::string(kGap, ' ');
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

}  // namespace ranktap
