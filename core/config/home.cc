#include "core/config/home.h"

#include <google/protobuf/util/json_util.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/os/status.h"

namespace ranktap {

absl::StatusOr<v1::Collector> ReadConnectionFile(const fs::path& path) {
  ASSIGN_OR_RETURN(const std::string json, ReadFile(path));
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  v1::Collector connection;
  const std::string without_mark(absl::StripPrefix(json, kByteOrderMark));
  if (!google::protobuf::util::JsonStringToMessage(without_mark, &connection, options).ok() ||
      connection.token().empty() || connection.certificate().empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        path.string(),
        " is not a collector's connection file; copy collector.json from the collector's home"));
  }
  return connection;
}

absl::Status WriteConnectionFile(const fs::path& path, const v1::Collector& connection) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = true;
  options.preserve_proto_field_names = true;
  std::string json;
  google::protobuf::util::MessageToJsonString(connection, &json, options);
  return ReplaceFile(path, json);
}

std::vector<Route> RoutesOf(const v1::Collector& connection) {
  std::vector<Route> routes;
  const auto add = [&](v1::Collector to) {
    to.set_token(connection.token());
    const auto by = [&](const std::string& host) {
      routes.push_back({to, absl::StrCat(host, ":", to.tls_port())});
    };
    if (to.host() == HostName()) return by("127.0.0.1");
    by(to.host());
    for (const std::string& address : to.addresses()) by(address);
  };
  add(connection);
  for (const v1::Collector& peer : connection.peers()) add(peer);
  return routes;
}

}  // namespace ranktap
