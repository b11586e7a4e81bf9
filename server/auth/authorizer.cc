#include "server/auth/authorizer.h"

#include <grpcpp/server_context.h>
#include <openssl/sha.h>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/os/clock.h"
#include "core/os/status.h"
#include "core/os/system.h"
#include "core/text/text.h"

namespace ranktap {
namespace {

absl::Status Unknown(absl::string_view secret) {
  if (absl::StartsWith(secret, Authorizer::kLinkPrefix))
    return absl::UnauthenticatedError(
        "this link has expired or was withdrawn; ask whoever shared it for a new one");
  return absl::UnauthenticatedError(
      "the token is missing, wrong or ended; send `authorization: Bearer TOKEN`, with the one in "
      "`ranktap status --json`");
}

absl::Status TooMany(double limit, const char* what) {
  return absl::ResourceExhaustedError(
      absl::StrCat("this token is at its limit of ", FormatNumber(limit), what));
}

}  // namespace

bool HasExpired(const v1::Token& token) {
  return token.has_expire_time() && FromProto(token.expire_time()) <= absl::Now();
}

store::Scope Authorizer::Pass::scope() const {
  if (token_.is_admin()) return {};
  return token_.job().empty() ? store::Scope{.owner = token_.user()}
                              : store::Scope{.job = token_.job()};
}

Authorizer::Authorizer(const std::string& own_secret, store::Store& store)
    : own_hash_(HashOf(own_secret)), store_(store), last_admitted_(absl::ToUnixNanos(SteadyNow())) {
  own_token_.set_id(IdOf(own_hash_));
  own_token_.set_user(ValidUtf8(UserName()));
  own_token_.set_is_admin(true);
  *own_token_.mutable_create_time() = ToProto(absl::Now());
}

std::string Authorizer::TokenIn(absl::string_view authorization) {
  constexpr absl::string_view kScheme = "Bearer ";
  if (!absl::StartsWithIgnoreCase(authorization, kScheme)) return "";
  return std::string(absl::StripAsciiWhitespace(authorization.substr(kScheme.size())));
}

// A secret is 192 random bits, so it needs neither salt nor a slow hash.
std::string Authorizer::HashOf(absl::string_view secret) {
  unsigned char digest[SHA256_DIGEST_LENGTH];
  SHA256(reinterpret_cast<const unsigned char*>(secret.data()), secret.size(), digest);
  return absl::BytesToHexString({reinterpret_cast<const char*>(digest), sizeof digest});
}

absl::StatusOr<v1::Token> Authorizer::Identify(absl::string_view secret) {
  if (secret.empty()) return Unknown(secret);
  const std::string hash = HashOf(secret);
  absl::StatusOr<v1::Token> token = hash == own_hash_ ? own_token_ : LookUp(hash);
  if (token.ok() ? HasExpired(*token) : absl::IsUnauthenticated(token.status()))
    return Unknown(secret);
  if (!token.ok()) return token;
  last_admitted_ = absl::ToUnixNanos(SteadyNow());
  return token;
}

absl::StatusOr<v1::Token> Authorizer::LookUp(const std::string& hash) {
  absl::Time since;
  {
    const absl::MutexLock lock(&mutex_);
    if (SteadyNow() - known_since_ > absl::Seconds(1)) {
      known_.clear();
      known_since_ = SteadyNow();
    }
    if (const auto known = known_.find(hash); known != known_.end()) return known->second;
    since = known_since_;
  }
  std::optional<v1::Token> token;
  const absl::Status status = store_.Read([&](store::Tables& tables) {
    token = tables.registry().GetToken(hash);
    return absl::OkStatus();
  });
  // Whoever asks is not known yet, and so is not told why.
  if (!status.ok()) return absl::UnavailableError("the collector cannot read its store just now");
  if (!token) return Unknown("");
  if (const absl::MutexLock lock(&mutex_); since == known_since_) known_[hash] = *token;
  return *token;
}

void Authorizer::Forget() {
  const absl::MutexLock lock(&mutex_);
  known_.clear();
  known_since_ = SteadyNow();
}

absl::StatusOr<Authorizer::Pass> Authorizer::Admit(absl::string_view secret, Purpose purpose,
                                                   absl::Time now) {
  Pass pass;
  pass.authorizer_ = this;
  pass.secret_ = std::string(secret);
  ASSIGN_OR_RETURN(pass.token_, Identify(secret));
  if (purpose != kRead && !pass.token_.job().empty())
    return absl::PermissionDeniedError("this link only lets you read the job");
  if (purpose == kAdminister && !pass.token_.is_admin())
    return absl::PermissionDeniedError("that needs an administrator's token");

  const bool is_stream = purpose == kSend;
  const absl::MutexLock lock(&mutex_);
  Use& use = uses_[pass.token_.id()];
  if (is_stream) {
    if (use.streams >= kMostStreams) return TooMany(kMostStreams, " streams from agents");
    ++use.streams;
    ++streams_;
  } else {
    if (use.calls >= kMostOpenCalls) return TooMany(kMostOpenCalls, " calls at once");
    const absl::Duration share = absl::Seconds(1) / kCallsPerSecond;
    if (use.paid_until >= now + share * kMostCallsInBurst)
      return TooMany(kCallsPerSecond, " calls a second");
    use.paid_until = std::max(use.paid_until, now) + share;
    ++use.calls;
  }
  pass.place_ = {nullptr, [this, is_stream, id = pass.token_.id()](void*) {
                   const absl::MutexLock lock(&mutex_);
                   --(is_stream ? uses_[id].streams : uses_[id].calls);
                   streams_ -= is_stream ? 1 : 0;
                 }};
  return pass;
}

absl::StatusOr<Authorizer::Pass> Authorizer::Admit(const grpc::ServerContext& context,
                                                   Purpose purpose) {
  const auto header = context.client_metadata().find("authorization");
  if (header == context.client_metadata().end()) return Unknown("");
  return Admit(TokenIn({header->second.data(), header->second.size()}), purpose, SteadyNow());
}

}  // namespace ranktap
