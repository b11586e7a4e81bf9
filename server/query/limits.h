#pragma once

#include <algorithm>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace ranktap::query {

// A size that a request may choose: zero means `usual`, and more than `most` means `most`.
inline absl::StatusOr<int> SizeAsked(const char* field, int asked, int usual, int most) {
  if (asked < 0)
    return absl::InvalidArgumentError(absl::StrCat(field, ": ", asked, " is negative"));
  return asked == 0 ? usual : std::min(asked, most);
}

inline absl::Status BadPageToken() {
  return absl::InvalidArgumentError("page_token: not one that this list gave");
}

}  // namespace ranktap::query
