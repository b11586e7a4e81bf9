#include "server/http/metrics.h"

#include <charconv>
#include <cmath>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "core/os/clock.h"
#include "core/os/status.h"
#include "core/text/text_table.h"
#include "core/wire/account.h"
#include "core/wire/channel.h"
#include "core/wire/codec.h"
#include "core/wire/finding.h"
#include "core/wire/gpus.h"
#include "core/wire/observed.h"
#include "ranktap/v1/query.grpc.pb.h"
#include "server/http/connect.h"

namespace ranktap::http {
namespace {

constexpr size_t kMostJobs = 1000;
constexpr absl::Duration kShownAfterEnd = absl::Minutes(15);

std::string LabelPair(const char* name, const std::string& value) {
  return absl::StrCat(
      name, "=\"",
      absl::StrReplaceAll(Shorten(value, 200), {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}),
      "\"");
}

// A family's series must stand together, so they are gathered first.
class Families {
 public:
  void Add(const std::string& name, const char* help, const std::string& labels, double value) {
    if (!std::isfinite(value)) return;
    char digits[32];
    const absl::string_view number(digits,
                                   std::to_chars(digits, std::end(digits), value).ptr - digits);
    Family& family = families_["ranktap_" + name];
    family.help = help;
    absl::StrAppend(&family.lines, "ranktap_", name, labels.empty() ? "" : "{" + labels + "}", " ",
                    number, "\n");
  }

  std::string Text(bool is_open_metrics) const {
    std::string text;
    for (const auto& [name, family] : families_) {
      const absl::string_view called = is_open_metrics ? absl::StripSuffix(name, "_total") : name;
      absl::StrAppend(&text, "# HELP ", called, " ", family.help, "\n# TYPE ", called,
                      name.ends_with("_total") ? " counter\n" : " gauge\n", family.lines);
    }
    return is_open_metrics ? text + "# EOF\n" : text;
  }

 private:
  struct Family {
    const char* help = "";
    std::string lines;
  };

