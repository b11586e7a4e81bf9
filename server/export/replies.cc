#include "server/export/replies.h"

#include <span>

#include "absl/algorithm/container.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/os/status.h"
#include "core/wire/codec.h"
#include "core/wire/finding.h"
#include "server/query/queries.h"
#include "server/store/outline.h"

namespace ranktap::exporting {
namespace {

// Of what a page asks only on a click, the file holds this much.
constexpr int kMostPulses = 12;
constexpr int kMostHistories = 24;
constexpr int kMostRankPages = 32;
constexpr int kMostInspections = 8;
constexpr int kRecordedSteps = 240;

// Peers are too many, and the matrix has their sums.
v1::ListRowsRequest RowsOf(const RankList& ranks) {
  v1::ListRowsRequest request;
  *request.mutable_ranks() = ranks;
  for (int kind = v1::Kind_MIN + 1; kind <= v1::Kind_MAX; ++kind) {
    if (kind != v1::KIND_PEERS && kind != v1::KIND_TARGETS &&
        (kind != v1::KIND_NAME || ranks.empty()))
      request.add_kinds(static_cast<v1::Kind>(kind));
  }
  return request;
}

void SortByTime(std::vector<v1::Row>& rows) {
  const auto time_of = [](const v1::Row& row) {
    const auto found = row.figures().find(NameOf(kTime));
    return found == row.figures().end() ? 0 : found->second.total();
  };
  absl::c_stable_sort(rows, [&](const v1::Row& a, const v1::Row& b) {
    return time_of(a) != time_of(b) ? time_of(a) > time_of(b) : a.name() < b.name();
  });
}

class Recorder {
 public:
  explicit Recorder(Source& source) : source_(source) {}

  absl::Status Overview() {
    v1::GetJobRequest job;
    job.set_job(source_.job().id());
    Add("GetJob", job, source_.job());
    ASSIGN_OR_RETURN(findings_, Ask("ListFindings", query::ListFindings));
    for (const v1::Finding& finding : findings_.findings())
      pointed_ranks_.insert(pointed_ranks_.end(), finding.ranks().begin(),
                            finding.ranks().begin() + std::min(finding.ranks_size(), 8));
    RETURN_IF_ERROR(Ask("ListNotices", query::ListNotices).status());
    RETURN_IF_ERROR(AskAll("ListEvents", query::ListEvents).status());
    RETURN_IF_ERROR(Timeline({}));
    RETURN_IF_ERROR(Values());
    return Pulses();
  }

  absl::Status Ranks() {
    std::vector<std::string> orders = {"rank", "node"};
    for (Metric metric : store::ShownVitals(source_.job())) {
      v1::GetTimelineRequest request;
      request.set_metric(orders.emplace_back(NameOf(metric)));
      RETURN_IF_ERROR(Timeline(request));
    }
    for (const std::string& order : orders) {
      for (const char* way : {"", " desc"}) {
        v1::ListRanksRequest request;
        request.set_page_size(50);
        request.set_order_by(order + way);
        RETURN_IF_ERROR(Ask("ListRanks", query::ListRanks, request).status());
      }
    }
    return absl::OkStatus();
  }

  absl::Status Rows() {
    ASSIGN_OR_RETURN(const v1::ListRowsResponse all,
                     AskAll("ListRows", query::ListRows, RowsOf({})));
    std::vector<v1::Row> timed(all.rows().begin(), all.rows().end());
    std::erase_if(timed, [](const v1::Row& row) {
      return row.kind() != v1::KIND_REGION && row.kind() != v1::KIND_PROFILER &&
             (row.kind() != v1::KIND_FUNCTION || row.parent() != 0);
    });
    SortByTime(timed);
    for (const v1::Row& row :
         std::span(timed).first(std::min<size_t>(timed.size(), kMostRankPages))) {
      const Spread time = Decode(row.figures(), 0)[kTime];
      pointed_ranks_.insert(pointed_ranks_.end(), {time.max_rank, time.min_rank});
    }
    return Histories(std::move(timed), kTime);
  }

  absl::Status Values() {
    v1::ListRowsRequest over_time;
    over_time.add_kinds(v1::KIND_VALUE);
    over_time.mutable_range();
    ASSIGN_OR_RETURN(const v1::ListRowsResponse all,
                     AskAll("ListRows", query::ListRows, over_time));
    return Histories({all.rows().begin(), all.rows().end()}, kValue);
  }

  absl::Status Matrices() {
    for (bool by_node : {false, true}) {
      v1::GetMatrixRequest request;
      request.set_by_node(by_node);
      RETURN_IF_ERROR(Ask("GetMatrix", query::GetMatrix, request).status());
    }
    return absl::OkStatus();
  }

  absl::Status Now() {
    RETURN_IF_ERROR(Ask("GetScene", query::GetScene).status());
    for (const v1::Finding& finding : findings_.findings()) {
      v1::GetSceneRequest kept;
      kept.set_finding(finding.id());
      if (IsHang(finding.kind())) RETURN_IF_ERROR(Ask("GetScene", query::GetScene, kept).status());
    }
    v1::ListInspectionsRequest request;
    request.set_page_size(kMostInspections);
    ASSIGN_OR_RETURN(inspections_, Ask("ListInspections", query::ListInspections, request));
    return CallTrees({});
  }

