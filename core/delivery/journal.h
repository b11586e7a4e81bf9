// A journal: a file of deliveries that no collector has acknowledged. A sender's Spill writes it,
// and a collector takes it in later. docs/formats.md gives its layout.

#pragma once

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "core/os/descriptor.h"
#include "core/os/system.h"
#include "core/wire/record_file.h"
#include "ranktap/v1/ingest.pb.h"

namespace ranktap {

inline constexpr char kJournalExtension[] = ".journal";
inline constexpr RecordFormat kJournal = {"ranktap-jrnl", 1, "a journal"};

// Makes an empty journal.
absl::Status CreateJournal(const fs::path& path);

// Returns the journal's new size. Fails if a collector has taken the file away. The file is
// closed again, which is what makes a write visible to other hosts on NFS.
absl::StatusOr<uint64_t> AppendToJournal(const fs::path& path, const v1::Delivery& delivery);

// Reads a journal that may still be growing.
class JournalReader {
 public:
  explicit JournalReader(fs::path path) : path_(std::move(path)), records_(kJournal, path_) {}

  // The next delivery, or nothing if no whole one follows yet. A failure names the file and the
  // offset; all that came before it was sound.
  absl::StatusOr<std::optional<v1::Delivery>> Next();

 private:
  fs::path path_;
  RecordReader records_;
};

// The same, from a journal that is open.
absl::StatusOr<std::optional<v1::Delivery>> NextDelivery(RecordReader& records, int file);

}  // namespace ranktap
