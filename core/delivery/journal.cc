#include "core/delivery/journal.h"

#include <fcntl.h>

#include "absl/strings/str_cat.h"
#include "core/status.h"

namespace ranktap {

absl::Status CreateJournal(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) return SystemError(absl::StrCat("cannot make ", path.string()));
  return WriteAll(*file, kJournal.Header(), path);
}

absl::StatusOr<uint64_t> AppendToJournal(const fs::path& path, const v1::Delivery& delivery) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (!file) return SystemError(absl::StrCat("cannot open ", path.string()));
  RETURN_IF_ERROR(WriteAll(*file, Framed(delivery.SerializeAsString()), path));
  return lseek(*file, 0, SEEK_CUR);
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
  if (!delivery.ParseFromString(*record)) return records.Damage("a damaged record");
  return delivery;
}

}  // namespace ranktap
