#pragma once

#include <atomic>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace grpc {
class ServerContext;
}

namespace ranktap {

// Lets in those who hold the token, on every port: loopback on a login node is not private.
class Gate {
 public:
  explicit Gate(std::string token);

  // The token in the value of an Authorization header, or empty.
  static std::string TokenIn(absl::string_view authorization);

  absl::Status Admit(absl::string_view token);
  absl::Status Admit(const grpc::ServerContext& context);

  // Tells this gate from others, and gives nothing away.
  std::string public_name() const;
  // When it last let someone in, on SteadyNow()'s clock.
  absl::Time last_admitted() const { return absl::FromUnixNanos(last_admitted_); }

 private:
  const std::string token_;
  std::atomic<int64_t> last_admitted_;
};

}  // namespace ranktap
