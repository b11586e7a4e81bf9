// The cutting of long lists into pages. The queries in this folder and server/rpc/tokens.cc share
// it.
#pragma once

#include <google/protobuf/message_lite.h>

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "core/os/clock.h"

namespace ranktap::query {

inline absl::Status BadPageToken() {
  return absl::InvalidArgumentError("page_token: not one that this list gave");
}

// Ends a page at its size, or well before a reply would outgrow gRPC's 4 MiB.
class Page {
 public:
  explicit Page(int size) : room_(size) {}

  // Counts the item in.
  bool HasRoomFor(const google::protobuf::MessageLite& item) {
    is_over_ |= room_-- <= 0 || bytes_ > 2 << 20;
    bytes_ += item.ByteSizeLong();
    return !is_over_;
  }
  // Whether it has refused one.
  bool is_over() const { return is_over_; }

 private:
  int room_;
  size_t bytes_ = 0;
  bool is_over_ = false;
};

// A page's token is the place of its first item.
template <class Response, class Item>
absl::StatusOr<Response> PageOf(const std::vector<Item>& items, int size, const std::string& token,
                                Item* (Response::*add)()) {
  size_t next = 0;
  if (!token.empty() && !absl::SimpleAtoi(token, &next)) return BadPageToken();
  Response response;
  for (Page page(size); next < items.size() && page.HasRoomFor(items[next]); ++next)
    *(response.*add)() = items[next];
  if (next < items.size()) response.set_next_page_token(absl::StrCat(next));
  return response;
}

// Holds the latest few lists that have more pages to come, so that each page does not make its
// whole list again. A first page always does.
template <class List>
class OpenLists {
 public:
  // `jobs` are the ids of those that the request names, which its sender has been allowed to see.
  template <class Request, class Make, class Cut>
  static auto Answer(const std::string& jobs, Request request, Make make, Cut cut)
      -> decltype(cut(std::declval<const List&>())) {
    static auto& lists = *new OpenLists;
    const bool is_first = request.page_token().empty();
    request.clear_page_token();
    const std::string key = jobs + request.SerializeAsString();
    std::shared_ptr<const List> list = lists.Take(key);
    if (is_first || list == nullptr) {
      absl::StatusOr<List> made = make();
      if (!made.ok()) return made.status();
      list = std::make_shared<const List>(*std::move(made));
    }
    auto page = cut(*list);
    if (page.ok() && !page->next_page_token().empty()) lists.Keep(key, std::move(list));
    return page;
  }

 private:
  struct Entry {
    std::string key;
    absl::Time expires;
    std::shared_ptr<const List> list;
  };

  std::shared_ptr<const List> Take(const std::string& key) {
    const absl::MutexLock lock(&mutex_);
    std::shared_ptr<const List> found;
    std::erase_if(entries_, [&](const Entry& entry) {
      const bool is_old = entry.expires < SteadyNow();
      if (entry.key == key && !is_old) found = entry.list;
      return entry.key == key || is_old;
    });
    return found;
  }

  void Keep(const std::string& key, std::shared_ptr<const List> list) {
    constexpr size_t kMostLists = 4;
    const absl::MutexLock lock(&mutex_);
    if (entries_.size() == kMostLists) entries_.pop_front();
    entries_.push_back({key, SteadyNow() + absl::Seconds(10), std::move(list)});
  }

  absl::Mutex mutex_;
  std::deque<Entry> entries_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace ranktap::query
