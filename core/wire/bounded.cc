#include "core/wire/bounded.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace ranktap {
namespace {

namespace pb = google::protobuf;
using Wire = pb::internal::WireFormatLite;

// What a string, or a field that is not known, takes beside its bytes.
constexpr size_t kObjectBytes = 64;

size_t SizeOfList(const pb::FieldDescriptor& field, absl::string_view packed) {
  const auto type = static_cast<Wire::FieldType>(field.type());
  if (Wire::WireTypeForFieldType(type) != Wire::WIRETYPE_VARINT) return packed.size();
  // Counting is worth it only for a long one.
  const auto ends_number = [](char byte) { return (byte & 0x80) == 0; };
  return sizeof(uint64_t) *
         (packed.size() < 64 << 10 ? packed.size() : std::ranges::count_if(packed, ends_number));
}

// Stops once `size` is over `most`. False if the bytes are no message.
bool AddSize(const pb::Descriptor& type, absl::string_view bytes, int depth, size_t most,
             size_t& size) {
  size += kObjectBytes + 16 * static_cast<size_t>(type.field_count());
  pb::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(bytes.data()),
                                 static_cast<int>(bytes.size()));
  for (uint32_t tag = 0; size <= most && (tag = input.ReadTag()) != 0;) {
    const pb::FieldDescriptor* field = type.FindFieldByNumber(Wire::GetTagFieldNumber(tag));
    const Wire::WireType wire_type = Wire::GetTagWireType(tag);
    if (wire_type != Wire::WIRETYPE_LENGTH_DELIMITED) {
      // No release has groups. A known field of the wrong type is kept as an unknown one.
      size += field == nullptr ? kObjectBytes : 16;
      if (wire_type == Wire::WIRETYPE_START_GROUP || !Wire::SkipField(&input, tag)) return false;
      continue;
    }
    int length = 0;
    if (!input.ReadVarintSizeAsInt(&length)) return false;
    const absl::string_view inside = bytes.substr(input.CurrentPosition(), length);
    if (!input.Skip(length)) return false;
    if (field != nullptr && field->message_type() != nullptr) {
      if (depth == 0 || !AddSize(*field->message_type(), inside, depth - 1, most, size))
        return false;
    } else {
      size += kObjectBytes + (field != nullptr && field->is_packable() ? SizeOfList(*field, inside)
                                                                       : inside.size());
    }
  }
  return true;
}

}  // namespace

absl::StatusOr<size_t> ParseWithin(size_t most, absl::string_view bytes, pb::Message& message) {
  constexpr int kDeepest = 32;
  size_t size = 0;
  const bool is_sound = AddSize(*message.GetDescriptor(), bytes, kDeepest, most, size);
  if (size > most)
    return absl::ResourceExhaustedError(
        absl::StrCat("the message would take over ", most >> 20, " MiB once parsed"));
  if (is_sound && message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return size;
  return absl::InvalidArgumentError("the message is no " + message.GetTypeName());
}

}  // namespace ranktap
