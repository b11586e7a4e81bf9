#include "server/export/formats.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace ranktap::exporting {
namespace {

constexpr struct {
  const char* name;
  absl::Status (*write)(store::Store&, const v1::Job&, const Sink&);
} kFormats[] = {
    {"json", WriteJson},
};

}  // namespace

absl::Status Export(store::Store& store, const v1::Job& job, const std::string& format,
                    const Sink& sink) {
  std::string names;
  for (const auto& [name, write] : kFormats) {
    if (absl::AsciiStrToLower(format) == name) return write(store, job, sink);
    absl::StrAppend(&names, names.empty() ? "" : ", ", name);
  }
  return absl::InvalidArgumentError(
      absl::StrCat("format: \"", format, "\" is not one of: ", names));
}

}  // namespace ranktap::exporting
