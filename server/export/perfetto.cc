// Chrome's trace events, which Perfetto opens. Only what was measured is there: counters, marks and
// findings, and no slice for a region or a call.

#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/os/status.h"
#include "core/wire/account.h"
#include "core/wire/finding.h"
#include "core/wire/observed.h"
#include "server/export/formats.h"
#include "server/export/records.h"
#include "server/export/source.h"
#include "server/query/queries.h"

namespace ranktap::exporting {
namespace {

constexpr double kLeastShareShown = 0.01;

// Each is shown as a process.
enum Group : uint8_t { kOfJob = 1, kOfValues, kOfCode, kOfRanks };

class Trace {
 public:
  explicit Trace(Source& source) : source_(source) {}

  void Add(const char* phase, const std::string& name, Group group, int64_t at_ns,
           const Record& rest) {
    Record event = {{"ph", phase},
                    {"name", name},
                    {"pid", group},
                    {"tid", 0},
                    {"ts", static_cast<double>(at_ns) / 1e3}};
    event.update(rest);
    absl::StrAppend(&source_.text(), std::exchange(separator_, ",\n"), event.dump());
  }

  absl::Status AddCounters() {
    int64_t end_ns = 0;
    RETURN_IF_ERROR(source_.ForEachStep([&](const v1::TimeRange& range, const Window& window) {
      if (range.begin_ns() > end_ns) Set(end_ns, {});
      Set(range.begin_ns(), CountersOf(range, window));
      end_ns = range.end_ns();
      return absl::OkStatus();
    }));
    Set(end_ns, {});
    return absl::OkStatus();
  }

 private:
  using Counters = std::map<std::pair<Group, std::string>, double>;

  Counters CountersOf(const v1::TimeRange& range, const Window& window) {
    const Figures total = window.Total();
    const double time = std::max(total.Number(kTime), 1.0);
    const double seconds = Seconds(range.end_ns() - range.begin_ns());
    Counters counters = {{{kOfJob, "MPI, % of time"}, 100 * total.Number(kMpiTime) / time},
                         {{kOfJob, "file I/O, % of time"}, 100 * total.Number(kIoTime) / time},
                         {{kOfJob, "CPU, % of time"}, 100 * total.Number(kCpuTime) / time},
                         {{kOfJob, "sent, bytes a second"}, total.Number(kSentBytes) / seconds},
                         {{kOfJob, "peak memory of a rank, bytes"}, total.Number(kPeakRss)}};
    if (const std::optional<Account> account = Account::Of(total)) {
      for (Account::Part part : Account::kParts) {
        if (part == Account::kGpuWait && !source_.job().totals().contains(NameOf(kGpuWaitTime)))
          continue;
        counters[{kOfJob, absl::StrCat("account: ", Account::NamesOf(part).heading,
                                       ", % of time")}] = 100 * account->share(part);
      }
    }
    if (IsOnlyObserved(source_.job())) counters.erase({kOfJob, "sent, bytes a second"});
    if (!KnowsMpiTime(source_.job())) {
      std::erase_if(counters, [](const auto& each) {
        return each.first.second.ends_with("% of time") && !each.first.second.starts_with("CPU");
      });
      return counters;
    }
    for (const auto& [key, spreads] : window.rows.rows()) {
      const Label& label = source_.LabelOf(key.path);
      const double share = static_cast<double>(spreads[kTime].total) / time;
      const double value = NumberIn(spreads[kValue].max, kValue);
      if (label.path.kind() == v1::KIND_VALUE && std::isfinite(value))
        counters[{kOfValues, label.name}] = value;
      if (share < kLeastShareShown || label.name.empty() || !label.is_plain()) continue;
      const bool is_call = label.path.kind() == v1::KIND_FUNCTION;
      counters[{kOfCode, (is_call ? label.name : JoinPath(label.regions)) + ", % of time"}] +=
          100 * share;
    }
    for (const auto& [key, figures] : window.vitals.rows()) {
      if (source_.job().ranks() <= Source::kFewRanks && figures[kTime] > 0)
        counters[{kOfRanks, absl::StrCat("rank ", absl::Dec(key.index, absl::kZeroPad2),
                                         " in MPI, % of time")}] =
            100 * figures.Number(kMpiTime) / figures.Number(kTime);
    }
    return counters;
  }

  // A counter holds until its next event, so one that is absent is set to zero. A value stays.
  void Set(int64_t at_ns, Counters now) {
    const bool is_gap = now.empty();
    for (const auto& [key, value] : last_) {
      if (value != 0) now.try_emplace(key, !is_gap && key.first == kOfValues ? value : 0);
    }
    for (const auto& [key, value] : now)
      Add("C", key.second, key.first, at_ns, {{"args", {{"value", value}}}});
    last_ = std::move(now);
  }

  Source& source_;
  const char* separator_ = "\n";
  Counters last_;
};

}  // namespace

absl::Status WritePerfetto(Source& source, const std::string& /*table*/) {
  const v1::Job& job = source.job();
  source.text() = absl::StrCat("{\"otherData\":", JobRecord(job).dump(), ",\n\"traceEvents\":[");
  Trace trace(source);
  for (const auto& [group, name] : {std::pair(kOfJob, job.name()),
                                    {kOfValues, "values"},
                                    {kOfCode, "regions and calls"},
                                    {kOfRanks, "ranks"}})
    trace.Add("M", "process_name", group, 0, {{"args", {{"name", name}}}});
  RETURN_IF_ERROR(trace.AddCounters());

  ASSIGN_OR_RETURN(const std::vector<v1::Event> events, source.Events());
  for (const v1::Event& event : events) {
    const char* lead = event.kind() == v1::Event::MARK          ? ""
                       : event.kind() == v1::Event::EPOCH_BEGIN ? "begin of "
                                                                : "end of ";
    trace.Add("i", lead + event.text(), kOfJob, event.time_ns(),
              {{"s", "p"}, {"args", {{"rank", event.rank()}}}});
  }
  // Slices of one thread must nest, so each finding has its own.
  ASSIGN_OR_RETURN(const std::vector<v1::Finding> findings, query::FindingsOf(source.store(), job));
  for (const v1::Finding& finding : findings) {
    const int64_t end_ns = finding.end_ns() != 0 ? finding.end_ns() : job.duration_ns();
    trace.Add("M", "thread_name", kOfJob, 0,
              {{"tid", finding.id()}, {"args", {{"name", "finding"}}}});
    trace.Add("X", KindOf(finding), kOfJob, finding.begin_ns(),
              {{"tid", finding.id()},
               {"dur", std::max(1e6 * (Seconds(end_ns) - Seconds(finding.begin_ns())), 1.0)},
               {"args", FindingRecord(finding)}});
  }
  source.text() += "]}\n";
  return absl::OkStatus();
}

}  // namespace ranktap::exporting
