// The one list of export formats.

#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ranktap/v1/query.pb.h"

namespace ranktap::exporting {

class Source;

// `table` is empty, or one of the format's.
using Writer = absl::Status(Source& source, const std::string& table);

struct Format {
  const char* name;
  const char* endings;  // Of files' names, between spaces.
  const char* purpose;
  Writer* write;
  std::vector<std::string> (*tables)() = nullptr;  // If a file holds just one of them.
  bool is_binary = false;
};

std::vector<std::string> FormatNames();
// An error begins with "format: ".
absl::StatusOr<Format> FormatNamed(const std::string& name);
// By its ending, or JSON for a name with none.
absl::StatusOr<Format> FormatOfFile(const std::string& path);

v1::ListFormatsResponse ListFormats();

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

}  // namespace ranktap::exporting
