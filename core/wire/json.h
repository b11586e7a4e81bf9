// Prints a proto as JSON, for the commands' output and the collector's HTTP replies.

#pragma once

#include <google/protobuf/util/json_util.h>

#include <string>

namespace ranktap {

// Protobuf's own mapping, on one line.
inline std::string JsonOf(const google::protobuf::Message& message) {
  std::string json;
  google::protobuf::util::MessageToJsonString(message, &json);
  return json;
}

}  // namespace ranktap
