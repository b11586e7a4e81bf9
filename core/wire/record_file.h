// The framing that journals (core/delivery/journal.h) and archives (archive.h) share: a header, and
// then records, each with its size and checksum. docs/formats.md gives its layout.

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace ranktap {

struct RecordFormat {
  // What a file of this format and version begins with.
  std::string Header() const;

  const char* magic;  // Twelve bytes.
  uint32_t version;
  const char* noun;  // "a journal".
};

inline constexpr uint32_t kMaxRecordBytes = 64 << 20;

// CRC-32.
uint32_t Checksum(absl::string_view bytes);

// With its size and checksum in front.
std::string Framed(absl::string_view payload);

// Reads a file that may be cut short, or still growing.
class RecordReader {
 public:
  // `name` is for errors.
  RecordReader(RecordFormat format, std::string name) : format_(format), name_(std::move(name)) {}

  // The next payload, or nothing if no whole one follows yet. All before a failure was sound.
  absl::StatusOr<std::optional<std::string>> Next(int file);

  // Where the next record starts.
  uint64_t offset() const { return offset_; }
  // Names the file, and the record that Next() has come to.
  absl::Status Damage(absl::string_view what) const;

 private:
  RecordFormat format_;
  std::string name_;
  uint64_t offset_ = 0;
  uint64_t record_offset_ = 0;
};

}  // namespace ranktap
