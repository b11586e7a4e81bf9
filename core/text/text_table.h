// Lays text out for people, in wrapped lines and tables. The commands and the region API's reports
// use it. All of it passes through Printable(), since names come from programs.

#pragma once

#include <string>
#include <vector>

#include "core/text/text.h"

namespace ranktap {

inline constexpr size_t kColumns = 100;

// Lines of at most `columns`: `lead` and then the words of `text`, which hang under each other.
std::string Wrap(Text lead, Text text, size_t columns = kColumns);

// At most `width` columns; a longer text loses its middle.
std::string Shorten(Text text, size_t width);

// Columns that fit in a width: the widest text gives way. Headings that start with '>' are for
// figures, which are set to the right and never cut.
class TextTable {
 public:
  explicit TextTable(std::vector<std::string> headings);

  void Add(std::vector<std::string> cells);
  size_t size() const { return rows_.size() - 1; }
  std::string Render(size_t columns = kColumns) const;

 private:
  std::vector<bool> is_figure_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace ranktap
