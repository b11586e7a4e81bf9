#include "core/delivery/journal.h"

#include <fcntl.h>

#include "absl/strings/str_cat.h"
#include "core/os/status.h"
#include "core/wire/bounded.h"

namespace ranktap {

namespace {

// Returns the file's new size.
absl::StatusOr<uint64_t> Append(const fs::path& path, int flags, absl::string_view bytes) {
  Descriptor file(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | flags, 0600));
  if (!file) return SystemError(absl::StrCat("cannot open ", path.string()));
  RETURN_IF_ERROR(WriteAll(*file, bytes, path));
  const uint64_t size = lseek(*file, 0, SEEK_CUR);
  if (!file.Close()) return SystemError(absl::StrCat("cannot write ", path.string()));
  return size;
}

}  // namespace

absl::Status CreateJournal(const fs::path& path) {
  return Append(path, O_CREAT | O_EXCL, kJournal.Header()).status();
}

absl::StatusOr<uint64_t> AppendToJournal(const fs::path& path, const v1::Delivery& delivery) {
  return Append(path, 0, Framed(delivery.SerializeAsString()));
}

absl::StatusOr<std::optional<v1::Delivery>> JournalReader::Next() {
  const Descriptor file(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return SystemError(absl::StrCat("cannot open ", path_.string()));
  return NextDelivery(records_, *file);
}

absl::StatusOr<std::optional<v1::Delivery>> NextDelivery(RecordReader& records, int file) {
  ASSIGN_OR_RETURN(const std::optional<std::string> record, records.Next(file));
  if (!record) return std::nullopt;
  v1::Delivery delivery;
  if (!ParseWithin(kMostParsedRecordBytes, *record, delivery).ok())
    return records.Damage("a damaged record");
  return delivery;
}

}  // namespace ranktap
