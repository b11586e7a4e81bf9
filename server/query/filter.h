// The filter by which a user narrows the list of jobs. ListJobs (jobs.cc) parses it, and tries each
// job against it.
#pragma once

#include <functional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ranktap/v1/model.pb.h"

namespace ranktap::query {

// ListJobsRequest.filter: the part of Google's AIP-160 that has only AND and NOT.
class Filter {
 public:
  static absl::StatusOr<Filter> Parse(absl::string_view text);

  bool Takes(const v1::Job& job) const;

 private:
  std::vector<std::function<bool(const v1::Job&)>> conditions_;
};

}  // namespace ranktap::query