  std::map<std::string, Family> families_;
};

void AddJob(const v1::Job& job, const v1::ListFindingsResponse& findings, Families& families) {
  // Prometheus has a label `job` of its own.
  const std::string labels =
      absl::StrCat(LabelPair("id", job.id()), ",", LabelPair("name", job.name()));
  const Spreads totals = Decode(job.totals(), ReportedRanks(job));
  const auto add = [&](const char* name, const char* help, auto value) {
    families.Add(absl::StrCat("job_", name), help, labels, static_cast<double>(value));
  };
  const auto seconds = [&](Metric metric) {
    return static_cast<double>(totals[metric].total) / 1e9;
  };
  families.Add(
      "job_info", "Always 1.",
      absl::StrCat(
          labels, ",", LabelPair("state", absl::AsciiStrToLower(v1::Job::State_Name(job.state()))),
          ",", LabelPair("user", job.user()), ",", LabelPair("scheduler_id", job.scheduler().id())),
      1);
  add("ranks", "The size of MPI_COMM_WORLD.", job.ranks());
  add("running_ranks", "Ranks that ran when they were last heard.", job.running_ranks());
  add("duration_seconds", "The time of the longest-lived rank.",
      static_cast<double>(job.duration_ns()) / 1e9);
  add("last_heard_timestamp_seconds", "When an agent was last heard.", job.update_time().seconds());
  add("rank_seconds_total", "Wall time, summed over ranks.", seconds(kTime));
  add("cpu_seconds_total", "CPU time, summed over ranks.", seconds(kCpuTime));
  add("observed_ranks", "Ranks that are only observed, whose time in MPI is an estimate.",
      job.observed_ranks());
  if (KnowsMpiTime(job)) {
    add("mpi_seconds_total", "Time in MPI less its file calls, summed over ranks.",
        seconds(kMpiTime));
    add("io_seconds_total", "Time in MPI's file calls, summed over ranks.", seconds(kIoTime));
  }
  if (const std::optional<Account> account = Account::Of(totals.Totals())) {
    // A part may shrink a little as the estimate improves, so it is no counter.
    for (Account::Part part : Account::kParts) {
      if (part == Account::kGpuWait && job.gpus() == 0 && account->ns(part) == 0) continue;
      families.Add("job_account_seconds",
                   "The main threads' time by what they did, summed over ranks; an estimate.",
                   absl::StrCat(labels, ",", LabelPair("part", Account::NamesOf(part).field)),
                   account->ns(part) / 1e9);
    }
  }
  if (job.efficiency().has_overall())
    add("overall_efficiency_ratio", "The share of the working threads' time in which they compute.",
        job.efficiency().overall());
  if (!IsOnlyObserved(job)) {
    add("mpi_calls_total", "MPI calls, summed over ranks.", totals[kCalls].total);
    add("sent_bytes_total", "Bytes sent through MPI.", totals[kSentBytes].total);
    add("received_bytes_total", "Bytes received through MPI.", totals[kReceivedBytes].total);
  }
  add("peak_rss_bytes", "The greatest peak of resident memory of any rank.", totals[kPeakRss].max);
  for (Metric metric : AddedMetricsOf(job.totals())) {
    const bool is_peak = RuleOf(metric) == Rule::kPeak;
    families.Add(is_peak ? "job_added_peak" : "job_added_total",
                 is_peak ? "A peak that an agent added: the greatest of any rank."
                         : "A count that an agent added, summed over ranks.",
                 absl::StrCat(labels, ",", LabelPair("metric", NameOf(metric))),
                 static_cast<double>(totals[metric].total));
  }
  if (job.has_efficiency()) {
    add("parallel_efficiency_ratio", "Mean time outside MPI, over the time taken.",
        job.efficiency().parallel());
    add("load_balance_ratio", "Mean time outside MPI, over the greatest.",
        job.efficiency().load_balance());
  }
  if (job.progress().total() > 0)
    add("progress_ratio", "How much is done, by the program's word.",
        job.progress().done() / job.progress().total());

  std::map<std::string, int> open;
  int64_t stuck_ns = 0;
  for (const v1::Finding& finding : findings.findings()) {
    if (finding.end_ns() != 0) continue;
    ++open[KindOf(finding)];
    stuck_ns = std::max(stuck_ns, finding.stuck_ns());
  }
  add("stuck_seconds", "For how long it has certainly hung; zero if it does not.",
      static_cast<double>(stuck_ns) / 1e9);
  for (const auto& [kind, count] : open)
    families.Add("job_findings", "Findings that hold, by kind.",
                 absl::StrCat(labels, ",", LabelPair("kind", kind)), count);
}

void AddGpus(const v1::Job& job, const v1::ListRanksResponse& ranks, Families& families) {
  for (const auto& [node, gpu, users] : JobGpus::Of(ranks.ranks())) {
    const std::string labels =
        absl::StrCat(LabelPair("id", job.id()), ",", LabelPair("name", job.name()), ",",
                     LabelPair("node", node), ",", LabelPair("gpu", absl::StrCat(gpu.number())));
    const auto add = [&](const char* name, const char* help, bool is_known, auto value) {
      if (is_known)
        families.Add(absl::StrCat("job_gpu_", name), help, labels, static_cast<double>(value));
    };
    add("watched_seconds_total", "For how long a GPU has been read.", true,
        static_cast<double>(gpu.watched_ns()) / 1e9);
    add("busy_ratio", "The share of that time in which any kernel ran.", gpu.has_busy_share(),
        gpu.busy_share());
    add("slowed_ratio", "The share in which it worked at a lowered clock.", gpu.has_slowed_share(),
        gpu.slowed_share());
    add("peak_memory_bytes", "The most of its memory that has been in use.",
        gpu.has_peak_memory_bytes(), gpu.peak_memory_bytes());
    add("joules_total", "The energy that it has used.", gpu.has_joules(), gpu.joules());
    add("errors_total", "The errors that it has reported.", gpu.has_errors(), gpu.errors());
  }
}

void AddHealth(const v1::CollectorHealth& health, Families& families) {
  const auto add = [&](const char* name, const char* help, auto value) {
    families.Add(absl::StrCat("collector_", name), help, "", static_cast<double>(value));
  };
  add("store_bytes", "What the store holds, as last measured.", health.store_bytes());
  add("streams", "Open streams from agents.", health.streams());
  add("deliveries_total", "Deliveries that were committed.", health.deliveries());
  add("commits_total", "Commits that succeeded.", health.commits());
  add("failed_commits_total", "Commits that failed.", health.failed_commits());
  add("commit_seconds_total", "Time spent committing.",
      static_cast<double>(health.commit_time_ns()) / 1e9);
}

absl::StatusOr<Families> Gather(const std::shared_ptr<grpc::Channel>& channel,
                                const v1::Collector& connection) {
  v1::Query::Stub query(channel);
  const auto ask = [&](auto method, const auto& request, auto* response) {
    grpc::ClientContext context;
    Authorize(connection.token(), context);
    return FromGrpc((query.*method)(&context, request, response));
  };
  Families families;
  grpc::ClientContext context;
  Authorize(connection.token(), context);
  v1::GetCollectorRequest at_once;
  at_once.set_at_once(true);
  if (v1::Collector own;
      v1::Admin::Stub(channel).GetCollector(&context, at_once, &own).ok() && own.has_health())
    AddHealth(own.health(), families);
  v1::ListJobsRequest request;
  request.set_filter("update_time > " +
                     absl::FormatTime(absl::Now() - kShownAfterEnd, absl::UTCTimeZone()));
  size_t count = 0;
  do {
    v1::ListJobsResponse page;
    RETURN_IF_ERROR(ask(&v1::Query::Stub::ListJobs, request, &page));
    for (const v1::Job& job : page.jobs()) {
      v1::ListFindingsRequest of_job;
      v1::ListFindingsResponse findings;
      of_job.set_job(job.id());
      // It may have been removed since.
      if (ask(&v1::Query::Stub::ListFindings, of_job, &findings).ok())
        AddJob(job, findings, families);
      v1::ListRanksRequest first_ranks;
      first_ranks.set_job(job.id());
      if (v1::ListRanksResponse ranks;
          job.gpus() > 0 && ask(&v1::Query::Stub::ListRanks, first_ranks, &ranks).ok())
        AddGpus(job, ranks, families);
      if (++count == kMostJobs) return families;
    }
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return families;
}

}  // namespace

Response Metrics(const std::shared_ptr<grpc::Channel>& channel, const std::string& token,
                 const Request& request) {
  v1::Collector connection;
  connection.set_token(token);
  const absl::StatusOr<Families> families = Gather(channel, connection);
  if (!families.ok()) return ConnectError(families.status());
  const bool is_open_metrics =
      request.headers.contains("accept") &&
      absl::StrContains(request.headers.at("accept"), "application/openmetrics-text");
  return {200,
          {{"content-type", is_open_metrics
                                ? "application/openmetrics-text; version=1.0.0; charset=utf-8"
                                : "text/plain; version=0.0.4; charset=utf-8"}},
          families->Text(is_open_metrics)};
}

}  // namespace ranktap::http
