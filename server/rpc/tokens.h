// The methods of ranktap.v1.Admin on tokens. query.proto gives their contracts. `store` is within
// the caller's scope.

#pragma once

#include "absl/status/statusor.h"
#include "ranktap/v1/query.pb.h"
#include "server/auth/authorizer.h"

namespace ranktap::rpc {

// The response's `card` has only the secret.
absl::StatusOr<v1::CreateTokenResponse> CreateToken(store::Store& store, const v1::Token& caller,
                                                    const v1::CreateTokenRequest& request);
absl::StatusOr<v1::ListTokensResponse> ListTokens(store::Store& store, const v1::Token& caller,
                                                  const v1::ListTokensRequest& request);
absl::StatusOr<v1::Token> DeleteToken(store::Store& store, const v1::Token& caller,
                                      Authorizer& authorizer,
                                      const v1::DeleteTokenRequest& request);

}  // namespace ranktap::rpc
