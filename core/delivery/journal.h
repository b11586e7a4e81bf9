// A file of deliveries that no collector has acknowledged. docs/formats.md gives its layout.

#pragma once

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "core/descriptor.h"
#include "core/system.h"
#include "ranktap/v1/ingest.pb.h"

namespace ranktap {

inline constexpr char kJournalExtension[] = ".journal";

// Makes an empty journal.
absl::Status CreateJournal(const fs::path& path);

// Returns the journal's new size. Fails if a collector has taken the file away. The file is
// closed again, which is what makes a write visible to other hosts on NFS.
absl::StatusOr<uint64_t> AppendToJournal(const fs::path& path, const v1::Delivery& delivery);

// Reads a journal that may still be growing.
class JournalReader {
 public:
  explicit JournalReader(fs::path path) : path_(std::move(path)) {}

  // The next delivery, or nothing if no whole one follows yet. A failure names the file and the
  // offset; all that came before it was sound.
  absl::StatusOr<std::optional<v1::Delivery>> Next();

 private:
  absl::Status Damage(absl::string_view what) const;

  fs::path path_;
  uint64_t offset_ = 0;
};

}  // namespace ranktap
