#include "server/export/formats.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/os/system.h"
#include "core/text/text.h"

namespace ranktap::exporting {

// Each is in the file of its name.
std::vector<std::string> CsvTables();
std::vector<std::string> FoldedTables();

Writer WriteJson;
Writer WriteCsv;
Writer WriteHtml;
Writer WriteHdf5;
Writer WriteFolded;
Writer WriteCaliper;
Writer WritePerfetto;
Writer WriteArchive;

namespace {

constexpr Format kFormats[] = {
    {"json", ".json", "all tables, for data frames", WriteJson},
    {"csv", ".csv", "one table, for spreadsheets", WriteCsv, CsvTables},
    {"html", ".html .htm", "these pages in one file, to send", WriteHtml},
    {"hdf5", ".h5 .hdf5", "arrays, for h5py", WriteHdf5, nullptr, true},
    {"folded", ".folded", "flame graphs, for speedscope", WriteFolded, FoldedTables},
    {"caliper", ".caliper.json .caliper", "a call tree, for Hatchet", WriteCaliper},
    {"perfetto", ".perfetto.json .trace.json .perfetto", "a timeline, for Perfetto", WritePerfetto},
    {"ranktap", ".ranktap", "everything, for ranktap import", WriteArchive, nullptr, true},
};

}  // namespace

std::vector<std::string> FormatNames() {
  std::vector<std::string> names;
  for (const Format& format : kFormats) names.emplace_back(format.name);
  return names;
}

absl::StatusOr<Format> FormatNamed(const std::string& name) {
  const std::string plain = absl::AsciiStrToLower(absl::StripAsciiWhitespace(name));
  for (const Format& format : kFormats) {
    if (plain == format.name || "." + plain == Split(format.extensions, " ").front()) return format;
  }
  return absl::InvalidArgumentError(
      absl::StrCat("format: \"", name, "\" is not one of: ", absl::StrJoin(FormatNames(), ", ")));
}

absl::StatusOr<Format> FormatOfFile(const std::string& path) {
  const std::string name = absl::AsciiStrToLower(fs::path(path).filename().string());
  if (!fs::path(name).has_extension()) return FormatNamed("json");
  std::vector<std::string> known;
  const Format* best = nullptr;
  size_t longest = 0;
  for (const Format& format : kFormats) {
    const std::vector<std::string_view> extensions = Split(format.extensions, " ");
    for (std::string_view extension : extensions) {
      if (!name.ends_with(extension) || extension.size() < longest) continue;
      best = &format;
      longest = extension.size();
    }
    known.emplace_back(extensions.front());
  }
  if (best != nullptr) return *best;
  return absl::InvalidArgumentError(absl::StrCat(
      "format: the name ", path, " does not tell it; give one, or end the name in one of ",
      absl::StrJoin(known, " ")));
}

v1::ListFormatsResponse ListFormats() {
  v1::ListFormatsResponse response;
  for (const Format& format : kFormats) {
    v1::ListFormatsResponse::Format& listed = *response.add_formats();
    listed.set_name(format.name);
    listed.set_extension(std::string(Split(format.extensions, " ").front()));
    listed.set_purpose(format.purpose);
    if (format.tables == nullptr) continue;
    for (const std::string& table : format.tables()) listed.add_tables(table);
  }
  return response;
}

}  // namespace ranktap::exporting
