// Parses a message from outside only if it will fit. Two bytes on the wire can stand for an object
// of hundreds, so a limit on a message's size does not bound its memory.

#pragma once

#include <google/protobuf/message.h>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace ranktap {

// For a call or a delivery, and for a record of a file.
inline constexpr size_t kMostParsedBytes = 256 << 20;
inline constexpr size_t kMostParsedRecordBytes = 1 << 30;

// Returns roughly what the message takes. One that would take over `most` is not parsed at all.
absl::StatusOr<size_t> ParseWithin(size_t most, absl::string_view bytes,
                                   google::protobuf::Message& message);

}  // namespace ranktap
