#include "server/http/site.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/text/text.h"
#include "server/http/download.h"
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

// A value of a URL's query, with its escapes undone.
std::string Parameter(absl::string_view query, absl::string_view name) {
  const std::string escaped = ValueIn(query, '&', name);
  std::string value;
  for (size_t i = 0; i < escaped.size(); ++i) {
    if (escaped[i] == '%' && i + 2 < escaped.size() && absl::ascii_isxdigit(escaped[i + 1]) &&
        absl::ascii_isxdigit(escaped[i + 2])) {
      value += absl::HexStringToBytes(escaped.substr(i + 1, 2));
      i += 2;
    } else {
      value += escaped[i] == '+' ? ' ' : escaped[i];
    }
  }
  return std::string(absl::StripAsciiWhitespace(value));
}

std::string HeaderOf(const Request& request, const char* name) {
  return request.headers.contains(name) ? request.headers.at(name) : "";
}

// The last steps of a path, from their slash. Some proxies pass their own prefix on.
std::string Tail(const std::string& path, int steps) {
  size_t start = path.size();
  while (steps-- > 0 && start > 0 && start != std::string::npos) start = path.rfind('/', start - 1);
  return start == std::string::npos ? "/" + path : path.substr(start);
}

Response FileAt(const std::string& path, const Request& request, int status = 200) {
  for (const web::Asset& asset : web::Assets()) {
    if (path != asset.path) continue;
    if (asset.gzipped.empty() || !absl::StrContains(HeaderOf(request, "accept-encoding"), "gzip"))
      return {status, {{"content-type", asset.type}}, std::string(asset.contents)};
    return {status,
            {{"content-type", asset.type}, {"content-encoding", "gzip"}},
            std::string(asset.gzipped)};
  }
  return {404, {{"content-type", kText}}, "There is no such page.\n"};
}

Response Refusal(const Request& request) {
  Response response =
      absl::StrContains(HeaderOf(request, "accept"), "text/html")
          ? FileAt("/locked.html", request, 401)
          : Response{401,
                     {{"content-type", kText}},
                     "This page needs its token. Open the link that `ranktap status` prints.\n"};
  response.headers["www-authenticate"] = "Bearer";
  return response;
}

Response Route(Authorizer& authorizer, const std::shared_ptr<grpc::Channel>& channel,
               const Request& request) {
  const std::pair<std::string, std::string> target =
      absl::StrSplit(request.target, absl::MaxSplits('?', 1));
  const auto& [whole_path, query] = target;
  const bool is_call = request.method == "POST";
  const std::string path = Tail(whole_path, is_call ? 2 : 1);
  if (path == "/app.css") return FileAt(path, request);  // The refusal's page needs it.

  // Cookies know no ports, so each collector names its own. A proxy may send its own Authorization.
  const std::string cookie = absl::StrCat("ranktap-", authorizer.own_token().id());
  std::string token = Parameter(query, "token");
  const bool came_by_link = !token.empty();
  if (token.empty()) token = ValueIn(HeaderOf(request, "cookie"), ';', cookie);
  if (token.empty()) token = Authorizer::TokenIn(HeaderOf(request, "authorization"));
  if (const absl::Status status = authorizer.Identify(token).status(); !status.ok())
    return is_call || !absl::IsUnauthenticated(status) ? ConnectError(status) : Refusal(request);

  if (is_call && !path.empty()) return CallMethod(channel, token, path, request);
  if (request.method != "GET" && request.method != "HEAD")
    return {405, {{"allow", "GET, HEAD, POST"}}};
  if (path == "/metrics") return Metrics(channel, token, request);
  if (path == "/export") {
    v1::ExportJobRequest wanted;
    wanted.set_job(ValidUtf8(Parameter(query, "job")));
    wanted.set_format(ValidUtf8(Parameter(query, "format")));
    wanted.set_table(ValidUtf8(Parameter(query, "table")));
    return Download(channel, token, wanted, request.is_dropped);
  }
  Response response = FileAt(path, request);
  if (came_by_link)
    response.headers["set-cookie"] =
        absl::StrCat(cookie, "=", token, "; HttpOnly; SameSite=Strict; Max-Age=2592000");
  return response;
}

}  // namespace

Handler Site(Authorizer& authorizer, std::shared_ptr<grpc::Channel> channel) {
  return [&authorizer, channel = std::move(channel)](const Request& request) {
    Response response = Route(authorizer, channel, request);
    response.headers.insert({{"cache-control", "no-store"},
                             {"content-security-policy",
                              "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
                              "form-action 'self'; frame-ancestors 'self'"},
                             {"referrer-policy", "no-referrer"},
                             {"x-content-type-options", "nosniff"}});
    return response;
  };
}

}  // namespace ranktap::http
