#include "client/agent/stacks/caller_watch.h"

#include <algorithm>

#include "core/os/clock.h"
#include "core/text/text.h"

namespace ranktap::agent {
namespace {

using segment::StackCopy;

constexpr absl::Duration kBetweenRounds = absl::Milliseconds(20);
constexpr double kShareOfOneCore = 0.007;
constexpr size_t kMostLooksInRound = 16;

constexpr char kForeignStack[] =
    "MPI was called on a stack that the program made itself, as for a coroutine, so those callers "
    "are not known.";
constexpr char kTooManyPaths[] =
    "There were too many different paths to keep, so some are under (other).";

}  // namespace

CallerWatch::CallerWatch(Unwinder& unwinder)
    : unwinder_(unwinder), loop_(kShareOfOneCore, [this] { return Round(); }) {}

void CallerWatch::Add(int rank, pid_t pid, const segment::View& view) {
  const absl::MutexLock lock(&mutex_);
  ranks_.try_emplace(rank, Rank{pid, view, {}, {}, absl::UnknownError("not read yet")});
  if (!loop_.Start())
    ranks_.at(rank).caveats.insert("The agent could not start a thread; see `ulimit -u`.");
}

absl::Duration CallerWatch::Round() {
  std::vector<Rank*> ranks;
  {
    const absl::MutexLock lock(&mutex_);
    while (ranks.size() < std::min(ranks_.size(), kMostLooksInRound)) {
      if (next_ == ranks_.end()) next_ = ranks_.begin();
      ranks.push_back(&next_++->second);
    }
  }
  for (Rank* rank : ranks) LookAt(*rank);
  return kBetweenRounds;
}

void CallerWatch::LookAt(Rank& rank) {
  const segment::Header& header = rank.view.header();
  const auto* copy = rank.view.At<StackCopy>(header.stack_copy);
  auto* thread = const_cast<segment::Thread*>(rank.view.At<segment::Thread>(header.main_thread));
  if (copy == nullptr || thread == nullptr) return;
  if (!thread->is_watched) thread->is_watched = true;
  if (thread->may_skip) thread->may_skip = false;
  if (thread->stack_request == StackCopy::kCopied) {
    Collect(rank, *copy);
    thread->stack_request = 0;
  }
  const uintptr_t call = thread->call;
  uintptr_t before = thread->stack_request;
  if (call == 0 || before == StackCopy::kCopying || before == StackCopy::kCopied) return;
  // A call that lasts for many looks stands for them all.
  if (before == call) ++rank.looks;
  if (before == call || !thread->stack_request.compare_exchange_strong(before, call)) return;
  rank.asked = static_cast<segment::Offset>(call - header.address);
  rank.looks = 1;
}

void CallerWatch::Collect(Rank& rank, const StackCopy& copy) {
  const auto* call = rank.view.At<segment::Call>(rank.asked);
  const auto* function = call == nullptr ? nullptr : rank.view.At<segment::Record>(call->function);
  if (function == nullptr) return;
  Capture capture{{}, {copy.stack.data(), std::min<size_t>(copy.bytes, copy.stack.size())}};
  for (size_t i = 0; i < copy.registers.size(); ++i)
    capture.registers[arch::kOwnRegisters[i]] = copy.registers[i];
  const std::span python(copy.python.data(),
                         std::min<size_t>(copy.python_frames, copy.python.size()));
  const auto unwind = [&] {
    return unwinder_.Unwind(
        capture, *rank.mappings, Unwinder::Detail::kLines,
        python.empty() ? ScriptStack()
                       : unwinder_.NameScript(*rank.mappings, python, copy.python_ids.data()));
  };
  Unwinder::Result found =
      rank.mappings.ok() ? unwind() : Unwinder::Result{.has_unmapped_code = true};
  // A library may also have been unloaded, and another have taken its place.
  if (SteadyNow() - rank.mapped_at >
      (found.has_unmapped_code ? absl::Milliseconds(250) : absl::Seconds(20))) {
    rank.mapped_at = SteadyNow();
    if (auto fresh = Mappings::Of(rank.pid); fresh.ok() && !fresh->all().empty()) {
      rank.mappings = std::move(fresh);
      found = unwind();
    }
  }
  if (!rank.mappings.ok()) return;
  Stack& path = found.stack;
  path.erase(std::ranges::find(path, v1::Frame::MPI, &Frame::owner), path.end());
  path.push_back(unwinder_.Intern({v1::Frame::MPI, ValidUtf8(rank.view.NameAt(function->name))}));

  const absl::MutexLock lock(&mutex_);
  if (paths_.size() >= StackCounts::kMostStacks && !paths_.contains(path)) {
    path = {OtherFrame(), path.back()};
    rank.caveats.insert(kTooManyPaths);
  }
  rank.seen[rank.asked][&*paths_.insert(std::move(path)).first] += rank.looks;
  if (found.caveat != nullptr)
    rank.caveats.insert(capture.stack.empty() ? kForeignStack : found.caveat);
}

void CallerWatch::Encode(v1::Stacks& stacks) {
  StackCounts counts;
  const absl::MutexLock lock(&mutex_);
  for (const auto& [number, rank] : ranks_) {
    for (const auto& [site, paths] : rank.seen) {
      const auto time_ns = static_cast<double>(
          rank.view.Nanoseconds(rank.view.At<segment::Call>(site)->ticks.Read()));
      uint64_t all = 0;
      for (const auto& [path, looks] : paths) all += looks;
      for (const auto& [path, looks] : paths) {
        const double share = static_cast<double>(looks) / static_cast<double>(all);
        counts.Add(number, {*path}, static_cast<uint64_t>(share * time_ns), looks);
      }
    }
    for (const char* caveat : rank.caveats) counts.Note(number, caveat);
  }
  counts.Encode(stacks);
}

}  // namespace ranktap::agent
