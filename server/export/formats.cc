#include "server/export/formats.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/system.h"
#include "core/text.h"

namespace ranktap::exporting {
namespace {

// A longer ending comes before a shorter one that it ends in.
constexpr Format kFormats[] = {
    {"caliper", ".caliper.json .caliper", WriteCaliper},
    {"perfetto", ".perfetto.json .trace.json .perfetto", WritePerfetto},
    {"json", ".json", WriteJson},
    {"csv", ".csv", WriteCsv, true},
    {"html", ".html .htm", WriteHtml},
    {"hdf5", ".h5 .hdf5", WriteHdf5, false, true},
    {"folded", ".folded", WriteFolded, true},
    {"ranktap", ".ranktap", WriteArchive, false, true},
};

}  // namespace

absl::StatusOr<Format> FormatNamed(const std::string& name) {
  const std::string plain = absl::AsciiStrToLower(absl::StripAsciiWhitespace(name));
  for (const Format& format : kFormats) {
    if (plain == format.name || "." + plain == Split(format.endings, " ").front()) return format;
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "format: \"", name, "\" is not one of: ",
      absl::StrJoin(kFormats, ", ",
                    [](std::string* text, const Format& format) { *text += format.name; })));
}

absl::StatusOr<Format> FormatOfFile(const std::string& path) {
  const std::string name = absl::AsciiStrToLower(fs::path(path).filename().string());
  if (!fs::path(name).has_extension()) return FormatNamed("json");
  std::vector<std::string> known;
  for (const Format& format : kFormats) {
    const std::vector<std::string_view> endings = Split(format.endings, " ");
    for (std::string_view ending : endings) {
      if (name.ends_with(ending)) return format;
    }
    known.emplace_back(endings.front());
  }
  return absl::InvalidArgumentError(absl::StrCat("format: give one, or a file that ends in one of ",
                                                 absl::StrJoin(known, " "), ", unlike ", path));
}

}  // namespace ranktap::exporting
