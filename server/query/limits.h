#pragma once

#include <algorithm>
#include <string>
#include <vector>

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

// For a list that is made whole for each page. A page's token is the place of its first item.
template <class Response, class Item>
absl::StatusOr<Response> PageOf(std::vector<Item> items, int size, const std::string& token,
                                Item* (Response::*add)()) {
  size_t first = 0;
  if (!token.empty() && !absl::SimpleAtoi(token, &first)) return BadPageToken();
  Response response;
  for (size_t i = first; i < items.size() && i - first < static_cast<size_t>(size); ++i)
    *(response.*add)() = std::move(items[i]);
  if (first < items.size() && items.size() - first > static_cast<size_t>(size))
    response.set_next_page_token(absl::StrCat(first + size));
  return response;
}

}  // namespace ranktap::query
