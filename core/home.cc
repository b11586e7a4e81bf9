#include "core/home.h"

#include <google/protobuf/util/json_util.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/status.h"

namespace ranktap {

absl::StatusOr<v1::Collector> ReadCard(const fs::path& path) {
  ASSIGN_OR_RETURN(const std::string json, ReadFile(path));
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  v1::Collector card;
  const std::string without_mark(absl::StripPrefix(json, kByteOrderMark));
  if (!google::protobuf::util::JsonStringToMessage(without_mark, &card, options).ok() ||
      card.token().empty() || card.certificate().empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat(path.string(),
                     " is not a collector's card; copy collector.json from the collector's home"));
  }
  return card;
}

absl::Status WriteCard(const fs::path& path, const v1::Collector& card) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = true;
  options.preserve_proto_field_names = true;
  std::string json;
  google::protobuf::util::MessageToJsonString(card, &json, options);
  return ReplaceFile(path, json);
}

std::vector<Route> RoutesOf(const v1::Collector& card) {
  std::vector<Route> routes;
  const auto add = [&](v1::Collector to) {
    to.set_token(card.token());
    const auto by = [&](const std::string& host) {
      routes.push_back({to, absl::StrCat(host, ":", to.tls_port())});
    };
    if (to.host() == HostName()) return by("127.0.0.1");
    by(to.host());
    for (const std::string& address : to.addresses()) by(address);
  };
  add(card);
  for (const v1::Collector& peer : card.peers()) add(peer);
  return routes;
}

}  // namespace ranktap
