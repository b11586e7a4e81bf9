// The one list of export formats.

#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace ranktap::exporting {

class Source;

// `table` is empty unless the format has tables.
using Writer = absl::Status(Source& source, const std::string& table);

struct Format {
  const char* name;
  const char* endings;  // Of files' names, between spaces.
  Writer* write;
  bool has_tables = false;
  bool is_binary = false;
};

// An error begins with "format: ".
absl::StatusOr<Format> FormatNamed(const std::string& name);
// By its ending, or JSON for a name with none.
absl::StatusOr<Format> FormatOfFile(const std::string& path);

Writer WriteJson;
Writer WriteCsv;
Writer WriteHtml;
Writer WriteHdf5;
Writer WriteFolded;
Writer WriteCaliper;
Writer WritePerfetto;
Writer WriteArchive;

}  // namespace ranktap::exporting
