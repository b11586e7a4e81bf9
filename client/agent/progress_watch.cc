#include "client/agent/progress_watch.h"

#include <algorithm>
#include <string>
#include <utility>

#include "client/agent/waits.h"
#include "core/text/text.h"

namespace ranktap::agent {
namespace {

using segment::Role;
using v1::Standing;

// With more CPU time than this for each poll, a rank computes, and only tends MPI on the side.
constexpr uint64_t kPollingLoopNanoseconds = 200'000;
constexpr uint64_t kLongestNapNanoseconds = 1'500'000'000;

constexpr std::string_view kCallsThatConnect[] = {"MPI_Comm_accept", "MPI_Comm_connect",
                                                  "MPI_Comm_join", "MPI_Comm_spawn",
                                                  "MPI_Comm_spawn_multiple"};

// Whether the threads that were started after MPI_Init are a library's idle helpers, as NumPy's
// are: Python knows none of them, and each waits for work.
bool HasOnlyIdleHelpers(const segment::Header& header, const Process& process) {
  // A thread's state begins with the addresses of the one before and the one after.
  constexpr size_t kLinks = 2 * sizeof(uint64_t);
  if (header.python_thread == 0 ||
      process.ReadMemory(header.python_thread, kLinks).value_or("") != std::string(kLinks, '\0'))
    return false;
  const std::vector<pid_t> threads = process.Threads();  // The oldest first.
  const auto late =
      threads.begin() + std::min<ptrdiff_t>(header.threads_at_init, std::ssize(threads));
  return std::all_of(late, threads.end(), [&](pid_t thread) {
    const std::string call = process.ReadState(thread).system_call;
    return call == "futex" || call == "pause";
  });
}

}  // namespace

// Time is added up look by look, so that only what was seen counts as standing still.
std::optional<Standing> ProgressWatch::Look(uint64_t now) {
  uint64_t last_change = 0;
  const bool has_advanced = HasAdvanced(now, last_change);
  const uint64_t since = std::max(std::exchange(looked_at_, now), last_change);
  uint64_t stood_ns = view_.Nanoseconds(now - std::min(since, now));
  stood_ns -= std::min(stood_ns, std::exchange(excused_ns_, 0));
  const bool was_stopped = stopped_at_.has_value();
  if (has_advanced) {
    idle_ns_ = was_stopped ? 0 : stood_ns;
    io_ = {};
    stopped_at_.reset();
    awaited_outsider_ = false;
    return std::nullopt;
  }

  Standing standing;
  Describe(standing);
  if (standing.activity() == Standing::STOPPED) {
    stopped_at_ = stopped_at_.value_or(now);
    standing.set_idle_ns(static_cast<int64_t>(view_.Nanoseconds(now - *stopped_at_)));
    standing.set_io_idle_ns(standing.idle_ns());
    return standing;
  }
  stopped_at_.reset();
  if (was_stopped) stood_ns = 0;
  idle_ns_ += stood_ns;
  // To be done waiting for another process is to advance.
  const bool awaits_outsider = standing.may_await_outsider() && standing.place().function().empty();
  if (std::exchange(awaited_outsider_, awaits_outsider) && !awaits_outsider) idle_ns_ = 0;
  // The first look of a standstill also stands for the part of a period before it.
  io_.Look({process_.IoBytesOf(process_.pid()), process_.IoBytes()},
           io_.has_looked() ? stood_ns : idle_ns_, standing.system_call() != "pause");
  standing.set_idle_ns(static_cast<int64_t>(idle_ns_));
  standing.set_io_idle_ns(static_cast<int64_t>(std::min(io_.idle_ns(), idle_ns_)));
  standing.set_silent_ns(static_cast<int64_t>(std::min(io_.silent_ns(), idle_ns_)));
  return standing;
}

// Sets `last_change` to when the rank last advanced, or to its start if it has not advanced since
// the last look.
bool ProgressWatch::HasAdvanced(uint64_t now, uint64_t& last_change) {
  const segment::Header& header = view_.header();
  Discover();
  const Counts before = std::exchange(counts_, Count());
  const uint64_t cpu_before = std::exchange(cpu_time_, process_.CpuNanoseconds());
  NotePolls(counts_.polls - before.polls, cpu_time_ - cpu_before, now);
  uint64_t latest = header.started_at;
  int blocked = 0;
  for (const auto& [offset, known] : threads_) {
    if (!known.sites.empty()) latest = std::max<uint64_t>(latest, known.thread->since);
    if (const segment::Call* call = CallOf(known); call != nullptr && !call->is_poll()) ++blocked;
  }
  // While counting is paused, nothing shows whether it advances.
  const bool is_hidden = header.is_paused || header.phase != segment::Phase::kInitialized;
  const bool has_advanced =
      std::exchange(blocked_, blocked) != blocked || counts_.steps != before.steps || is_hidden;
  last_change = is_hidden ? now : has_advanced ? latest : header.started_at.load();
  return has_advanced;
}

// A loop that sleeps between its polls may make none in a period.
void ProgressWatch::NotePolls(uint64_t polls, uint64_t cpu_time, uint64_t now) {
  if (polls == 0) {
    is_polling_ &= cpu_time < kPollingLoopNanoseconds &&
                   view_.Nanoseconds(now - polled_at_) < kLongestNapNanoseconds;
    return;
  }
  is_polling_ = cpu_time / polls < kPollingLoopNanoseconds;
  polled_at_ = now;
  for (auto& [offset, known] : threads_) {
    for (Site& site : known.sites) {
      const uint64_t calls = site.call->calls.Read();
      site.is_busy = std::exchange(site.calls_seen, calls) != calls && site.call->is_poll();
    }
  }
}

// It is described by its main thread, unless only another is in MPI.
void ProgressWatch::Describe(Standing& standing) const {
  const KnownThread* chosen = nullptr;
  std::vector<const segment::Call*> calls;
  int users = 0;
  for (const auto& [offset, known] : threads_) {
    std::vector<const segment::Call*> own;
    for (const Site& site : known.sites) {
      if (is_polling_ && site.is_busy) own.push_back(site.call);
    }
    if (const segment::Call* call = CallOf(known); call != nullptr && !call->is_poll())
      own = {call};
    users += known.sites.empty() ? 0 : 1;
    const bool is_main = offset == view_.header().main_thread;
    if (chosen == nullptr || std::pair(!own.empty(), is_main) > std::pair(!calls.empty(), false)) {
      chosen = &known;
      calls = std::move(own);
    }
  }
  if (chosen == nullptr) return;
  const segment::Call* call = calls.empty() ? nullptr : calls.front();
  *standing.mutable_place() = PlaceOf(*chosen, call);
  // A thread started after MPI_Init may yet call MPI. The threads that MPI started never do.
  const int threads_at_init = view_.header().threads_at_init;
  standing.set_has_other_threads(users > 1 || (threads_at_init > 0 &&
                                               process_.ReadStatus().threads > threads_at_init &&
                                               !HasOnlyIdleHelpers(view_.header(), process_)));
  const Process::State state = process_.ReadState(process_.pid());
  Waits waits(view_, process_);
  if (!state.is_stopped) {
    for (const segment::Call* each : calls) waits.Add(*each, *chosen->thread, standing);
  }
  waits.AddMemberships(standing);

  if (state.is_stopped) return standing.set_activity(Standing::STOPPED);
  if (call == nullptr) {
    standing.set_system_call(state.system_call);
    standing.set_may_await_outsider(process_.MayAwaitProcess(state));
    return standing.set_activity(state.is_running ? Standing::SPINNING : Standing::SLEEPING);
  }
  standing.set_visits(call->calls.Read());
  standing.set_activity(call->role == Role::kFinalize ? Standing::FINALIZING
                        : call->is_poll()             ? Standing::POLLING
                                                      : Standing::BLOCKED);
  standing.set_may_await_outsider(MayAwaitOutsider(standing));
}

// A communicator that reaches outside the job is known only in part, or not at all.
bool ProgressWatch::MayAwaitOutsider(const Standing& in_mpi) const {
  if (std::ranges::count(kCallsThatConnect, in_mpi.place().function()) > 0) return true;
  const auto is_vague = [](const Standing::Wait& wait) {
    return wait.kind() == Standing::Wait::KIND_UNSPECIFIED ||
           (wait.peer() < 0 && wait.communicator() != segment::kWorldId);
  };
  return view_.header().knows_outsiders && in_mpi.activity() != Standing::FINALIZING &&
         (in_mpi.waits().empty() || std::ranges::any_of(in_mpi.waits(), is_vague));
}

v1::Place ProgressWatch::MainPlace() {
  Discover();
  const auto main = threads_.find(view_.header().main_thread);
  return main == threads_.end() ? v1::Place() : PlaceOf(main->second, CallOf(main->second));
}

v1::Place ProgressWatch::LastCall() {
  Discover();
  const auto main = threads_.find(view_.header().main_thread);
  return main == threads_.end() ? v1::Place()
                                : PlaceOf(main->second, CallAt(main->second.thread->last_call));
}

void ProgressWatch::TakeSamples(int32_t rank, Summary& samples) {
  const segment::Samples& source = view_.header().samples;
  const uint64_t taken = source.taken;
  samples_taken_ =
      std::clamp(samples_taken_, taken - std::min<uint64_t>(taken, source.ring.size()), taken);
  for (; samples_taken_ < taken; ++samples_taken_) {
    const segment::Samples::Sample& sample = source.ring[samples_taken_ % source.ring.size()];
    if (sample.serial <= samples_taken_) return;  // It is being written.
    // In this table, kCalls is the communicator's size.
    const Figures figures = {{kCalls, static_cast<uint64_t>(sample.size)},
                             {kTime, view_.Nanoseconds(sample.ticks)}};
    const Key key = {sample.communicator, static_cast<int64_t>(sample.sequence)};
    if (sample.serial == samples_taken_ + 1 && discarded_timing_ != samples_taken_)
      samples[key].Add(rank, figures);
  }
}

void ProgressWatch::Discover() {
  for (segment::Offset offset : view_.Threads()) {
    KnownThread& known = threads_[offset];
    known.thread = view_.At<segment::Thread>(offset);
    for (segment::Offset record : view_.RecordsAfter(*known.thread, known.newest_record)) {
      const segment::Kind kind = view_.At<segment::Record>(known.newest_record = record)->kind;
      const auto* call = view_.At<segment::Call>(record);
      const auto* region = view_.At<segment::Region>(record);
      if (kind == segment::Kind::kCall && call != nullptr) known.sites.push_back({call});
      if (kind == segment::Kind::kRegion && region != nullptr) known.regions.push_back(record);
    }
    known.regions.shrink_to_fit();
  }
}

ProgressWatch::Counts ProgressWatch::Count() const {
  Counts counts;
  for (const auto& [offset, known] : threads_) {
    for (const Site& site : known.sites) {
      (site.call->is_poll() ? counts.polls : counts.steps) += site.call->calls.Read();
      counts.steps += site.call->received_messages.Read();
    }
  }
  return counts;
}

const segment::Call* ProgressWatch::CallAt(uintptr_t address) const {
  return address == 0 ? nullptr
                      : view_.At<segment::Call>(
                            static_cast<segment::Offset>(address - view_.header().address));
}

v1::Place ProgressWatch::PlaceOf(const KnownThread& known, const segment::Call* call) const {
  constexpr size_t kLongest = 300;
  // The open regions are a chain, and a child is made after its parent.
  std::string path;
  for (segment::Offset offset : known.regions) {
    const auto* region = view_.At<segment::Region>(offset);
    if (region->time.is_running() && path.size() < kLongest)
      path.append(path.empty() ? "" : "/").append(view_.NameAt(region->name).substr(0, kLongest));
  }
  v1::Place place = PlaceOfCall(view_, call);
  place.set_region(ValidUtf8(path));
  return place;
}

}  // namespace ranktap::agent
