#include "server/rpc/tokens.h"

#include "absl/strings/ascii.h"
#include "absl/time/clock.h"
#include "core/os/clock.h"
#include "core/os/status.h"
#include "core/os/system.h"
#include "server/query/limits.h"
#include "server/query/queries.h"

namespace ranktap::rpc {
namespace {

constexpr absl::Duration kUsualShare = absl::Hours(7 * 24);
constexpr absl::Duration kLongestShare = absl::Hours(366 * 24);
constexpr int kMostTokensOfUser = 1000;

// Those that hold, and that the caller may see.
std::vector<v1::Token> TokensFor(store::Tables& tables, const v1::Token& caller) {
  std::vector<v1::Token> tokens = tables.registry().ListTokens();
  std::erase_if(tokens, [&](const v1::Token& token) {
    return HasExpired(token) ||
           (!caller.is_admin() && (token.is_admin() || token.user() != caller.user()));
  });
  return tokens;
}

absl::StatusOr<v1::Token> ShareAsked(store::Store& store, const v1::Token& caller,
                                     const v1::CreateTokenRequest& request) {
  if (!request.user().empty() || request.is_admin())
    return absl::InvalidArgumentError("job: a token that shares one has no user of its own");
  if (absl::Nanoseconds(request.lifetime_ns()) > kLongestShare)
    return absl::InvalidArgumentError("lifetime_ns: a job is shared for at most a year");
  ASSIGN_OR_RETURN(const v1::Job job, query::GetJob(store, request.job()));
  v1::Token token;
  token.set_user(caller.user());
  token.set_job(job.id());
  *token.mutable_expire_time() = ToProto(absl::Now() + kUsualShare);
  return token;
}

absl::StatusOr<v1::Token> UserAsked(const v1::Token& caller,
                                    const v1::CreateTokenRequest& request) {
  if (!caller.is_admin())
    return absl::PermissionDeniedError("only an administrator makes tokens for users");
  const std::string& user = request.user();
  const auto is_allowed = [](char each) {
    return absl::ascii_isalnum(each) || absl::string_view("._-@").find(each) != std::string::npos;
  };
  if (user.empty() || user.size() > 64 || !std::ranges::all_of(user, is_allowed))
    return absl::InvalidArgumentError(
        absl::StrCat("user: \"", user, "\" is not 1 to 64 letters, digits, ., _, - and @"));
  v1::Token token;
  token.set_user(user);
  token.set_is_admin(request.is_admin());
  return token;
}

}  // namespace

absl::StatusOr<v1::CreateTokenResponse> CreateToken(store::Store& store, const v1::Token& caller,
                                                    const v1::CreateTokenRequest& request) {
  if (request.lifetime_ns() < 0) return absl::InvalidArgumentError("lifetime_ns: it is negative");
  v1::CreateTokenResponse response;
  v1::Token& token = *response.mutable_token();
  ASSIGN_OR_RETURN(token, request.job().empty() ? UserAsked(caller, request)
                                                : ShareAsked(store, caller, request));
  response.mutable_card()->set_token((token.job().empty() ? "" : Authorizer::kLinkPrefix) +
                                     RandomHex(24));
  const std::string hash = Authorizer::HashOf(response.card().token());
  token.set_id(Authorizer::IdOf(hash));
  *token.mutable_create_time() = ToProto(absl::Now());
  if (request.lifetime_ns() > 0)
    *token.mutable_expire_time() = ToProto(absl::Now() + absl::Nanoseconds(request.lifetime_ns()));
  RETURN_IF_ERROR(store.Transact([&](store::Tables& tables) {
    int held = 0;
    for (const v1::Token& other : tables.registry().ListTokens()) {
      if (HasExpired(other)) tables.registry().DeleteToken(other.id());
      if (!HasExpired(other) && other.user() == token.user()) ++held;
    }
    if (held >= kMostTokensOfUser)
      return absl::ResourceExhaustedError(
          absl::StrCat(token.user(), " has 1,000 tokens and links; revoke some first"));
    tables.registry().PutToken(hash, token);
    return absl::OkStatus();
  }));
  return response;
}

absl::StatusOr<v1::ListTokensResponse> ListTokens(store::Store& store, const v1::Token& caller,
                                                  const v1::ListTokensRequest& request) {
  ASSIGN_OR_RETURN(const int size, query::SizeAsked("page_size", request.page_size(), 1000, 1000));
  return store.Read([&](store::Tables& tables) {
    return query::PageOf(TokensFor(tables, caller), size, request.page_token(),
                         &v1::ListTokensResponse::add_tokens);
  });
}

absl::StatusOr<v1::Token> DeleteToken(store::Store& store, const v1::Token& caller,
                                      Authorizer& authorizer,
                                      const v1::DeleteTokenRequest& request) {
  if (caller.is_admin() && request.id() == authorizer.own_token().id())
    return absl::FailedPreconditionError(
        "that is the collector's own; to replace it, stop the collector, remove its "
        "collector.json, start it, and then revoke this id if it is still listed");
  absl::StatusOr<v1::Token> ended =
      store.Transact([&](store::Tables& tables) -> absl::StatusOr<v1::Token> {
        for (v1::Token& token : TokensFor(tables, caller)) {
          if (token.id() != request.id()) continue;
          const absl::Time lately = absl::Now() - absl::Seconds(10);
          if (tables.registry().ListPeers(token.id(), lately).size() <
              tables.registry().ListPeers("", lately).size())
            return absl::FailedPreconditionError(
                "that is another collector's own; stop that one first");
          tables.registry().DeleteToken(token.id());
          return std::move(token);
        }
        return absl::NotFoundError(absl::StrCat("id: no token has \"", request.id(),
                                                "\"; `ranktap token list` gives them"));
      });
  authorizer.Forget();
  return ended;
}

}  // namespace ranktap::rpc
