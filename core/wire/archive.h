// The records of an archive: each a v1::ArchivePart, compressed. The collector packs them to export
// jobs, and unpacks them to import. docs/formats.md gives the layout.

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/wire/record_file.h"
#include "ranktap/v1/archive.pb.h"

namespace ranktap {

inline constexpr RecordFormat kArchive = {"ranktap-arch", 1, "an archive"};
inline constexpr uint64_t kMaxArchiveBytes = uint64_t{8} << 30;  // Unpacked.

// Fails if the part is too large for a record.
absl::StatusOr<std::string> Pack(const v1::ArchivePart& part);

// What a record says that it unpacks to.
uint32_t UnpackedBytes(const std::string& record);
// Empty if it is damaged. It never takes more memory than kMaxRecordBytes allows.
std::optional<v1::ArchivePart> Unpack(const std::string& record);

}  // namespace ranktap
