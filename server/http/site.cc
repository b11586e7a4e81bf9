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

Response Refusal(const Request& request, const std::string& secret) {
  const bool is_link = secret.starts_with(Authorizer::kLinkPrefix);
  Response response =
      absl::StrContains(HeaderOf(request, "accept"), "text/html")
          ? FileAt(is_link ? "/expired.html" : "/locked.html", request, 401)
          : Response{
                401,
                {{"content-type", kText}},
                is_link
                    ? "This link has expired or was withdrawn. Ask for a new one.\n"
                    : "This page needs its token. Open the link that `ranktap status` prints.\n"};
  response.headers["www-authenticate"] = "Bearer";
  return response;
}

// A browser has one cookie for its own token, and one for each job that was shared with it. Cookies
// know no ports, so each collector names its own.
std::string CookieName(const Authorizer& authorizer, const std::string& shared_job) {
  return absl::StrCat("ranktap-", authorizer.own_token().id(), shared_job.empty() ? "" : "-",
                      shared_job);
}

// The secret to use for `job`, which may be empty. A proxy may send its own Authorization.
std::string SecretHeld(Authorizer& authorizer, const Request& request, const std::string& job) {
  const std::string cookies = HeaderOf(request, "cookie");
  std::string own = ValueIn(cookies, ';', CookieName(authorizer, ""));
  if (own.empty()) own = Authorizer::TokenIn(HeaderOf(request, "authorization"));
  std::string link = ValueIn(cookies, ';', CookieName(authorizer, job));
  if (job.empty()) link.clear();
  if (const absl::StatusOr<v1::Token> token = authorizer.Identify(own); token.ok()) {
    const absl::StatusOr<v1::Token> shared = authorizer.Identify(link);
    const bool sees_it = token->is_admin() ||
                         (shared.ok() && token->job().empty() && token->user() == shared->user());
    return shared.ok() && !sees_it ? link : own;
  }
  if (!link.empty()) return link;
  // Any link opens the page itself.
  for (absl::string_view cookie : absl::StrSplit(cookies, "; ")) {
    if (!absl::StartsWith(cookie, CookieName(authorizer, "") + "-")) continue;
    link = std::string(cookie.substr(cookie.find('=') + 1));
    if (authorizer.Identify(link).ok()) return link;
  }
  return own.empty() ? link : own;
}

Response Route(Authorizer& authorizer, const std::shared_ptr<grpc::Channel>& channel,
               const Request& request) {
  const std::pair<std::string, std::string> target =
      absl::StrSplit(request.target, absl::MaxSplits('?', 1));
  const auto& [whole_path, query] = target;
  const bool is_call = request.method == "POST";
  const std::string path = Tail(whole_path, is_call ? 2 : 1);
  if (path == "/app.css") return FileAt(path, request);  // The refusal's page needs it.

  std::string token = Parameter(query, "token");
  const bool came_by_link = !token.empty();
  if (!came_by_link)
    token = SecretHeld(authorizer, request,
                       is_call ? HeaderOf(request, "ranktap-job") : Parameter(query, "job"));
  const absl::StatusOr<v1::Token> known = authorizer.Identify(token);
  if (is_call && !path.empty()) {
    Response response =
        known.ok() ? CallMethod(channel, token, path, request) : ConnectError(known.status());
    // So that the page offers only what would be allowed.
    if (known.ok() ? !known->job().empty() : token.starts_with(Authorizer::kLinkPrefix))
      response.headers["ranktap-guest"] = "yes";
    return response;
  }
  if (!known.ok())
    return absl::IsUnauthenticated(known.status()) ? Refusal(request, token)
                                                   : ConnectError(known.status());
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
    response.headers["set-cookie"] = absl::StrCat(CookieName(authorizer, known->job()), "=", token,
                                                  "; HttpOnly; SameSite=Strict; Max-Age=2592000");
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
