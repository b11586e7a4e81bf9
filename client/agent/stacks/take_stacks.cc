#include "client/agent/stacks/take_stacks.h"

#include <list>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/agent/proc/process.h"
#include "client/agent/stacks/perf_event.h"
#include "client/agent/stacks/stop.h"
#include "core/os/clock.h"

namespace ranktap::agent {
namespace {

constexpr size_t kStackBytes = 256 << 10;
constexpr size_t kMostEvents = 256;
constexpr char kExited[] = "The rank exited while it was being read.";

std::string Describe(const Process::State& state) {
  if (state.is_stopped) return "stopped";
  if (state.is_running) return "running";
  return state.system_call.empty() ? "sleeping" : "sleeping in " + state.system_call;
}

class Glancer {
 public:
  Glancer(bool may_stop, Unwinder& unwinder) : may_stop_(may_stop), unwinder_(unwinder) {}

  void Add(const Target& target) {
    const Rank& rank =
        ranks_.emplace_back(Rank{target, Process(target.pid), Mappings::Of(target.pid)});
    const std::vector<pid_t> threads = rank.process.Threads();
    if (threads.empty()) counts_.Note(target.rank, kExited);
    for (pid_t id : threads) threads_.push_back({rank, id});
  }

  StackCounts Finish() {
    const absl::Time deadline = SteadyNow() + absl::Seconds(1);
    for (absl::Duration pause = absl::Microseconds(200); !threads_.empty(); pause *= 1.3) {
      is_last_try_ = SteadyNow() > deadline;
      for (auto thread = threads_.begin(); thread != threads_.end();) {
        const bool is_done = Try(*thread);
        open_events_ -= is_done && thread->event ? 1 : 0;
        thread = is_done ? threads_.erase(thread) : std::next(thread);
      }
      if (!threads_.empty()) absl::SleepFor(std::min(pause, absl::Milliseconds(10)));
    }
    return std::move(counts_);
  }

 private:
  struct Rank {
    const Target& target;
    Process process;
    absl::StatusOr<Mappings> mappings;
  };

  struct Thread {
    bool is_first() const { return id == rank.target.pid; }

    const Rank& rank;
    pid_t id;
    std::optional<PerfEvent> event;
    ScriptStack script;  // As of its latest capture.
  };

  // False if it is worth another try.
  bool Try(Thread& thread) {
    bool was_caught = false;
    if (thread.event)
      thread.event->Drain({[&](const Capture& capture) {
                             Record(thread, Unwind(thread, capture), "running");
                             was_caught = true;
                           },
                           [] {}});
    if (was_caught) return true;
    const Process::State state = thread.rank.process.ReadState(thread.id);
    if (!state.is_alive) {
      if (thread.is_first()) counts_.Note(thread.rank.target.rank, kExited);
      return true;
    }
    const absl::Status status = !thread.rank.mappings.ok()
                                    ? absl::PermissionDeniedError(WhyHidden())
                                : state.is_running ? Await(thread)
                                                   : ReadInPlace(thread, state);
    if (status.ok()) return true;
    if (!absl::IsPermissionDenied(status) && !is_last_try_) return false;
    if (!may_stop_ || !thread.rank.mappings.ok() || !ReadStopped(thread, state))
      GiveUp(thread, state, status);
    return true;
  }

  absl::Status Await(Thread& thread) {
    if (!thread.event && open_events_ < kMostEvents) {
      ReadScript(thread);  // The first reading is slow, so it must not be the one that counts.
      absl::StatusOr<PerfEvent> event = PerfEvent::Once(thread.id);
      if (!event.ok()) return event.status();
      thread.event = *std::move(event);
      ++open_events_;
      ReadScript(thread);
    }
    return absl::UnavailableError("for a second, it was in the kernel or had no core");
  }

