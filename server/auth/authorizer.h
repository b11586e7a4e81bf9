// Decides, from a caller's token, whether a call to a collector is let in and which jobs it may
// see. The Ingest, Query and Admin services and the HTTP site all ask it.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "server/store/store.h"

namespace grpc {
class ServerContext;
}

namespace ranktap {

bool HasExpired(const v1::Token& token);

// Lets in those who hold a token, on every port: loopback on a login node is not private. The
// limits are for each token, so that one user's excess costs the others nothing.
class Authorizer {
 public:
  static constexpr int kMostOpenCalls = 256;
  static constexpr int kMostStreams = 20'000;
  static constexpr double kCallsPerSecond = 500;
  static constexpr double kMostCallsInBurst = 10'000;

  // The secret of a link begins so, which tells what it was even after it has ended.
  static constexpr char kLinkPrefix[] = "link-";

  // What a call is for. A link that shares a job may only read.
  enum Purpose : uint8_t { kRead, kAct, kSend, kAdminister };

  // Counts as an open call or stream while it lives.
  class Pass {
   public:
    const std::string& secret() const { return secret_; }
    const v1::Token& token() const { return token_; }
    store::Scope scope() const;
    // Fails once the token has ended.
    absl::Status Check() const { return authorizer_->Identify(secret_).status(); }

   private:
    friend Authorizer;

    Authorizer* authorizer_ = nullptr;
    std::string secret_;
    v1::Token token_;
    std::shared_ptr<void> place_;
  };

  // `own_secret` is that of the collector's connection file, an administrator's. The store has the
  // others.
  Authorizer(const std::string& own_secret, store::Store& store);

  // The token in the value of an Authorization header, or empty.
  static std::string TokenIn(absl::string_view authorization);
  // What is stored of a secret. A token's id is its start.
  static std::string HashOf(absl::string_view secret);
  static std::string IdOf(const std::string& hash) { return hash.substr(0, 12); }

  // It may take a second to learn that another collector has ended a token.
  absl::StatusOr<v1::Token> Identify(absl::string_view secret);
  absl::StatusOr<Pass> Admit(absl::string_view secret, Purpose purpose, absl::Time now);
  absl::StatusOr<Pass> Admit(const grpc::ServerContext& context, Purpose purpose);
  // After a token has been ended here.
  void Forget();

  // Its id tells this authorizer from others, and gives nothing away.
  const v1::Token& own_token() const { return own_token_; }
  const std::string& own_hash() const { return own_hash_; }
  int64_t streams() const { return streams_; }
  // When it last let someone in, on SteadyNow()'s clock.
  absl::Time last_admitted() const { return absl::FromUnixNanos(last_admitted_); }

 private:
  struct Use {
    int calls = 0;
    int streams = 0;
    absl::Time paid_until =
        absl::InfinitePast();  // Each call moves it on by its share of a second.
  };

  absl::StatusOr<v1::Token> LookUp(const std::string& hash);

  const std::string own_hash_;
  v1::Token own_token_;
  store::Store& store_;
  std::atomic<int64_t> last_admitted_;
  std::atomic<int64_t> streams_ = 0;
  absl::Mutex mutex_;
  absl::flat_hash_map<std::string, v1::Token> known_ ABSL_GUARDED_BY(mutex_);  // By hash.
  absl::Time known_since_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<std::string, Use> uses_ ABSL_GUARDED_BY(mutex_);  // By id.
};

}  // namespace ranktap
