#include "client/agent/account/rank_looks.h"

#include "core/model/path.h"

namespace ranktap::agent {

using Kind = Activity::Kind;

RankLooks::Stay RankLooks::ReadStay() const {
  const auto* thread = view_ ? view_->At<segment::Thread>(view_->header().main_thread) : nullptr;
  if (thread == nullptr) return {};
  const uint64_t since = thread->since;
  const uintptr_t address = thread->call;
  if (address == 0) return {Where::kOutsideMpi, since};
  const auto* call =
      view_->At<segment::Call>(static_cast<segment::Offset>(address - view_->header().address));
  const auto* function = call == nullptr ? nullptr : view_->At<segment::Record>(call->function);
  const bool is_for_files = function != nullptr && IsFileFunction(view_->NameAt(function->name));
  return {is_for_files ? Where::kInMpiFiles : Where::kInMpi, since};
}

int RankLooks::Begin(absl::Time now) {
  const Stay stay = ReadStay();
  const ThreadFiles::Call call = main_.files().ReadCall();
  where_ = stay.first;
  const bool is_running = call.state == ThreadFiles::Call::State::kRunning;
  is_armed_ = has_team_ = false;
  // What was read must be of the call that the segment told of.
  if (call.state == ThreadFiles::Call::State::kGone || (!is_running && ReadStay() != stay))
    return 0;
  state_ = {where_ >= Where::kInMpi, is_running && where_ < Where::kInMpi};
  const bool has_stayed = stay == stay_;
  CountStretch(stay, now);
  has_team_ = team_.Begin(main_.files(), now);
  if (!has_team_) seen_.working_threads = seen_.team_size = 1;
  const bool does_io = where_ != Where::kInMpi && DoesIo(has_stayed, now);
  if (!is_running) {
    CountBlocked(call, now);
  } else if (where_ == Where::kInMpi) {
    // The segment has said all.
  } else if (!does_io && !has_team_ && !process_.HasGpuRuntime(now) &&
             where_ != Where::kInMpiFiles) {
    ++seen_.running.looks;
    main_.Close();
  } else if (is_armed_ = main_.Arm(); !is_armed_) {
    seen_.obstacle = main_.obstacle();
    const FileName file = does_io ? files_.Guess(io_, now) : std::nullopt;
    if (file) ++(where_ == Where::kInMpiFiles ? seen_.mpi_files : seen_.moving_files)[*file];
    seen_.running.looks += where_ == Where::kInMpiFiles ? 0 : 1;
  }
  return (is_armed_ ? 1 : 0) + (has_team_ ? team_.armed() : 0);
}

void RankLooks::Finish(absl::Time now) {
  if (is_armed_) {
    const std::optional<ThreadProbe::Glimpse> glimpse = main_.Collect();
    if (glimpse) CountRunning(*glimpse, now);
  }
  if (has_team_) team_.Finish(state_, seen_);
}

// MPI may yield its core while it waits, so waits for a core can be far commoner inside it.
void RankLooks::CountStretch(Stay stay, absl::Time now) {
  const bool has_stayed = std::exchange(stay_, stay) == stay;
  const absl::Duration length = now - std::exchange(looked_at_, now);
  if (!view_) return;
  const uint64_t before = std::exchange(
      queued_ns_, main_.files().ReadTimes().value_or(ThreadFiles::Times{0, queued_ns_}).queued_ns);
  if (!has_stayed || stay.first == Where::kUnknown) return;
  Sightings::Stretches& stretches = state_.is_in_mpi ? seen_.inside : seen_.outside;
  stretches.all_ns += absl::ToDoubleNanoseconds(length);
  stretches.queued_ns += static_cast<double>(queued_ns_ - before);
}

// Less than these rates could not take a hundredth of the time without blocking. A call is counted
// only when it ends, so a long one shows as time in the kernel.
bool RankLooks::DoesIo(bool has_stayed, absl::Time now) {
  constexpr double kBytesPerSecond = 100'000;
  constexpr double kCallsPerSecond = 500;
  const IoCounts before = std::exchange(io_, main_.files().ReadIo());
  const double seconds = absl::ToDoubleSeconds(now - std::exchange(io_read_at_, now));
  const auto bytes =
      static_cast<double>(io_.bytes() - before.bytes() + io_.stored_bytes - before.stored_bytes);
  if (bytes > kBytesPerSecond * seconds ||
      static_cast<double>(io_.calls - before.calls) > kCallsPerSecond * seconds)
    did_io_at_ = now;
  if (!has_stayed) kernel_read_at_ = absl::InfinitePast();
  if (const absl::Duration since = now - kernel_read_at_;
      has_stayed && since > absl::Milliseconds(100)) {
    const uint64_t earlier = std::exchange(kernel_ns_, main_.files().ReadStat().kernel_ns);
    if (absl::Nanoseconds(kernel_ns_ - earlier) > since / 2) was_in_kernel_at_ = now;
    kernel_read_at_ = now;
  }
  return now - std::max(did_io_at_, was_in_kernel_at_) < absl::Seconds(2);
}

void RankLooks::Learn(const std::optional<Activity>& activity) {
  state_.activity = activity;
  if (!activity) return;
  if (where_ != Where::kInMpiFiles && activity->kind == Kind::kMpi) where_ = Where::kInMpi;
  if (activity->kind == Kind::kMpiFiles) where_ = Where::kInMpiFiles;
  state_.is_in_mpi = where_ >= Where::kInMpi;
  state_.is_busy &= !state_.is_in_mpi && activity->kind != Kind::kWaitingForThreads &&
                    activity->kind != Kind::kWaitingForGpu;
}

void RankLooks::CountBlocked(const ThreadFiles::Call& call, absl::Time now) {
  if (where_ == Where::kUnknown || (where_ == Where::kOutsideMpi && process_.HasGpuRuntime(now)))
    Learn(main_.ReadInPlace(call));
  ++seen_.blocked.looks;
  if (state_.activity && state_.activity->kind == Kind::kWaitingForGpu) {
    ++seen_.blocked.on_gpu;
    return;
  }
  const FileCall* on_file = where_ == Where::kInMpi ? nullptr : FileCall::Numbered(call.number);
  const FileName file = on_file != nullptr    ? files_.Of(*on_file, call.arguments, now)
                        : call.awaits_storage ? files_.Guess(io_, now)
                                              : std::nullopt;
  seen_.blocked.in_mpi += state_.is_in_mpi ? 1 : 0;
  if (file && where_ != Where::kInMpi)
    ++(state_.is_in_mpi ? seen_.mpi_files : seen_.blocked.files)[*file];
}

void RankLooks::CountRunning(const ThreadProbe::Glimpse& glimpse, absl::Time now) {
  Learn(glimpse.activity);
  if (where_ == Where::kInMpi) return;
  const Kind kind = glimpse.activity ? glimpse.activity->kind : Kind::kOwnWork;
  const bool is_call = glimpse.arguments && kind != Kind::kWaitingForGpu;
  const FileCall* call = is_call ? FileCall::Named(glimpse.activity->innermost) : nullptr;
  // A page fault is in the kernel too, so without a stack it takes I/O just now.
  const bool may_be_io = glimpse.activity ? kind == Kind::kIoLibrary || state_.is_in_mpi
                                          : now - did_io_at_ < absl::Milliseconds(200);
  const FileName file = call != nullptr ? files_.Of(*call, *glimpse.arguments, now)
                        : may_be_io     ? files_.Guess(io_, now)
                                        : std::nullopt;
  if (file) ++(state_.is_in_mpi ? seen_.mpi_files : seen_.running.files)[*file];
  if (state_.is_in_mpi) return;
  ++seen_.running.looks;
  seen_.running.on_gpu += kind == Kind::kWaitingForGpu ? 1 : 0;
  seen_.running.spinning += kind == Kind::kWaitingForThreads ? 1 : 0;
}

}  // namespace ranktap::agent
