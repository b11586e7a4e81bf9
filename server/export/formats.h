// The one list of export formats.

#pragma once

#include <functional>
#include <string>

#include "absl/status/status.h"
#include "server/store/store.h"

namespace ranktap::exporting {

// Takes the next piece of a file. A failure ends the export.
using Sink = std::function<absl::Status(std::string piece)>;

absl::Status Export(store::Store& store, const v1::Job& job, const std::string& format,
                    const Sink& sink);

// Each format's writer.
absl::Status WriteJson(store::Store& store, const v1::Job& job, const Sink& sink);

}  // namespace ranktap::exporting