  absl::Status ReadInPlace(Thread& thread, const Process::State& state) {
    const Process& process = thread.rank.process;
    const absl::StatusOr<std::string> stack = process.ReadMemory(state.stack_pointer, kStackBytes);
    if (state.is_hidden || absl::IsPermissionDenied(stack.status()))
      return absl::PermissionDeniedError(WhyHidden());
    ReadScript(thread);
    if (!stack.ok() || process.ReadState(thread.id) != state)
      return absl::UnavailableError("it kept waking while it was read");
    Capture capture{{}, *stack};
    capture.registers[kStackPointer] = state.stack_pointer;
    capture.registers[kProgramCounter] = state.program_counter;
    Unwinder::Result found = Unwind(thread, capture);
    if (!found.is_cut || !may_stop_ || !ReadStopped(thread, state))
      Record(thread, std::move(found), Describe(state));
    return absl::OkStatus();
  }

  bool ReadStopped(Thread& thread, const Process::State& state) {
    Registers registers;
    std::string stack;
    const absl::Status status = WhileStopped(thread.id, [&](const Registers& now) {
      registers = now;
      ReadScript(thread);
      stack = thread.rank.process.ReadMemory(*now[kStackPointer], kStackBytes).value_or("");
    });
    if (!status.ok()) {
      counts_.Note(thread.rank.target.rank,
                   absl::StrCat("A thread could not be stopped either: ", status.message(), "."));
    } else if (!stack.empty()) {
      Record(thread, Unwind(thread, {registers, stack}), Describe(state));
    }
    return !stack.empty();
  }

  void ReadScript(Thread& thread) {
    thread.script = unwinder_.ReadScript(*thread.rank.mappings, thread.id);
  }

  Unwinder::Result Unwind(const Thread& thread, const Capture& capture) {
    Unwinder::Result found =
        unwinder_.Unwind(capture, *thread.rank.mappings, Unwinder::Detail::kLines, thread.script);
    // Nobody misses the rest of a thread that is MPI's own.
    const bool is_mpis = !thread.is_first() && found.stack.size() == 2 &&
                         found.stack.back()->owner == v1::Frame::MPI;
    return found.is_cut && is_mpis ? Unwinder::Result{{found.stack.back()}} : found;
  }

  void Record(const Thread& thread, Unwinder::Result found, std::string state) {
    const int rank = thread.rank.target.rank;
    counts_.Add(rank, {std::move(found.stack), std::move(state), !thread.is_first()});
    if (found.caveat != nullptr) counts_.Note(rank, found.caveat);
  }

  void GiveUp(const Thread& thread, const Process::State& state, const absl::Status& why) {
    const Target& target = thread.rank.target;
    const Frame* remark = unwinder_.Intern(Frame::Remark(absl::StrCat(
        "(not read", thread.is_first() && !target.place.empty() ? "; " + target.place : "", ")")));
    // Python's frames need no capture.
    const ScriptStack script = thread.rank.mappings.ok()
                                   ? unwinder_.ReadScript(*thread.rank.mappings, thread.id)
                                   : ScriptStack();
    Stack stack;
    for (const ScriptStack::Entry& entry : script.entries) stack.push_back(entry.line);
    stack.push_back(remark);
    counts_.Add(target.rank, {stack, Describe(state), !thread.is_first()});
    const bool stopping_would_help = !may_stop_ && state.is_running && !state.is_hidden;
    counts_.Note(target.rank,
                 absl::StrCat("A thread was not read: ", why.message(), ".",
                              stopping_would_help
                                  ? " `ranktap stacks --stop` would stop it for a moment instead."
                                  : ""));
  }

  const bool may_stop_;
  Unwinder& unwinder_;
  std::list<Rank> ranks_;
  std::list<Thread> threads_;  // Those not yet read.
  size_t open_events_ = 0;
  bool is_last_try_ = false;
  StackCounts counts_;
};

}  // namespace

StackCounts TakeStacks(const std::vector<Target>& targets, bool may_stop, Unwinder& unwinder) {
  Glancer glancer(may_stop, unwinder);
  for (const Target& target : targets) glancer.Add(target);
  return glancer.Finish();
}

}  // namespace ranktap::agent
