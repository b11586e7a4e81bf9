#include "core/wire/record_file.h"

#include <unistd.h>
#include <zlib.h>

#include <bit>
#include <cerrno>
#include <cstring>

#include "absl/strings/str_cat.h"

namespace ranktap {
namespace {

static_assert(std::endian::native == std::endian::little);

struct FileHeader {
  char magic[12];
  uint32_t version;
};

struct RecordHeader {
  uint32_t size;
  uint32_t checksum;
};

template <class Header>
absl::string_view BytesOf(const Header& header) {
  return {reinterpret_cast<const char*>(&header), sizeof header};
}

}  // namespace

uint32_t Checksum(absl::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::string RecordFormat::Header() const { return absl::StrCat(magic, BytesOf(version)); }

std::string Framed(absl::string_view payload) {
  const RecordHeader header{static_cast<uint32_t>(payload.size()), Checksum(payload)};
  return absl::StrCat(BytesOf(header), payload);
}

absl::StatusOr<std::optional<std::string>> RecordReader::Next(int file) {
  // A read that fails is not the file's end: whoever took it for that would remove what follows.
  absl::StatusOr<std::optional<std::string>> cut_short = std::nullopt;
  const auto read_whole = [&](void* buffer, size_t size, uint64_t offset) {
    const ssize_t got = pread(file, buffer, size, static_cast<off_t>(offset));
    if (got < 0)
      cut_short =
          absl::UnavailableError(absl::StrCat("cannot read ", name_, ": ", std::strerror(errno)));
    return got == static_cast<ssize_t>(size);
  };
  if (FileHeader theirs{}; offset_ == 0) {
    if (!read_whole(&theirs, sizeof theirs, 0)) return cut_short;
    if (std::memcmp(theirs.magic, format_.magic, sizeof theirs.magic) != 0)
      return Damage(absl::StrCat("not ", format_.noun));
    if (theirs.version > format_.version) {
      return absl::FailedPreconditionError(absl::StrCat(name_, " is ", format_.noun, " of version ",
                                                        theirs.version,
                                                        "; it needs a newer ranktap"));
    }
    offset_ = sizeof theirs;
  }
  record_offset_ = offset_;
  RecordHeader header{};
  if (!read_whole(&header, sizeof header, offset_)) return cut_short;
  if (header.size == 0 || header.size > kMaxRecordBytes)
    return Damage("a record of impossible size");
  if (char last = 0; !read_whole(&last, 1, offset_ + sizeof header + header.size - 1))
    return cut_short;
  std::string payload(header.size, '\0');
  if (!read_whole(payload.data(), payload.size(), offset_ + sizeof header)) return cut_short;
  if (Checksum(payload) != header.checksum) return Damage("a damaged record");
  offset_ += sizeof header + payload.size();
  return payload;
}

absl::Status RecordReader::Damage(absl::string_view what) const {
  return absl::DataLossError(absl::StrCat(name_, ", byte ", record_offset_, ": ", what));
}

}  // namespace ranktap
