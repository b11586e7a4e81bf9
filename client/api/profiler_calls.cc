// Profilers and summaries: the part of the API that uses the heap.

#include <atomic>
#include <cstdio>
#include <cstring>
#include <memory>
#include <optional>

#include "client/api/common.h"
#include "client/api/profiler.h"
#include "client/mpi/backend.h"
#include "client/mpi/call.h"
#include "client/record/notice.h"
#include "client/segment/view.h"

struct ranktap_profiler {
  ranktap::api::Identity identity;  // First, for OffsetOf.
  ranktap::api::Profiler profiler;
  std::atomic<int> comm{RANKTAP_OWN_COMM};
};

struct ranktap_summary {
  ranktap::api::RegionSummary summary;
  std::string report;
};

namespace ranktap::api {
namespace {

// Only a lack of memory throws, and the program must not see that.
template <class Result>
Result Guarded(Result if_out_of_memory, auto work) {
  const record::ErrnoKeeper keeper;
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return if_out_of_memory;
  }
}

int Status(auto work) { return Guarded<int>(RANKTAP_NO_MEMORY, work); }

ranktap_profiler* MakeInert() { return new ranktap_profiler{{}, {nullptr, 1, ""}}; }

ranktap_profiler* Make(segment::Offset offset) {
  record::ProcessState* process_state = record::ThisProcessState();
  const record::Arena& arena = process_state->arena();
  // One length of a tick for good, or baselines would not cancel.
  static const double nanoseconds_per_tick =
      segment::NanosecondsPerTick(arena.clock(), arena.header().origin);
  const segment::View view(&arena.header(), nanoseconds_per_tick);
  const std::string_view name =
      offset == 0 ? "" : view.NameAt(view.At<segment::Profiler>(offset)->name);
  return new ranktap_profiler{{offset}, {process_state, nanoseconds_per_tick, std::string(name)}};
}

// Also brings this thread's figures up to date.
ranktap_profiler& OrDefault(ranktap_profiler* profiler) {
  // A forked child must neither wait for its parent's locks nor write its parent's segment.
  if (record::ThisProcessState() == nullptr) {
    static ranktap_profiler* const inert = MakeInert();
    return *inert;
  }
  if (record::Recorder* recorder = record::ThisRecorder()) {
    recorder->regions.CatchUp();
    recorder->regions.ReadGauges();
  }
  if (profiler != nullptr) return *profiler;
  static ranktap_profiler* const default_profiler = Make(0);
  return *default_profiler;
}

// Where a profiler's gauges are kept. Null for an inert one, which must not touch the default's.
record::ProcessState* ProcessStateOf(ranktap_profiler* profiler) {
  return profiler != nullptr && OffsetOf(profiler) == 0 ? nullptr : record::ThisProcessState();
}

int WorldRank() { return record::ThisArena() == nullptr ? 0 : record::ThisArena()->header().rank; }

// A rank without memory still takes part, so that none of the others waits for good.
class Reduction final : public mpi::Combiner {
 public:
  explicit Reduction(ranktap_profiler* profiler) : profiler_(profiler) {}

  ranktap_summary* Release() { return result_.release(); }

  void Start(int rank) override {
    Try([&] { result_.reset(new ranktap_summary{OrDefault(profiler_).profiler.Summarize(rank)}); });
  }
  std::string_view Bytes() override {
    Try([&] { packed_ = result_ ? result_->summary.Pack() : ""; });
    return result_ ? packed_ : std::string_view();
  }
  void Take(std::string_view bytes, bool is_whole) override {
    if (bytes.empty()) result_.reset();
    if (result_)
      Try([&] { is_whole ? result_->summary.Replace(bytes) : result_->summary.Merge(bytes); });
  }

 private:
  void Try(auto work) {
    if (!Guarded(false, [&] { return work(), true; })) result_.reset();
  }

