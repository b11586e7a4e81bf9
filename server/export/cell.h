// The values (Cell) and columns (Field) of exported tables, and how JSON and CSV spell them. The
// tables of flat.h and the records of records.h are made of these.

#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace ranktap::exporting {

using Record = nlohmann::ordered_json;
// The steps of a path, the outermost first.
using Names = std::vector<std::string>;

// "a/b". A slash or a backslash in a name gets a backslash in front.
std::string JoinPath(const Names& names);

// One value. Its text must be valid UTF-8, and what it is given by reference must outlive it.
class Cell {
 public:
  Cell() = default;  // Null.
  Cell(std::same_as<bool> auto truth) : value_(truth) {}
  Cell(std::signed_integral auto number) : value_(int64_t{number}) {}
  Cell(uint64_t number) : value_(number) {}
  Cell(double number) : value_(number) {}
  Cell(const std::string& text) : value_(std::in_place_type<std::string_view>, text) {}
  Cell(std::string&& text) : value_(std::in_place_type<std::string>, std::move(text)) {}
  Cell(const Names& names) : value_(&names) {}
  Cell(Names&& names) = delete;
  template <class T>
  Cell(const std::optional<T>& maybe) : Cell(maybe ? Cell(*maybe) : Cell()) {}
  // Any other list or map.
  static Cell Nested(const Record& record);

  // In both, a number that is not finite is null.
  Record ToRecord() const;
  void AppendJson(std::string& text) const;
  // Text that a spreadsheet would take for a formula gets an apostrophe in front.
  void AppendCsv(std::string& text) const;

 private:
  struct Json {
    Record record;
  };

  std::variant<std::monostate, bool, int64_t, uint64_t, double, std::string_view, std::string,
               const Names*, Json>
      value_;
};

template <class Item>
struct Field {
  std::string name;
  std::function<Cell(const Item&)> of;
};

// A Field, by an expression of `it`.
#define RANKTAP_FIELD(name, ...)                           \
  {                                                        \
    name, [](const auto& it) { return Cell(__VA_ARGS__); } \
  }

Cell If(bool is_known, auto number) { return is_known ? Cell(number) : Cell(); }

template <class Item>
using Fields = std::vector<Field<Item>>;

template <class Item>
Fields<Item> operator+(Fields<Item> fields, const Fields<Item>& more) {
  fields.insert(fields.end(), more.begin(), more.end());
  return fields;
}

template <class Item>
Record RecordOf(const Fields<Item>& fields, const Item& item) {
  Record record;
  for (const auto& [name, of] : fields) record[name] = of(item).ToRecord();
  return record;
}

inline double Seconds(std::integral auto nanoseconds) {
  return static_cast<double>(nanoseconds) / 1e9;
}

}  // namespace ranktap::exporting
