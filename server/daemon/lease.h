// The lease that makes one collector the owner of a home, which many hosts may see. File locks do
// not reach across hosts on every file system, so the owner keeps renewing a lease instead.
// RunCollector() takes it; commands ask who holds it, to learn whether a collector is running.
//
// Leases are files numbered upwards, and the highest counts. To take over is to make the next one,
// which only one contender can do.
//
//                                              in the home
//   owner ------ Renew() touches it ---------> leases/7 <-- Holder() reads it -- commands
//                                              (host, pid)
//   contender -- Take() makes it, once 7 ----> leases/8     The old owner's Renew() now fails.
//                has expired or ended

#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/config/home.h"
#include "core/os/descriptor.h"

namespace ranktap {

class Lease {
 public:
  static constexpr absl::Duration kRenewEvery = absl::Seconds(2);
  // Seen from another host. On its own host a lease ends with its process.
  static constexpr absl::Duration kExpiresAfter = absl::Seconds(10);

  struct Owner {
    // "on login2 (process 4711)".
    std::string Where() const;

    std::string host;
    int pid = 0;  // Zero if its lease does not say.
  };
  // The collector that owns the home, if one does.
  static std::optional<Owner> Holder(const Home& home);

  // Fails with kAlreadyExists if the home has an owner.
  static absl::StatusOr<Lease> Take(const Home& home);

  // False if another collector has taken over, or the home is gone.
  bool Renew() const;
  void Release();

 private:
  Lease(fs::path folder, int64_t number, Descriptor file)
      : folder_(std::move(folder)), number_(number), file_(std::move(file)) {}

  fs::path folder_;
  int64_t number_;
  Descriptor file_;
};

}  // namespace ranktap