  ranktap_profiler* profiler_;
  std::unique_ptr<ranktap_summary> result_;
  std::string packed_;
};

// In the API, times are in seconds.
double InApiUnits(const Column& column, const Spreads& row, int ranks) {
  return column.Of(row, ranks) / (column.figure->unit == Unit::kNanoseconds ? 1e9 : 1);
}

int Answer(const char* figure_name, const Spreads* row, int ranks, ranktap_spread& spread) {
  spread = {};
  const Figure* figure = figure_name == nullptr ? nullptr : FigureNamed(figure_name);
  if (figure == nullptr)
    return Misuse(RANKTAP_BAD_ARGUMENT, "the figure", figure_name == nullptr ? "" : figure_name);
  if (row == nullptr || row->ranks == 0) return RANKTAP_NOT_FOUND;
  const auto of = [&](Statistic statistic) { return InApiUnits({figure, statistic}, *row, ranks); };
  spread = {of(Statistic::kSum),
            of(Statistic::kMean),
            of(Statistic::kMin),
            of(Statistic::kMax),
            0,
            -1,
            -1,
            static_cast<int>(row->ranks)};
  if (figure->formula != nullptr) return RANKTAP_OK;
  const Spread metric = (*row)[figure->metric];
  spread.exact_sum = IsReal(figure->metric) ? 0 : metric.total;
  spread.min_rank = metric.min_rank;
  spread.max_rank = metric.max_rank;
  return RANKTAP_OK;
}

std::optional<RegionView> ViewOf(const ranktap_report_options* options) {
  RegionView view;
  if (options == nullptr) return view;
  std::optional<std::string> fault =
      IsBad(options->columns) ? std::nullopt : view.SetColumns(options->columns);
  if (!fault && !IsBad(options->order)) fault = view.SetOrder(options->order);
  if (fault) {
    static constinit std::atomic<bool> said;
    if (!said.exchange(true)) record::Notice("no report: %s", fault->c_str());
    return std::nullopt;
  }
  view.is_flat = options->flat != 0;
  if (options->depth > 0) view.depth = options->depth;
  if (options->top > 0) view.top = options->top;
  view.threshold_ns = options->threshold * 1e9;
  return view;
}

ranktap_traffic TrafficOf(const Figures& figures) {
  return {figures[kSentMessages], figures[kSentBytes], figures[kReceivedMessages],
          figures[kReceivedBytes]};
}

int NoSummary() { return Misuse(RANKTAP_BAD_ARGUMENT, "a null summary or result"); }

}  // namespace
}  // namespace ranktap::api

using namespace ranktap;
using namespace ranktap::api;

ranktap_profiler* ranktap_profiler_create(const char* name) {
  return Guarded<ranktap_profiler*>(nullptr, [&] {
    if (IsBad(name)) return Misuse(RANKTAP_BAD_NAME, "a profiler"), MakeInert();
    record::Recorder* recorder = record::ThisRecorder();
    const segment::Offset offset =
        recorder == nullptr ? 0
                            : record::ThisProcessState()->ProfilerNamed(recorder->records, name);
    if (offset == 0) return MakeInert();
    std::unique_ptr<ranktap_profiler> made(Make(offset));
    made->profiler.Reset(record::ThisProcessState()->HandlesOf(offset) == 0);
    made->profiler.TakeTraffic();
    ++record::ThisProcessState()->HandlesOf(offset);
    return made.release();
  });
}

ranktap_profiler* ranktap_profiler_copy(ranktap_profiler* original, const char* name) {
  std::unique_ptr<ranktap_profiler, decltype(&ranktap_profiler_free)> copy(
      ranktap_profiler_create(name), ranktap_profiler_free);
  if (copy == nullptr || ranktap_merge(copy.get(), original) != RANKTAP_OK) return nullptr;
  copy->comm = OrDefault(original).comm.load();
  if (record::ProcessState* process_state = ProcessStateOf(copy.get())) {
    const record::GaugeChoice gauges = process_state->GaugesOf(OffsetOf(original)).Get();
    process_state->GaugesOf(OffsetOf(copy.get())).Add(gauges.named);
    process_state->GaugesOf(OffsetOf(copy.get())).SetOwn(gauges.own, gauges.data);
  }
  return copy.release();
}

int ranktap_profiler_free(ranktap_profiler* profiler) {
  const record::ErrnoKeeper keeper;
  record::ProcessState* process_state =
      OffsetOf(profiler) == 0 ? nullptr : record::ThisProcessState();
  if (process_state != nullptr && --process_state->HandlesOf(OffsetOf(profiler)) == 0)
    process_state->GaugesOf(OffsetOf(profiler)).SetOwn(nullptr, nullptr);
  delete profiler;
  return RANKTAP_OK;
}

int ranktap_add_gauges(ranktap_profiler* profiler, const char* gauges) {
  const std::optional<uint32_t> named = gauges == nullptr ? std::nullopt : ParseGauges(gauges);
  if (!named)
    return Misuse(RANKTAP_BAD_ARGUMENT, "the list of gauges", gauges == nullptr ? "" : gauges);
  record::ProcessState* process_state = ProcessStateOf(profiler);
  if (process_state == nullptr) return RANKTAP_OK;
  process_state->GaugesOf(OffsetOf(profiler)).Add(*named);
  segment::TellAllThreads(process_state->arena().header());
  uint32_t caveats = 0;
  record::GaugeChoice{*named}.Read(caveats);
  process_state->arena().Admit(caveats);
  return caveats == 0 ? RANKTAP_OK : RANKTAP_UNAVAILABLE;
}

int ranktap_set_own_gauge(ranktap_profiler* profiler, double (*read)(void*), void* data) {
  if (record::ProcessState* process_state = ProcessStateOf(profiler)) {
    process_state->GaugesOf(OffsetOf(profiler)).SetOwn(read, data);
    segment::TellAllThreads(process_state->arena().header());
  }
  return RANKTAP_OK;
}

