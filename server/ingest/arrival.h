// Checks deliveries (the messages that agents send) on their way into the store. The Ingest
// service, the JournalFollower and Import() check what they read here, and a Batch writes the
// Arrivals.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "ranktap/v1/ingest.pb.h"

namespace ranktap::ingest {

// A delivery that has been checked, with the job that it belongs to.
struct Arrival {
  std::string job;
  v1::Delivery delivery;
  absl::Time heard_at;  // When its sender was last known to live, by our clock.
  std::string owner;    // Whose job it must be. Empty if its sender may speak for anyone.
  int ranks = 0;        // Of the job as its sender knows it. Its ranks were checked against this.
  size_t bytes = 0;  // What the delivery takes in memory, roughly; zero if that is not known yet.
};

// The refusal of a job that is kept for another user.
absl::Status SomeoneElses(const std::string& job);

// Checks the deliveries of one stream or journal, which all belong to the job that the first names.
class DeliveryChecker {
 public:
  absl::Status Check(const v1::Delivery& delivery);
  // Once a delivery has named the job.
  absl::Status CheckWindow(const v1::Window& window) const;
  absl::Status CheckPeriods(int64_t first, int64_t last) const;

  const std::string& job() const { return job_.id(); }
  int ranks() const { return job_.ranks(); }

 private:
  absl::Status CheckJob(const v1::Job& job);
  absl::Status CheckRank(int64_t rank) const;

  absl::Status CheckStacks(const v1::Stacks& stacks) const;

  v1::Job job_;
};

}  // namespace ranktap::ingest
