// The checksum on each record in the store. Database seals every message that it writes, and
// unseals every one that it reads. docs/formats.md gives the layout.

#pragma once

#include <google/protobuf/message_lite.h>

#include <string>
#include <string_view>

namespace ranktap::store {

std::string Sealed(const google::protobuf::MessageLite& message);
// False if the bytes are damaged. A record of a store before version 4 has no checksum to fail.
bool Unseal(std::string_view bytes, google::protobuf::MessageLite& message);

// Says that `part` is damaged, and what to do. `job` is empty for what is no job's.
std::string DamageTo(const std::string& job, const std::string& part);

}  // namespace ranktap::store
