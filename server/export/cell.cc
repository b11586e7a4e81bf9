#include "server/export/cell.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

namespace ranktap::exporting {
namespace {

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

void AppendNumber(auto number, std::string& text) {
  char digits[32];
  const std::string_view written(digits, std::to_chars(digits, std::end(digits), number).ptr);
  text += written;
  // So that a data frame's column has one type.
  if (std::is_same_v<decltype(number), double> && written.find_first_of(".e") == std::string::npos)
    text += ".0";
}

void AppendJsonString(std::string_view string, std::string& text) {
  const auto is_plain = [](unsigned char byte) {
    return byte >= ' ' && byte != '"' && byte != '\\';
  };
  if (std::ranges::all_of(string, is_plain)) {
    text.append(1, '"').append(string).append(1, '"');
  } else {
    text += Record(string).dump();
  }
}

// As in RFC 4180. An apostrophe gets one too, so that distinct names stay distinct.
void AppendCsvString(std::string_view string, std::string& text) {
  const size_t start = std::min(string.find_first_not_of(' '), string.size());
  const bool is_formula = string.substr(start, 1).find_first_of("=+-@'\t\r\n") == 0;
  const bool needs_quotes = string.find_first_of(",;\"\t\r\n") != std::string::npos;
  text.append(needs_quotes ? "\"" : "").append(is_formula ? "'" : "");
  for (char byte : string) text.append(byte == '"' ? 2 : 1, byte);
  text.append(needs_quotes ? "\"" : "");
}

}  // namespace

std::string JoinPath(const Names& names) {
  return absl::StrJoin(names, "/", [](std::string* joined, const std::string& name) {
    *joined += name.find_first_of("\\/") == std::string::npos
                   ? name
                   : absl::StrReplaceAll(name, {{"\\", "\\\\"}, {"/", "\\/"}});
  });
}

Cell Cell::Nested(const Record& record) {
  Cell cell;
  cell.value_.emplace<Json>(Json{record});
  return cell;
}

Record Cell::ToRecord() const {
  return std::visit(
      Overloaded{[](std::monostate) { return Record(); },
                 [](double number) { return std::isfinite(number) ? Record(number) : Record(); },
                 [](const Names* names) { return Record(*names); },
                 [](const Json& json) { return json.record; },
                 [](const auto& value) { return Record(value); }},
      value_);
}

void Cell::AppendJson(std::string& text) const {
  std::visit(Overloaded{[&](std::monostate) { text += "null"; },
                        [&](bool truth) { text += truth ? "true" : "false"; },
                        [&](int64_t number) { AppendNumber(number, text); },
                        [&](uint64_t number) { AppendNumber(number, text); },
                        [&](double number) {
                          std::isfinite(number) ? AppendNumber(number, text) : void(text += "null");
                        },
                        [&](std::string_view string) { AppendJsonString(string, text); },
                        [&](const Names* names) {
                          text += '[';
                          for (const std::string& name : *names) {
                            if (&name != names->data()) text += ',';
                            AppendJsonString(name, text);
                          }
                          text += ']';
                        },
                        [&](const Json& json) { text += json.record.dump(); }},
             value_);
}

void Cell::AppendCsv(std::string& text) const {
  std::visit(Overloaded{[](std::monostate) {},
                        [&](double number) {
                          if (std::isfinite(number)) AppendNumber(number, text);
                        },
                        [&](std::integral auto) { AppendJson(text); },
                        [&](std::string_view string) { AppendCsvString(string, text); },
                        [&](const Names* names) { AppendCsvString(JoinPath(*names), text); },
                        [&](const Json& json) { AppendCsvString(json.record.dump(), text); }},
             value_);
}

}  // namespace ranktap::exporting