int ranktap_set_comm_fortran(ranktap_profiler* profiler, int comm) {
  if (comm == RANKTAP_OWN_COMM) return RANKTAP_BAD_COMMUNICATOR;
  return Status([&] { return OrDefault(profiler).comm = comm, RANKTAP_OK; });
}

int ranktap_merge(ranktap_profiler* into, ranktap_profiler* from) {
  return Status(
      [&] { return OrDefault(into).profiler.Merge(OrDefault(from).profiler.Read()), RANKTAP_OK; });
}

int ranktap_reset(ranktap_profiler* profiler) {
  return Status([&] { return OrDefault(profiler).profiler.Reset(), RANKTAP_OK; });
}

int ranktap_take_traffic(ranktap_profiler* profiler, ranktap_traffic* inside,
                         ranktap_traffic* outside) {
  return Status([&] {
    const Profiler::Traffic traffic = OrDefault(profiler).profiler.TakeTraffic();
    if (inside != nullptr) *inside = TrafficOf(traffic.inside);
    if (outside != nullptr) *outside = TrafficOf(traffic.outside);
    return RANKTAP_OK;
  });
}

ranktap_summary* ranktap_read(ranktap_profiler* profiler) {
  Reduction alone(profiler);
  alone.Start(WorldRank());
  return alone.Release();
}

int ranktap_mpi_is_running(void) { return mpi::RunningBackend() != nullptr ? 1 : 0; }

ranktap_summary* ranktap_reduce_fortran(ranktap_profiler* profiler, int comm) {
  const mpi::Backend* backend = mpi::RunningBackend();
  if (backend == nullptr) return ranktap_read(profiler);
  const int own = Guarded<int>(RANKTAP_OWN_COMM, [&] { return OrDefault(profiler).comm.load(); });
  Reduction reduction(profiler);
  // Waiting for the others here is time in MPI like any other.
  const auto key = mpi::CallKey::Of(mpi::Function::kReduction, __builtin_return_address(0));
  return mpi::Call::Of(key, segment::Role::kUnknown).Time([&] {
    return backend->combine(comm, own, reduction) ? reduction.Release() : nullptr;
  });
}

int ranktap_reduce_over_fortran(int comm) {
  const mpi::Backend* backend = mpi::RunningBackend();
  return backend != nullptr && comm != RANKTAP_OWN_COMM && backend->plant_tree(comm)
             ? RANKTAP_OK
             : RANKTAP_BAD_COMMUNICATOR;
}

ranktap_summary* ranktap_in_epoch(const ranktap_summary* summary, const char* path) {
  if (summary == nullptr || path == nullptr) return NoSummary(), nullptr;
  return Guarded<ranktap_summary*>(nullptr, [&] {
    std::optional<RegionSummary> part = summary->summary.InEpoch(path);
    return part ? new ranktap_summary{*std::move(part)} : nullptr;
  });
}

int ranktap_summary_free(ranktap_summary* summary) {
  const record::ErrnoKeeper keeper;
  delete summary;
  return RANKTAP_OK;
}

int ranktap_get(const ranktap_summary* summary, const char* path, const char* figure,
                ranktap_spread* spread) {
  if (spread != nullptr) *spread = {};
  if (summary == nullptr || spread == nullptr) return NoSummary();
  return Status([&] {
    return Answer(figure, summary->summary.Find(path == nullptr ? "" : path),
                  summary->summary.ranks(), *spread);
  });
}

int ranktap_sum(const ranktap_summary* summary, const char* name, const char* under,
                const char* figure, double* sum) {
  if (sum != nullptr) *sum = 0;
  if (summary == nullptr || sum == nullptr) return NoSummary();
  if (IsBad(name)) return Misuse(RANKTAP_BAD_NAME, "a region");
  return Status([&] {
    const Spreads all = summary->summary.SumOf(name, under == nullptr ? "" : under);
    ranktap_spread spread;
    const int error = Answer(figure, &all, summary->summary.ranks(), spread);
    *sum = spread.sum;
    return error;
  });
}

const char* ranktap_report(ranktap_summary* summary, const ranktap_report_options* options) {
  if (summary == nullptr) return NoSummary(), "";
  return Guarded<const char*>("", [&] {
    const std::optional<RegionView> view = ViewOf(options);
    return view ? (summary->report = summary->summary.Report(*view)).c_str() : "";
  });
}

int ranktap_write_report(ranktap_summary* summary, const ranktap_report_options* options,
                         FILE* stream) {
  const char* text = ranktap_report(summary, options);
  if (*text == '\0' || stream == nullptr) return RANKTAP_BAD_ARGUMENT;
  const record::ErrnoKeeper keeper;
  return std::fputs(text, stream) >= 0 && std::fflush(stream) == 0 ? RANKTAP_OK
                                                                   : RANKTAP_UNAVAILABLE;
}
