#include "absl/strings/str_split.h"
#include "core/os/status.h"
#include "server/query/limits.h"
#include "server/query/queries.h"

namespace ranktap::query {

// A page's token is the time and the id of its first event.
absl::StatusOr<v1::ListEventsResponse> ListEvents(store::Store& store,
                                                  const v1::ListEventsRequest& request) {
  ASSIGN_OR_RETURN(const int size, SizeAsked("page_size", request.page_size(), 200, 200));
  int64_t time = INT64_MIN;
  int64_t id = INT64_MIN;
  const std::pair<absl::string_view, absl::string_view> token =
      absl::StrSplit(request.page_token(), ' ');
  if (!request.page_token().empty() &&
      !(absl::SimpleAtoi(token.first, &time) && absl::SimpleAtoi(token.second, &id)))
    return BadPageToken();
  ASSIGN_OR_RETURN(const v1::Job job, GetJob(store, request.job()));
  return store.Read([&](store::Tables& tables) -> absl::StatusOr<v1::ListEventsResponse> {
    v1::ListEventsResponse response;
    Page page(size);
    for (v1::Event& event : tables.ListEvents(job.id(), time, id, size + 1)) {
      if (!page.HasRoomFor(event)) {
        response.set_next_page_token(
            absl::StrCat(event.time_ns(), " ", static_cast<int64_t>(event.id())));
        break;
      }
      *response.add_events() = std::move(event);
    }
    return response;
  });
}

}  // namespace ranktap::query
