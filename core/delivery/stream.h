// One gRPC call of Ingest.Deliver, on a connection of its own. The Uplink writes deliveries to it,
// and reads the collector's receipts.

#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "ranktap/v1/ingest.pb.h"

namespace ranktap {

// No method waits for the network.
class Stream {
 public:
  // What has happened since the last look.
  struct News {
    std::vector<v1::Receipt> receipts;
    bool writable = false;
    absl::Status failure;  // Not OK once the call has ended.
  };

  // `wake` is called, on another thread, whenever there is news.
  static std::unique_ptr<Stream> Open(const v1::Collector& connection, const std::string& address,
                                      std::function<void()> wake);
  virtual ~Stream() = default;

  virtual News Poll() = 0;
  // Only once after each Poll() that said `writable`.
  virtual void Write(const v1::Delivery& delivery) = 0;
};

}  // namespace ranktap
