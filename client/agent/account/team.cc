#include "client/agent/account/team.h"

#include <algorithm>

#include "core/model/path.h"

namespace ranktap::agent {
namespace {

constexpr size_t kMostThreads = 512;
constexpr absl::Duration kBetweenSurveys = absl::Milliseconds(250);

bool IsUseful(const Activity& activity) {
  return activity.kind == Activity::Kind::kOwnWork || activity.kind == Activity::Kind::kIoLibrary;
}

}  // namespace

bool Team::Begin(const ThreadFiles& main, absl::Time now) {
  if (now - surveyed_at_ >= kBetweenSurveys) Survey(main, now);
  armed_ = 0;
  bool has_any = false;
  for (auto& [id, thread] : threads_) {
    thread.is_running = thread.is_armed = false;
    if (!thread.is_active && !thread.is_member) continue;
    has_any = true;
    const ThreadFiles::Call call = thread.probe.files().ReadCall();
    thread.is_running = call.state == ThreadFiles::Call::State::kRunning;
    thread.is_armed = thread.is_running && thread.probe.Arm();
    armed_ += thread.is_armed ? 1 : 0;
    if (thread.is_running || std::exchange(thread.is_known, true)) continue;
    if (const std::optional<Activity> activity = thread.probe.ReadInPlace(call))
      Know(thread, *activity);
  }
  return has_any;
}

// Most ranks have only MPI's threads, which sleep. That costs two readings to see.
void Team::Survey(const ThreadFiles& main, absl::Time now) {
  constexpr uint64_t kLeastCpuNs = 20'000;
  surveyed_at_ = now;
  const uint64_t own_ns = main.ReadTimes().value_or(ThreadFiles::Times()).on_core_ns;
  const uint64_t others_ns = std::max(process_.CpuNanoseconds(), own_ns) - own_ns;
  const bool have_worked = others_ns > std::exchange(others_cpu_ns_, others_ns) + kLeastCpuNs;
  for (auto& [id, thread] : threads_) thread.is_active = false;
  if (!have_worked && members_ == 0) return;

  std::vector<pid_t> living = process_.Threads();
  std::ranges::sort(living);
  std::erase_if(threads_,
                [&](auto& each) { return !std::ranges::binary_search(living, each.first); });
  for (pid_t id : living) {
    if (id == main_thread_ || (threads_.size() >= kMostThreads && !threads_.contains(id))) continue;
    const bool is_new = !threads_.contains(id);
    Thread& thread =
        is_new ? threads_.emplace(id, Thread{{process_, id}, now}).first->second : threads_.at(id);
    const uint64_t cpu_ns =
        thread.probe.files().ReadTimes().value_or(ThreadFiles::Times()).on_core_ns;
    if (is_new) thread.first_cpu_ns = cpu_ns;
    thread.is_active = cpu_ns > std::exchange(thread.cpu_ns, cpu_ns) + kLeastCpuNs;
  }
  cores_ = std::max(static_cast<int>(process_.Cores().size()), 1);
  ChooseMembers(now);
}

// A helper that wakes now and then, as for a log or a library's pool, is no idle worker. One that
// does little counts only if it began where another thread did.
void Team::ChooseMembers(absl::Time now) {
  std::map<const Frame*, int> entries;
  for (const auto& [id, thread] : threads_)
    entries[thread.entry] += thread.seen.useful >= 2 ? 1 : 0;
  members_ = 0;
  for (auto& [id, thread] : threads_) {
    const bool is_blind = !thread.probe.obstacle().empty();
    const double age_ns = absl::ToDoubleNanoseconds(now - thread.found_at + kBetweenSurveys);
    const double share = static_cast<double>(thread.cpu_ns - thread.first_cpu_ns) / age_ns *
                         (is_blind ? 1 : thread.seen.useful / std::max(thread.seen.looks, 1.0));
    const bool has_twin = thread.entry != nullptr && entries[thread.entry] > 1;
    thread.is_member = thread.is_of_openmp || ((is_blind || thread.seen.useful >= 2) &&
                                               share >= (has_twin ? 0.003 : 0.05));
    members_ += thread.is_member ? 1 : 0;
  }
}

void Team::Know(Thread& thread, const Activity& activity) {
  thread.is_known = true;
  thread.is_of_openmp |= activity.is_in_openmp;
  if (activity.entry != nullptr) thread.entry = activity.entry;
}

void Team::Finish(const Main& main, Sightings& seen) {
  int busy_workers = 0;
  std::optional<Activity> at_work = main.is_busy ? main.activity : std::nullopt;
  for (auto& [id, thread] : threads_) {
    const auto glimpse = thread.is_armed ? thread.probe.Collect() : std::nullopt;
    const std::optional<Activity> activity = glimpse ? glimpse->activity : std::nullopt;
    if (thread.is_running && !thread.is_armed) seen.obstacle = thread.probe.obstacle();
    if (activity) {
      Know(thread, *activity);
      for (Sightings::Worker* tally : {&thread.seen, &seen.workers[id]}) {
        ++tally->looks;
        tally->useful += IsUseful(*activity) ? 1 : 0;
      }
    }
    // One that was not captured does what it mostly does.
    const bool is_busy = activity
                             ? IsUseful(*activity)
                             : thread.is_running && 2 * thread.seen.useful >= thread.seen.looks;
    if (!thread.is_member || !is_busy) continue;
    ++busy_workers;
    if (!at_work) at_work = activity;
  }
  main_.looks += main.is_in_mpi ? 0 : 1;
  main_.useful += main.is_busy ? 1 : 0;
  // A main thread that only waits for the others is none of them.
  const bool is_main_member =
      std::ranges::any_of(threads_, [](const auto& each) { return each.second.is_of_openmp; }) ||
      20 * main_.useful >= main_.looks;
  seen.working_threads = std::max(members_ + (is_main_member ? 1 : 0), 1);
  seen.team_size = std::min(seen.working_threads, cores_);
  if (main.is_in_mpi) return;
  ++seen.team.looks;
  const int busy = busy_workers + (main.is_busy ? 1 : 0);
  if (busy == 0 || busy >= seen.team_size) return;
  const bool is_serial = busy_workers == 0 && !(at_work && at_work->is_in_openmp);
  std::string function = !at_work                  ? ""
                         : at_work->region.empty() ? at_work->function
                                                   : at_work->region;
  if (!is_serial && main.activity && !main.activity->region.empty())
    function = main.activity->region;
  seen.team.idle[is_serial ? kInSerialCode : kInUnevenCode][function] += seen.team_size - busy;
}

}  // namespace ranktap::agent
