#include "core/wire/archive.h"

#include <zlib.h>

#include <cstring>

#include "core/wire/bounded.h"

namespace ranktap {
namespace {

constexpr size_t kSizeBytes = sizeof(uint32_t);

}  // namespace

absl::StatusOr<std::string> Pack(const v1::ArchivePart& part) {
  const std::string plain = part.SerializeAsString();
  uLongf packed_size = compressBound(plain.size());
  if (kSizeBytes + packed_size > kMaxRecordBytes)
    return absl::OutOfRangeError("a part of the job is over the 64 MiB that an archive allows");
  const auto size = static_cast<uint32_t>(plain.size());
  std::string record(kSizeBytes + packed_size, '\0');
  std::memcpy(record.data(), &size, kSizeBytes);
  if (compress2(reinterpret_cast<Bytef*>(&record[kSizeBytes]), &packed_size,
                reinterpret_cast<const Bytef*>(plain.data()), size, Z_BEST_SPEED) != Z_OK)
    return absl::ResourceExhaustedError("there is no memory to compress the archive");
  record.resize(kSizeBytes + packed_size);
  return record;
}

uint32_t UnpackedBytes(const std::string& record) {
  uint32_t size = 0;
  std::memcpy(&size, record.data(), std::min(kSizeBytes, record.size()));
  return size;
}

std::optional<v1::ArchivePart> Unpack(const std::string& record) {
  uLongf size = UnpackedBytes(record);
  if (record.size() <= kSizeBytes || size > kMaxRecordBytes) return std::nullopt;
  std::string plain(size, '\0');
  v1::ArchivePart part;
  if (uncompress(reinterpret_cast<Bytef*>(plain.data()), &size,
                 reinterpret_cast<const Bytef*>(&record[kSizeBytes]),
                 record.size() - kSizeBytes) != Z_OK ||
      size != plain.size() || !ParseWithin(kMostParsedRecordBytes, plain, part).ok())
    return std::nullopt;
  return part;
}

}  // namespace ranktap
