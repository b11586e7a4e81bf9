#include "absl/strings/ascii.h"
#include "core/os/status.h"
#include "core/wire/gpus.h"
#include "core/wire/observed.h"
#include "core/wire/rank_list.h"
#include "core/wire/source.h"
#include "server/export/flat.h"
#include "server/export/records.h"
#include "server/query/queries.h"
#include "server/store/rosters.h"

namespace ranktap::exporting {
namespace {

using RegionEfficiency = v1::ListEfficienciesResponse::Region;

// For a list that is short enough to be had whole.
auto EachOf(auto list_of) {
  return [list_of](Source& source, auto visit) -> absl::Status {
    ASSIGN_OR_RETURN(const auto list, list_of(source));
    for (const auto& item : list) RETURN_IF_ERROR(visit(item));
    return absl::OkStatus();
  };
}

struct StepRow {
  const v1::TimeRange& range;
  Figures figures;  // Summed over ranks.
};

FlatTable SeriesTable(const v1::Job& job) {
  Fields<StepRow> fields = {
      RANKTAP_FIELD("began_seconds", Seconds(it.range.begin_ns())),
      RANKTAP_FIELD("ended_seconds", Seconds(it.range.end_ns())),

      RANKTAP_FIELD("seconds", Seconds(it.figures[kTime])),
      RANKTAP_FIELD("mpi_seconds", If(KnowsMpiTime(it.figures), Seconds(it.figures[kMpiTime]))),
      RANKTAP_FIELD("io_seconds", If(KnowsMpiTime(it.figures), Seconds(it.figures[kIoTime]))),
      RANKTAP_FIELD("cpu_seconds", Seconds(it.figures[kCpuTime])),
      RANKTAP_FIELD("peak_rss_bytes", it.figures[kPeakRss])};
  for (Metric metric : kTrafficMetrics)
    fields.push_back(
        {NameOf(metric), [metric, is_known = !IsOnlyObserved(job)](const StepRow& row) {
           return If(is_known, row.figures[metric]);
         }});
  return {"series", WithAddedMetrics(fields + AccountFields<StepRow>("account_"), job),
          [](Source& source, auto visit) {
            return source.ForEachStep([&](const v1::TimeRange& range, const Window& window) {
              return visit(StepRow{range, window.Total()});
            });
          }};
}

// One group of ranks in the scene of one hang.
struct WaitRow {
  int finding;
  int number;
  const v1::Scene::Group& group;
};

FlatTable WaitsTable() {
  const Fields<WaitRow> fields = {
      RANKTAP_FIELD("finding", it.finding),
      RANKTAP_FIELD("group", it.number),
      RANKTAP_FIELD("ranks", FormatRanks(it.group.ranks())),
      RANKTAP_FIELD("rank_count", it.group.rank_count()),
      RANKTAP_FIELD("is_blamed", it.group.is_blamed()),
      RANKTAP_FIELD("activity", it.group.activity() == v1::Standing::ACTIVITY_UNSPECIFIED
                                    ? Cell()
                                    : Cell(absl::AsciiStrToLower(
                                          v1::Standing::Activity_Name(it.group.activity())))),
      RANKTAP_FIELD("seconds", Seconds(it.group.idle_ns())),
      RANKTAP_FIELD("function", it.group.function()),
      RANKTAP_FIELD("site", it.group.site()),
      RANKTAP_FIELD("region", it.group.region()),
      RANKTAP_FIELD("waits_for", ListOf(it.group.waits_for()))};
  return {"waits", fields, [](Source& source, auto visit) -> absl::Status {
            ASSIGN_OR_RETURN(const auto scenes, query::ScenesOf(source.store(), source.job()));
            for (const auto& [finding, scene] : scenes) {
              for (int number = 0; number < scene.groups_size(); ++number)
                RETURN_IF_ERROR(visit(WaitRow{finding, number, scene.groups(number)}));
            }
            return absl::OkStatus();
          }};
}

FlatTable GpusTable() {
  const Fields<JobGpu> fields = {
      RANKTAP_FIELD("node", it.node),
      RANKTAP_FIELD("gpu", it.gpu.number()),
      RANKTAP_FIELD("model", it.gpu.model()),
      RANKTAP_FIELD("ranks", it.gpu.knows_users() || !it.ranks.empty() ? ListOf(it.ranks) : Cell()),
      RANKTAP_FIELD("seconds", Seconds(it.gpu.watched_ns())),
      RANKTAP_FIELD("busy_share", If(it.gpu.has_busy_share(), it.gpu.busy_share())),
      RANKTAP_FIELD("peak_memory_bytes",
                    If(it.gpu.has_peak_memory_bytes(), it.gpu.peak_memory_bytes())),
      RANKTAP_FIELD("memory_bytes", If(it.gpu.has_memory_bytes(), it.gpu.memory_bytes())),
      RANKTAP_FIELD("joules", If(it.gpu.has_joules(), it.gpu.joules())),
      RANKTAP_FIELD("watts", If(it.gpu.has_watts(), it.gpu.watts())),
      RANKTAP_FIELD("megahertz", If(it.gpu.has_megahertz(), it.gpu.megahertz())),
      RANKTAP_FIELD("slowed_share", If(it.gpu.has_slowed_share(), it.gpu.slowed_share())),
      RANKTAP_FIELD("slowed_by", ListOf(it.gpu.slowed_by())),
      RANKTAP_FIELD("errors", If(it.gpu.has_errors(), it.gpu.errors())),
      RANKTAP_FIELD("error_kinds", ListOf(it.gpu.error_kinds()))};
  return {"gpus", fields, EachOf([](Source& source) {
            return source.store().Read(
                [&](store::Tables& tables) -> absl::StatusOr<std::vector<JobGpu>> {
                  JobGpus gpus;
                  if (source.job().gpus() > 0)
                    store::ForEachDetail(tables, source.job(),
                                         [&](const v1::Rank& rank) { gpus.Add(rank); });
                  return gpus.List();
                });
          })};
}

// One stack on one rank.
struct StackRow {
  const v1::Inspection& inspection;
  const v1::Stacks::Stack& stack;
  const Names& frames;
  const Names& callers;  // All but the last.
  int at;
};

auto StacksOf(v1::Inspection::Kind kind) {
  return [kind](Source& source,
                absl::FunctionRef<absl::Status(const StackRow&)> visit) -> absl::Status {
    ASSIGN_OR_RETURN(const std::vector<v1::Inspection> all, source.Inspections());
    for (const v1::Inspection& inspection : all) {
      if (inspection.kind() != kind) continue;
      RETURN_IF_ERROR(store::ForEachAnswer(
          source.store(), source.job().id(), inspection.id(), [&](const v1::Stacks& stacks) {
            for (const v1::Stacks::Stack& stack : stacks.stacks()) {
              Names frames;
              for (uint32_t place : stack.frames())
                frames.push_back(PlaceOf(stacks.frames(static_cast<int>(place))));
              const Names callers(frames.begin(), frames.end() - 1);
              for (int at = 0; at < stack.ranks_size(); ++at)
                RETURN_IF_ERROR(visit({inspection, stack, frames, callers, at}));
            }
            return source.Pass();
          }));
    }
    return absl::OkStatus();
  };
}

}  // namespace

std::vector<FlatTable> JobTables(const v1::Job& job) {
  const Fields<v1::Event> event = {
      RANKTAP_FIELD("kind", absl::AsciiStrToLower(v1::Event::Kind_Name(it.kind()))),
      RANKTAP_FIELD("text", it.text()), RANKTAP_FIELD("at_seconds", Seconds(it.time_ns())),
      RANKTAP_FIELD("rank", it.rank())};
  const Fields<RegionEfficiency> efficiency = {
      RANKTAP_FIELD("region", it.path()),
      RANKTAP_FIELD("parallel", it.efficiency().parallel()),
      RANKTAP_FIELD("load_balance", it.efficiency().load_balance()),
      RANKTAP_FIELD("balance_within_nodes", it.efficiency().balance_within_nodes()),
      RANKTAP_FIELD("balance_between_nodes", it.efficiency().balance_between_nodes()),
      RANKTAP_FIELD("communication", it.efficiency().communication()),
      RANKTAP_FIELD("imbalance_seconds", Seconds(it.efficiency().imbalance_ns())),
      RANKTAP_FIELD("overall", If(it.efficiency().has_overall(), it.efficiency().overall())),
      RANKTAP_FIELD("serial", If(it.efficiency().has_serial(), it.efficiency().serial())),
      RANKTAP_FIELD("thread_balance",
                    If(it.efficiency().has_thread_balance(), it.efficiency().thread_balance())),
      RANKTAP_FIELD("computing", If(it.efficiency().has_computing(), it.efficiency().computing()))};
  const Fields<v1::Waiting::Charge> charge = {
      RANKTAP_FIELD("rank", it.rank()), RANKTAP_FIELD("waiting_seconds", Seconds(it.waiting_ns()))};
  const Fields<StackRow> stack = {RANKTAP_FIELD("inspection", absl::StrCat(it.inspection.id())),
                                  RANKTAP_FIELD("began_seconds", Seconds(it.inspection.begin_ns())),
                                  RANKTAP_FIELD("rank", it.stack.ranks(it.at)),
                                  RANKTAP_FIELD("frames", it.frames)};
  const Fields<StackRow> threads = {RANKTAP_FIELD("state", it.stack.state()),
                                    RANKTAP_FIELD("is_first_thread", !it.stack.is_other_thread()),
                                    RANKTAP_FIELD("threads", it.stack.counts(it.at))};
  const Fields<StackRow> samples = {
      RANKTAP_FIELD("samples", it.stack.counts(it.at)),
      RANKTAP_FIELD("estimated_seconds", Seconds(it.stack.time_ns(it.at)))};
  const Fields<StackRow> callers = {RANKTAP_FIELD("rank", it.stack.ranks(it.at)),
                                    RANKTAP_FIELD("function", it.frames.back()),
                                    RANKTAP_FIELD("frames", it.callers),
                                    RANKTAP_FIELD("seconds", Seconds(it.stack.time_ns(it.at))),
                                    RANKTAP_FIELD("looks", it.stack.counts(it.at))};
  using Charges = google::protobuf::RepeatedPtrField<v1::Waiting::Charge>;
  return {
      {"events", event, EachOf([](Source& source) { return source.Events(); })},
      {"efficiencies", efficiency, EachOf([](Source& source) {
         return query::EfficienciesOf(source.store(), source.job(), 0);
       })},
      {"late_arrivals", charge, EachOf([](Source& source) {
         return absl::StatusOr<Charges>(source.job().waiting().charges());
       })},
      {"findings", FindingFields(),
       EachOf([](Source& source) { return query::FindingsOf(source.store(), source.job()); })},
      SeriesTable(job),
      {"stacks", stack + threads, StacksOf(v1::Inspection::STACKS)},
      {"samples", stack + samples, StacksOf(v1::Inspection::SAMPLE)},
      WaitsTable(),
      {"callers", callers, StacksOf(v1::Inspection::CALLERS)},
      GpusTable(),
  };
}

}  // namespace ranktap::exporting
