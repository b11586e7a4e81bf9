// The one list of export formats, each with the function that writes it. The collector's ExportJob
// and ListFormats read it, and so do the commands, to check a format's name and to list them.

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
  const char* extensions;  // Of files' names, between spaces.
  const char* purpose;
  Writer* write;
  std::vector<std::string> (*tables)() = nullptr;  // If a file holds just one of them.
  bool is_binary = false;
};

std::vector<std::string> FormatNames();
// An error begins with "format: ".
absl::StatusOr<Format> FormatNamed(const std::string& name);
// By its extension, or JSON for a name with none.
absl::StatusOr<Format> FormatOfFile(const std::string& path);

v1::ListFormatsResponse ListFormats();

}  // namespace ranktap::exporting
