#include "core/wire/source.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/os/system.h"

namespace ranktap {

std::string WithoutParameters(const std::string& symbol) {
  // A name from debug information has none, but may have brackets of its own.
  if (symbol.ends_with("operator()") ||
      symbol.find_first_of(">:", symbol.rfind(')')) != std::string::npos)
    return symbol;
  int depth = 0;
  for (size_t at = symbol.rfind(')'); at != std::string::npos; --at) {
    depth += symbol[at] == ')' ? 1 : symbol[at] == '(' ? -1 : 0;
    if (depth == 0) return symbol.substr(0, at);
  }
  return symbol;
}

std::string PlaceOf(const v1::Source& source, const std::string& module) {
  const std::string function = WithoutParameters(source.symbol());
  if (!source.file().empty())
    return absl::StrCat(fs::path(source.file()).filename().string(), ":", source.line(), " ",
                        function);
  if (!function.empty()) return absl::StrFormat("%s+%#x", function, source.symbol_offset());
  return source.offset() == 0
             ? "(unknown)"
             : absl::StrFormat("%s+%#x", fs::path(module).filename().string(), source.offset());
}

std::string PlaceOf(const v1::Frame& frame) {
  const std::string module = fs::path(frame.module()).filename();
  if (frame.line() != 0)
    return absl::StrCat(fs::path(frame.file()).filename().string(), ":", frame.line(), " ",
                        frame.function());
  if (!frame.function().empty()) return frame.function();
  return frame.offset() == 0 ? absl::StrCat("(no symbol, in ", module, ")")
                             : absl::StrFormat("%s+%#x", module, frame.offset());
}

}  // namespace ranktap