  // Those that findings and the costliest rows point to, and then the lowest.
  absl::Status RankPages() {
    std::vector<int> ranks;
    const auto offer = [&](int rank) {
      if (std::ssize(ranks) < kMostRankPages && !absl::c_linear_search(ranks, rank))
        ranks.push_back(rank);
    };
    absl::c_for_each(pointed_ranks_, offer);
    for (int rank = 0; rank < std::min(source_.job().ranks(), kMostRankPages); ++rank) offer(rank);
    for (int rank : ranks) RETURN_IF_ERROR(RankPage(RangesOf({rank})));
    return absl::OkStatus();
  }

 private:
  void Add(const char* method, const google::protobuf::Message& request,
           const google::protobuf::Message& reply) {
    absl::StrAppend(&source_.text(), method, " ", absl::Base64Escape(request.SerializeAsString()),
                    " ", absl::Base64Escape(reply.SerializeAsString()), "\n");
  }

  template <class Request, class Reply>
  using Answer = absl::StatusOr<Reply> (*)(store::Store&, const Request&);

  template <class Request, class Reply>
  absl::StatusOr<Reply> Ask(const char* method, Answer<Request, Reply> answer,
                            Request request = {}) {
    request.set_job(source_.job().id());
    ASSIGN_OR_RETURN(Reply reply, answer(source_.store(), request));
    Add(method, request, reply);
    RETURN_IF_ERROR(source_.Pass());
    return reply;
  }

  template <class Request, class Reply>
  absl::StatusOr<Reply> AskAll(const char* method, Answer<Request, Reply> answer,
                               Request request = {}) {
    Reply all;
    do {
      ASSIGN_OR_RETURN(const Reply page, Ask(method, answer, request));
      request.set_page_token(page.next_page_token());
      all.MergeFrom(page);
    } while (!request.page_token().empty());
    return all;
  }

  absl::Status Timeline(v1::GetTimelineRequest request) {
    request.set_max_steps(kRecordedSteps);
    request.set_max_bands(128);
    return Ask("GetTimeline", query::GetTimeline, request).status();
  }

  // Of the rows with the most time or, where they have none, the first by name.
  absl::Status Histories(std::vector<v1::Row> rows, Metric metric) {
    SortByTime(rows);
    rows.resize(std::min<size_t>(rows.size(), kMostHistories));
    for (const v1::Row& row : rows) {
      v1::GetSeriesRequest request;
      request.set_row(row.id());
      request.add_metrics(NameOf(metric));
      request.set_max_steps(kRecordedSteps);
      RETURN_IF_ERROR(Ask("GetSeries", query::GetSeries, request).status());
    }
    return absl::OkStatus();
  }

  absl::Status Pulses() {
    v1::GetPulseRequest request;
    request.set_job(source_.job().id());
    request.set_max_steps(kRecordedSteps);
    ASSIGN_OR_RETURN(v1::Pulse usual, query::GetPulse(source_.store(), request));
    std::vector<v1::Pulse::Site> offered;
    for (const v1::Pulse::Site& site : usual.sites()) {
      if (std::ssize(offered) < kMostPulses || site.name() == usual.site().name())
        offered.push_back(site);
    }
    usual.mutable_sites()->Assign(offered.begin(), offered.end());
    Add("GetPulse", request, usual);
    for (const v1::Pulse::Site& site : offered) {
      request.set_site(site.name());
      ASSIGN_OR_RETURN(v1::Pulse pulse, query::GetPulse(source_.store(), request));
      *pulse.mutable_sites() = usual.sites();
      Add("GetPulse", request, pulse);
    }
    return absl::OkStatus();
  }

  absl::Status CallTrees(const RankList& ranks) {
    for (const v1::Inspection& inspection : inspections_.inspections()) {
      v1::GetCallTreeRequest request;
      request.set_inspection(inspection.id());
      *request.mutable_ranks() = ranks;
      RETURN_IF_ERROR(Ask("GetCallTree", query::GetCallTree, request).status());
    }
    return absl::OkStatus();
  }

  absl::Status RankPage(const RankList& only) {
    v1::ListRanksRequest about;
    *about.mutable_ranks() = only;
    RETURN_IF_ERROR(Ask("ListRanks", query::ListRanks, about).status());
    v1::GetTimelineRequest timeline;
    *timeline.mutable_ranks() = only[0];
    RETURN_IF_ERROR(Timeline(timeline));
    RETURN_IF_ERROR(AskAll("ListRows", query::ListRows, RowsOf(only)).status());
    return CallTrees(only);
  }

  Source& source_;
  v1::ListFindingsResponse findings_;
  std::vector<int> pointed_ranks_;
  v1::ListInspectionsResponse inspections_;
};

}  // namespace

absl::Status RecordReplies(Source& source) {
  constexpr std::array kParts = {&Recorder::Overview, &Recorder::Ranks, &Recorder::Rows,
                                 &Recorder::Matrices, &Recorder::Now,   &Recorder::RankPages};
  Recorder recorder(source);
  double done = 0;
  for (const auto part : kParts) {
    source.BeginStage(done++ / kParts.size(), 1);
    RETURN_IF_ERROR((recorder.*part)());
  }
  return absl::OkStatus();
}

}  // namespace ranktap::exporting
