#include "client/agent/watch.h"

#include <algorithm>
#include <string>
#include <utility>

#include "client/agent/waits.h"
#include "core/path.h"
#include "core/text.h"

namespace ranktap::agent {
namespace {

using segment::Role;
using v1::Standing;

// With more CPU time than this for each poll, a rank computes, and only tends MPI on the side.
constexpr uint64_t kPollingLoopNanoseconds = 200'000;
constexpr uint64_t kLongestNapNanoseconds = 1'500'000'000;

}  // namespace

std::optional<Standing> Watch::Look(uint64_t now) {
  const segment::Header& header = view_.header();
  Discover();
  const Counts before = std::exchange(counts_, Count());
  const uint64_t cpu_before = std::exchange(cpu_time_, process_.CpuNanoseconds());
  NotePolls(counts_.polls - before.polls, cpu_time_ - cpu_before, now);
  uint64_t last_change = header.started_at;
  int blocked = 0;
  for (const auto& [offset, known] : threads_) {
    if (!known.sites.empty()) last_change = std::max<uint64_t>(last_change, known.thread->since);
    if (const segment::Call* call = CallOf(known); call != nullptr && !call->is_poll()) ++blocked;
  }
  // While counting is paused, nothing shows whether it advances.
  const bool is_hidden = header.is_paused || header.phase != segment::Phase::kInitialized;
  if (std::exchange(blocked_, blocked) != blocked || counts_.steps != before.steps || is_hidden) {
    advanced_at_ = is_hidden ? now : std::min(last_change, now);
    io_bytes_.reset();
    return std::nullopt;
  }

  const uint64_t io_bytes = process_.IoBytes();
  if (!io_bytes_) io_advanced_at_ = advanced_at_;
  if (io_bytes_.value_or(io_bytes) != io_bytes) io_advanced_at_ = now;
  io_bytes_ = io_bytes;

  Standing standing;
  standing.set_idle_ns(static_cast<int64_t>(view_.Nanoseconds(now - advanced_at_)));
  standing.set_io_idle_ns(
      static_cast<int64_t>(view_.Nanoseconds(now - std::max(io_advanced_at_, advanced_at_))));
  Describe(standing);
  return standing;
}

// A loop that sleeps between its polls may make none in a period.
void Watch::NotePolls(uint64_t polls, uint64_t cpu_time, uint64_t now) {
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
void Watch::Describe(Standing& standing) const {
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
  // One that the program started may yet make its first call. MPI's own never do.
  const int threads_at_init = view_.header().threads_at_init;
  standing.set_has_other_threads(
      users > 1 || (threads_at_init > 0 && process_.ReadStatus().threads > threads_at_init));
  const Waits waits(view_);
  waits.AddMemberships(standing);

  const Process::State state = process_.ReadState(process_.pid());
  if (state.is_stopped) return standing.set_activity(Standing::STOPPED);
  if (call == nullptr) {
    standing.set_system_call(state.system_call);
    return standing.set_activity(state.is_running ? Standing::SPINNING : Standing::SLEEPING);
  }
  standing.set_visits(call->calls.Read());
  standing.set_activity(call->role == Role::kFinalize ? Standing::FINALIZING
                        : call->is_poll()             ? Standing::POLLING
                                                      : Standing::BLOCKED);
  for (const segment::Call* each : calls) waits.Add(*each, *chosen->thread, standing);
}

v1::Place Watch::MainPlace() {
  Discover();
  const auto main = threads_.find(view_.header().main_thread);
  return main == threads_.end() ? v1::Place() : PlaceOf(main->second, CallOf(main->second));
}

v1::Place Watch::LastCall() {
  Discover();
  const auto main = threads_.find(view_.header().main_thread);
  return main == threads_.end() ? v1::Place()
                                : PlaceOf(main->second, CallAt(main->second.thread->last_call));
}

void Watch::TakeSamples(int32_t rank, Summary& samples) {
  const segment::Samples& source = view_.header().samples;
  const uint64_t taken = source.taken;
  samples_taken_ =
      std::clamp(samples_taken_, taken - std::min<uint64_t>(taken, source.ring.size()), taken);
  for (; samples_taken_ < taken; ++samples_taken_) {
    const segment::Samples::Sample& sample = source.ring[samples_taken_ % source.ring.size()];
    if (sample.serial <= samples_taken_) return;  // It is being written.
    Figures figures;
    figures[kTime] = view_.Nanoseconds(sample.ticks);
    figures[kCalls] = sample.size;
    const Key key = {sample.communicator, static_cast<int64_t>(sample.sequence)};
    if (sample.serial == samples_taken_ + 1) samples[key].Add(rank, figures);
  }
}

void Watch::Discover() {
  for (segment::Offset offset : view_.Threads()) {
    KnownThread& known = threads_[offset];
    known.thread = view_.At<segment::Thread>(offset);
    for (segment::Offset record : view_.RecordsAfter(*known.thread, known.newest_record)) {
      const segment::Kind kind = view_.At<segment::Record>(known.newest_record = record)->kind;
      const auto* call = view_.At<segment::Call>(record);
      const auto* region = view_.At<segment::Region>(record);
      if (kind == segment::Kind::kCall && call != nullptr) known.sites.push_back({call});
      if (kind == segment::Kind::kRegion && region != nullptr) known.regions.push_back(region);
    }
  }
}

Watch::Counts Watch::Count() const {
  Counts counts;
  for (const auto& [offset, known] : threads_) {
    for (const Site& site : known.sites) {
      (site.call->is_poll() ? counts.polls : counts.steps) += site.call->calls.Read();
      counts.steps += site.call->received_messages.Read();
    }
  }
  return counts;
}

const segment::Call* Watch::CallAt(uintptr_t address) const {
  return address == 0 ? nullptr
                      : view_.At<segment::Call>(
                            static_cast<segment::Offset>(address - view_.header().address));
}

v1::Place Watch::PlaceOf(const KnownThread& known, const segment::Call* call) const {
  constexpr size_t kLongest = 300;
  // The open regions are a chain, and a child is made after its parent.
  std::string path;
  for (const segment::Region* region : known.regions) {
    if (region->time.is_running() && path.size() < kLongest)
      path.append(path.empty() ? "" : "/").append(view_.NameAt(region->name).substr(0, kLongest));
  }
  v1::Place place;
  place.set_region(ValidUtf8(path));
  const auto* function = call == nullptr ? nullptr : view_.At<segment::Record>(call->function);
  if (function == nullptr) return place;
  const std::string_view name = view_.NameAt(function->name);
  place.set_function(ValidUtf8(name));
  place.set_site(PathId(PathId(0, PathKind::kFunction, name), PathKind::kSite,
                        view_.NameAt(call->name), call->module_offset));
  return place;
}

}  // namespace ranktap::agent
