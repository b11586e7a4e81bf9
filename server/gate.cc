#include "server/gate.h"

#include <grpcpp/server_context.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "core/clock.h"

namespace ranktap {

Gate::Gate(std::string token)
    : token_(std::move(token)), last_admitted_(absl::ToUnixNanos(SteadyNow())) {}

std::string Gate::TokenIn(absl::string_view authorization) {
  constexpr absl::string_view kScheme = "Bearer ";
  if (!absl::StartsWithIgnoreCase(authorization, kScheme)) return "";
  return std::string(absl::StripAsciiWhitespace(authorization.substr(kScheme.size())));
}

absl::Status Gate::Admit(absl::string_view token) {
  if (token.size() != token_.size() ||
      CRYPTO_memcmp(token.data(), token_.data(), token.size()) != 0) {
    return absl::UnauthenticatedError(
        "the token is missing or wrong; send `authorization: Bearer TOKEN`, with the one in "
        "`ranktap status --json`");
  }
  last_admitted_ = absl::ToUnixNanos(SteadyNow());
  return absl::OkStatus();
}

absl::Status Gate::Admit(const grpc::ServerContext& context) {
  const auto header = context.client_metadata().find("authorization");
  if (header == context.client_metadata().end()) return Admit("");
  return Admit(TokenIn({header->second.data(), header->second.size()}));
}

std::string Gate::public_name() const {
  unsigned char digest[SHA256_DIGEST_LENGTH];
  SHA256(reinterpret_cast<const unsigned char*>(token_.data()), token_.size(), digest);
  return absl::BytesToHexString({reinterpret_cast<const char*>(digest), 4});
}

}  // namespace ranktap
