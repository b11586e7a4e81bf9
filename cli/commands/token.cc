#include <unistd.h>

#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "cli/commands/list.h"
#include "cli/flags/options.h"
#include "cli/report/words.h"
#include "cli/rpc/archives.h"
#include "cli/terminal/terminal.h"
#include "core/config/home.h"
#include "core/os/status.h"
#include "server/export/records.h"

namespace ranktap::cli {
namespace {

std::string Sees(const v1::Token& token) {
  if (token.is_admin()) return "all jobs";
  return token.job().empty() ? "their own jobs" : "job " + token.job();
}

absl::Status AddToken(const Client& client, const std::string& user, const Invocation& invocation) {
  v1::CreateTokenRequest request;
  request.set_user(ValidUtf8(user));
  request.set_is_admin(invocation.Has("admin"));
  ASSIGN_OR_RETURN(const int64_t lifetime_ns, LifetimeAsked(invocation));
  request.set_lifetime_ns(lifetime_ns);
  const fs::path path = invocation.Get("output", user + ".json");
  if (access(path.c_str(), F_OK) == 0)
    return absl::AlreadyExistsError(
        absl::StrCat(path.string(), " exists; name another file with -o"));
  ASSIGN_OR_RETURN(const v1::CreateTokenResponse made, client.CreateToken(request));
  if (absl::Status status = WriteConnectionFile(path, made.card()); !status.ok()) {
    client.DeleteToken(made.token().id()).IgnoreError();  // Nobody has its secret.
    return status;
  }
  return Print(Wrap("", absl::StrCat("Token ", made.token().id(), " lets ", user, " see ",
                                     Sees(made.token()), ". Give them ", path.string(),
                                     ", for RANKTAP_COLLECTOR to name; it cannot be made again.")));
}

absl::Status ShowTokens(const Client& client, bool as_json) {
  ASSIGN_OR_RETURN(std::vector<v1::Token> tokens, client.ListTokens());
  std::ranges::stable_sort(tokens, {}, &v1::Token::user);
  nlohmann::ordered_json list = nlohmann::ordered_json::array();
  TextTable table({"id", "user", "sees", "made", "ends"});
  for (const v1::Token& token : tokens) {
    const bool ends = token.has_expire_time();
    table.Add({token.id(), token.user(), Sees(token), LocalTime(token.create_time()),
               ends ? LocalTime(token.expire_time()) : "never"});
    list.push_back({{"id", token.id()},
                    {"user", token.user()},
                    {"admin", token.is_admin()},
                    {"job", nullptr},
                    {"created", exporting::TimeText(token.create_time())},
                    {"expires", nullptr}});
    if (!token.job().empty()) list.back()["job"] = token.job();
    if (ends) list.back()["expires"] = exporting::TimeText(token.expire_time());
  }
  if (as_json) return Print(list.dump(2) + "\n");
  return Print(tokens.empty() ? "No token has been made. `ranktap token add USER` makes one.\n"
                              : table.Render());
}

absl::Status RevokeToken(const Client& client, const std::string& id) {
  ASSIGN_OR_RETURN(const v1::Token token, client.DeleteToken(absl::AsciiStrToLower(id)));
  return Print(Wrap("", absl::StrCat("Revoked ", token.id(), ", a token of ", token.user(), " for ",
                                     Sees(token), ".")));
}

absl::StatusOr<int> Token(const Invocation& invocation) {
  const std::vector<std::string>& words = invocation.operands;
  const std::string& action = words[0];
  if (words.size() == 1 ? action != "list" : action != "add" && action != "revoke")
    return absl::InvalidArgumentError("give `token add USER`, `token list` or `token revoke ID`");
  ASSIGN_OR_RETURN(const Client client, ReachHomeCollector(invocation.settings));
  if (action == "list") RETURN_IF_ERROR(ShowTokens(client, invocation.Has("json")));
  if (action == "add") RETURN_IF_ERROR(AddToken(client, words[1], invocation));
  if (action == "revoke") RETURN_IF_ERROR(RevokeToken(client, words[1]));
  return 0;
}

}  // namespace

Command TokenCommand() {
  return {"token",
          "ACTION [WHICH]",
          "Say who may use the collector: `add USER`, `list` or `revoke ID`",
          "ranktap token add ada -o ada.json",
          {{"output", "FILE",
            "With add, where the user's connection file goes; by default USER.json", 'o'},
           {"admin", "", "With add, let them see all jobs, and make and revoke tokens"},
           {"for", "TIME", "With add, how long it works; by default until it is revoked"},
           {"json", "", "With list, print a JSON list"}},
          Token};
}

}  // namespace ranktap::cli
