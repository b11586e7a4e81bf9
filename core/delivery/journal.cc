#include "core/delivery/journal.h"

#include <fcntl.h>
#include <zlib.h>

#include <bit>
#include <cstring>
#include <string>

#include "absl/strings/str_cat.h"
#include "core/status.h"

namespace ranktap {
namespace {

static_assert(std::endian::native == std::endian::little);

struct FileHeader {
  char magic[12] = {'r', 'a', 'n', 'k', 't', 'a', 'p', '-', 'j', 'r', 'n', 'l'};
  uint32_t version = 1;
};

struct RecordHeader {
  uint32_t size;
  uint32_t checksum;
};

constexpr uint32_t kMaxRecordBytes = 64 << 20;

uint32_t Checksum(const std::string& bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

template <class Header>
absl::string_view BytesOf(const Header& header) {
  return {reinterpret_cast<const char*>(&header), sizeof header};
}

bool ReadWhole(int file, void* buffer, size_t size, uint64_t offset) {
  return pread(file, buffer, size, static_cast<off_t>(offset)) == static_cast<ssize_t>(size);
}

}  // namespace

absl::Status CreateJournal(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) return SystemError(absl::StrCat("cannot make ", path.string()));
  return WriteAll(*file, BytesOf(FileHeader{}), path);
}

absl::StatusOr<uint64_t> AppendToJournal(const fs::path& path, const v1::Delivery& delivery) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (!file) return SystemError(absl::StrCat("cannot open ", path.string()));
  const std::string record = delivery.SerializeAsString();
  const RecordHeader header{static_cast<uint32_t>(record.size()), Checksum(record)};
  RETURN_IF_ERROR(WriteAll(*file, absl::StrCat(BytesOf(header), record), path));
  return lseek(*file, 0, SEEK_CUR);
}

absl::StatusOr<std::optional<v1::Delivery>> JournalReader::Next() {
  const Descriptor file(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return SystemError(absl::StrCat("cannot open ", path_.string()));
  if (offset_ == 0) {
    const FileHeader ours;
    FileHeader theirs;
    if (!ReadWhole(*file, &theirs, sizeof theirs, 0)) return std::nullopt;
    if (std::memcmp(theirs.magic, ours.magic, sizeof ours.magic) != 0)
      return Damage("not a journal");
    if (theirs.version != ours.version) {
      return absl::FailedPreconditionError(absl::StrCat(path_.string(), " is a journal of version ",
                                                        theirs.version,
                                                        "; it waits for a newer ranktap"));
    }
    offset_ = sizeof theirs;
  }
  RecordHeader header{};
  if (!ReadWhole(*file, &header, sizeof header, offset_)) return std::nullopt;
  if (header.size == 0 || header.size > kMaxRecordBytes)
    return Damage("a record of impossible size");
  std::string record(header.size, '\0');
  if (!ReadWhole(*file, record.data(), record.size(), offset_ + sizeof header)) return std::nullopt;
  v1::Delivery delivery;
  if (Checksum(record) != header.checksum || !delivery.ParseFromString(record)) {
    return Damage("a damaged record");
  }
  offset_ += sizeof header + record.size();
  return delivery;
}

absl::Status JournalReader::Damage(absl::string_view what) const {
  return absl::DataLossError(absl::StrCat(path_.string(), ", byte ", offset_, ": ", what));
}

}  // namespace ranktap
