#include "server/store/seal.h"

#include <cstdint>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "core/wire/record_file.h"

namespace ranktap::store {
namespace {

// No message begins with this byte, or with one that differs from it in a single bit: field 0 and
// wire type 7 are both forbidden. So a damaged seal never passes for a record that has none.
constexpr char kMark = 0x07;
constexpr size_t kSealBytes = 1 + sizeof(uint32_t);

uint32_t ChecksumAfterSeal(std::string_view bytes) {
  return Checksum({bytes.data() + kSealBytes, bytes.size() - kSealBytes});
}

}  // namespace

std::string Sealed(const google::protobuf::MessageLite& message) {
  std::string bytes(kSealBytes, kMark);
  message.AppendToString(&bytes);
  const uint32_t checksum = ChecksumAfterSeal(bytes);
  std::memcpy(&bytes[1], &checksum, sizeof checksum);
  return bytes;
}

bool Unseal(std::string_view bytes, google::protobuf::MessageLite& message) {
  if (bytes.size() >= kSealBytes && bytes[0] == kMark) {
    const uint32_t checksum = ChecksumAfterSeal(bytes);
    if (std::memcmp(&bytes[1], &checksum, sizeof checksum) != 0) return false;
    bytes.remove_prefix(kSealBytes);
  }
  return message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

std::string DamageTo(const std::string& job, const std::string& part) {
  if (job.empty()) return part + " is damaged";
  return absl::StrCat("job ", job, " is damaged, in ", part, "; `ranktap rm ", job, "` removes it");
}

}  // namespace ranktap::store
