// The methods of ranktap.v1.Admin on tokens, which service.cc calls. query.proto gives their
// contracts. In each, `store` is already narrowed to the caller's scope.

#pragma once

#include "absl/status/statusor.h"
#include "ranktap/v1/query.pb.h"
#include "server/auth/authorizer.h"

namespace ranktap::rpc {

// Of the connection file in the response (its field `card`), only the secret is filled in.
absl::StatusOr<v1::CreateTokenResponse> CreateToken(store::Store& store, const v1::Token& caller,
                                                    const v1::CreateTokenRequest& request);
absl::StatusOr<v1::ListTokensResponse> ListTokens(store::Store& store, const v1::Token& caller,
                                                  const v1::ListTokensRequest& request);
absl::StatusOr<v1::Token> DeleteToken(store::Store& store, const v1::Token& caller,
                                      Authorizer& authorizer,
                                      const v1::DeleteTokenRequest& request);

}  // namespace ranktap::rpc
