#include "client/agent/stacks/sampler.h"

#include <algorithm>
#include <thread>

#include "absl/strings/str_cat.h"
#include "core/os/clock.h"
#include "core/wire/codec.h"

namespace ranktap::agent {
namespace {

constexpr size_t kMostThreads = 512;  // Each locks 132 KiB.
constexpr int kIntervalsPerDrain = 4;
constexpr int kDrainsPerSurvey = 16;

}  // namespace

void Sampler::Add(uint64_t inspection, const Target& target) {
  const absl::MutexLock lock(&mutex_);
  Sample& sample = samples_.try_emplace(inspection, Sample{SteadyNow()}).first->second;
  sample.ranks[target.rank] = target.pid;
  has_changed_ = true;
  try {
    if (!is_running_) std::thread([this] { Run(); }).detach();
    is_running_ = true;
  } catch (const std::system_error&) {
    sample.counts.Note(target.rank, "The agent could not start a thread; see `ulimit -u`.");
  }
}

void Sampler::Encode(uint64_t inspection, v1::Stacks& stacks) {
  const absl::MutexLock lock(&mutex_);
  samples_.at(inspection).counts.Encode(stacks);
}

void Sampler::End(uint64_t inspection) {
  const absl::MutexLock lock(&mutex_);
  samples_.erase(inspection);
  has_changed_ = true;
}

void Sampler::Run() {
  absl::Time judged_at = SteadyNow();
  absl::Duration spent = ThreadCpuTime();
  while (FollowSamples()) {
    for (auto& [number, rank] : ranks_) Survey(number, rank);
    bool has_changed = false;
    for (int i = 0; i < kDrainsPerSurvey && !has_changed; ++i) {
      {
        const absl::MutexLock lock(&mutex_);
        has_changed =
            mutex_.AwaitWithTimeout(absl::Condition(&has_changed_), kIntervalsPerDrain * interval_);
      }
      for (auto& [number, rank] : ranks_) Drain(number, rank);
    }
    if (const absl::Time now = SteadyNow(); !has_changed) {
      const absl::Duration before = std::exchange(spent, ThreadCpuTime());
      rate_.Spend(spent - before, now - std::exchange(judged_at, now), most_share_);
    }
  }
}

bool Sampler::FollowSamples() {
  std::map<int, pid_t> wanted;
  absl::Duration interval = absl::InfiniteDuration();
  {
    const absl::MutexLock lock(&mutex_);
    has_changed_ = false;
    for (const auto& [id, sample] : samples_) {
      wanted.insert(sample.ranks.begin(), sample.ranks.end());
      interval =
          std::min(interval, rate_.Interval(SteadyNow() - sample.began, id == kWholeRunSample));
    }
    if (wanted.empty()) {
      ranks_.clear();
      rate_ = {};
      return is_running_ = false;
    }
  }
  std::erase_if(ranks_, [&](const auto& entry) { return !wanted.contains(entry.first); });
  for (const auto& [number, pid] : wanted) {
    if (!ranks_.contains(number)) ranks_.emplace(number, Rank{Process(pid), Mappings::Of(pid)});
  }
  const absl::Duration before = std::exchange(interval_, interval);
  open_events_ = 0;
  for (auto& [number, rank] : ranks_) {
    for (auto& [id, thread] : rank.threads) {
      open_events_ += thread.event ? 1 : 0;
      if (thread.event && !thread.runs_python && interval_ != before)
        thread.event->SetInterval(interval_);
    }
  }
  return true;
}

// Most of a rank's other threads are MPI's, and asleep. They get no event until they work.
void Sampler::Survey(int number, Rank& rank) {
  constexpr uint64_t kWorkNanoseconds = 2'000'000;
  // Its id may be another process's by now.
  const std::vector<pid_t> living =
      rank.process.HasExited() ? std::vector<pid_t>() : rank.process.Threads();
  std::erase_if(rank.threads,
                [&](const auto& entry) { return std::ranges::count(living, entry.first) == 0; });
  for (pid_t id : living) {
    Thread& thread = rank.threads[id];
    rank.has_new_code |= thread.runs_python;  // A single event does not tell of it.
    if (thread.event) CountKernel(number, thread);
    if (thread.event) continue;
    const uint64_t before = std::exchange(thread.cpu_ns, rank.process.CpuNanosecondsOf(id));
    // Zero is from a kernel that does not tell.
    if (id != rank.process.pid() && thread.cpu_ns != 0 && thread.cpu_ns - before < kWorkNanoseconds)
      continue;
    const ScriptStack script =
        rank.mappings.ok() ? unwinder_.ReadScript(*rank.mappings, id) : ScriptStack();
    thread.runs_python = !script.entries.empty() || !script.is_still;
    if (script.caveat != nullptr && !thread.runs_python) Count(number, {}, script.caveat);
    absl::StatusOr<PerfEvent> event =
        !rank.mappings.ok() ? absl::PermissionDeniedError(WhyHidden())
        : open_events_ >= kMostThreads
            ? absl::ResourceExhaustedError(absl::StrCat("a node samples at most ", kMostThreads))
        : thread.runs_python ? PerfEvent::Once(id)
                             : PerfEvent::Every(interval_, id);
    if (event.ok()) {
      thread.event = *std::move(event);
      // A sample of Python stands for all the CPU time before it.
      if (!thread.event->sees_kernel() && !thread.runs_python)
        thread.kernel_ns = thread.files.emplace(rank.process.pid(), id).ReadStat().kernel_ns;
      if (thread.runs_python) thread.script = unwinder_.ReadScript(*rank.mappings, id);
      ++open_events_;
      rank.has_new_code = true;  // It may have mapped some while it had no event.
    } else if (!absl::IsNotFound(event.status())) {
      Count(number, {},
            absl::StrCat("A thread was not sampled: ", event.status().message(), ".").c_str());
    }
  }
}

void Sampler::CountKernel(int rank, Thread& thread) {
  constexpr char kHidden[] =
      "Time in the kernel is shown without its callers. To see them, kernel.perf_event_paranoid "
      "must be 1 or less.";
  const uint64_t now = thread.files ? thread.files->ReadStat().kernel_ns : 0;
  // A single tick of the kernel's count may be chance.
  if (now < thread.kernel_ns + 20'000'000) return;
  Count(rank, {unwinder_.Intern(Frame::Remark("(in the kernel)"))}, kHidden,
        absl::Nanoseconds(now - std::exchange(thread.kernel_ns, now)));
}

void Sampler::Drain(int number, Rank& rank) {
  for (auto& entry : rank.threads) {
    const pid_t id = entry.first;
    Thread& thread = entry.second;
    const auto on_capture = [&](const Capture& capture) {
      if (std::exchange(rank.has_new_code, false)) {
        absl::StatusOr<Mappings> fresh = Mappings::Of(rank.process.pid());
        if (fresh.ok() && !rank.process.HasExited()) rank.mappings = std::move(fresh);
      }
      const Unwinder::Result found =
          unwinder_.Unwind(capture, *rank.mappings, Unwinder::Detail::kFunctions,
                           std::exchange(thread.script, std::nullopt).value_or(ScriptStack()));
      if (!thread.runs_python) return Count(number, found.stack, found.caveat, interval_);
      // It stands for the CPU time since the one before.
      const uint64_t cpu_ns = std::max(rank.process.CpuNanosecondsOf(id), thread.cpu_ns);
      Count(number, found.stack, found.caveat,
            absl::Nanoseconds(cpu_ns - std::exchange(thread.cpu_ns, cpu_ns)));
    };
    if (!thread.event) continue;
    thread.event->Drain({on_capture, [&] { rank.has_new_code = true; }});
    if (!thread.runs_python || thread.script || !rank.process.ReadState(id).is_running) continue;
    thread.event->Rearm();
    thread.script = unwinder_.ReadScript(*rank.mappings, id);
  }
}

void Sampler::Count(int rank, const Stack& stack, const char* caveat, absl::Duration time) {
  const absl::MutexLock lock(&mutex_);
  for (auto& [id, sample] : samples_) {
    if (!sample.ranks.contains(rank)) continue;
    if (!stack.empty()) sample.counts.Add(rank, {stack}, absl::ToInt64Nanoseconds(time));
    if (caveat != nullptr) sample.counts.Note(rank, caveat);
  }
}

}  // namespace ranktap::agent
