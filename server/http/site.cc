#include "server/http/site.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "server/http/metrics.h"
#include "web/assets.h"

namespace ranktap::http {
namespace {

constexpr char kText[] = "text/plain; charset=utf-8";

// The value of `name` in a list such as "a=1&b=2".
std::string ValueIn(absl::string_view list, char separator, absl::string_view name) {
  for (absl::string_view item : absl::StrSplit(list, separator)) {
    item = absl::StripAsciiWhitespace(item);
    if (absl::ConsumePrefix(&item, name) && absl::ConsumePrefix(&item, "="))
      return std::string(item);
  }
  return "";
}

Response Route(Gate& gate, const std::shared_ptr<grpc::Channel>& channel, const Request& request) {
  const auto header = [&](const char* name) {
    return request.headers.contains(name) ? request.headers.at(name) : "";
  };
  const std::pair<std::string, std::string> target =
      absl::StrSplit(request.target, absl::MaxSplits('?', 1));
  const auto& [path, query] = target;
  // Cookies know no ports, so each collector names its own.
  const std::string cookie = absl::StrCat("ranktap-", gate.public_name());

  std::string token = ValueIn(query, '&', "token");
  const bool came_by_link = !token.empty();
  if (token.empty()) token = Gate::TokenIn(header("authorization"));
  if (token.empty()) token = ValueIn(header("cookie"), ';', cookie);
  if (const absl::Status status = gate.Admit(token); !status.ok()) {
    if (request.method == "POST") return ConnectError(status);
    return {401,
            {{"content-type", kText}, {"www-authenticate", "Bearer"}},
            "This page needs its token. Open the link that `ranktap status` prints.\n"};
  }

  if (request.method == "POST" && !path.empty()) return CallMethod(channel, token, path, request);
  if (request.method != "GET" && request.method != "HEAD")
    return {405, {{"allow", "GET, HEAD, POST"}}};
  if (path == "/metrics") return Metrics(channel, token, request);
  for (const web::Asset& asset : web::Assets()) {
    if (path != asset.path) continue;
    Response response{200, {{"content-type", asset.type}}, std::string(asset.contents)};
    if (came_by_link)
      response.headers["set-cookie"] =
          absl::StrCat(cookie, "=", token, "; HttpOnly; SameSite=Strict; Max-Age=2592000");
    return response;
  }
  return {404, {{"content-type", kText}}, "There is no such page.\n"};
}

}  // namespace

Handler Site(Gate& gate, std::shared_ptr<grpc::Channel> channel) {
  return [&gate, channel = std::move(channel)](const Request& request) {
    Response response = Route(gate, channel, request);
    response.headers.insert(
        {{"cache-control", "no-store"},
         {"content-security-policy",
          "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'self'"},
         {"referrer-policy", "no-referrer"},
         {"x-content-type-options", "nosniff"}});
    return response;
  };
}

}  // namespace ranktap::http
