#include "client/mpi/call.h"

#include "client/mpi/modules.h"
#include "client/mpi/script.h"
#include "client/record/pages.h"

namespace ranktap::mpi {

namespace {

constinit std::atomic<Mode> current_mode{Mode::kOff};

// Its time goes to the call that is about to start.
void CarryMail(record::Recorder& recorder, record::CallRecord& record) {
  const uint64_t start = recorder.Now();
  carry_mail.load()();
  const uint64_t ticks = recorder.Now() - start;
  record.ticks.Add(ticks);
  recorder.since += ticks;
}

}  // namespace

constinit thread_local uint64_t t_fortran_call = 0;

Mode CurrentMode() { return current_mode; }

void SetMode(Mode mode) {
  current_mode = mode;
  const record::Arena* arena = record::ThisArena();
  if (arena == nullptr) return;
  arena->header().is_paused = mode == Mode::kPaused;
  segment::TellAllThreads(arena->header());
}

void Call::Calibrate() {
  const record::Arena* arena = record::ThisArena();
  if (arena == nullptr) return;
  nanoseconds_per_tick_ = static_cast<uint64_t>(
      segment::NanosecondsPerTick(arena->clock(), arena->header().origin) * (1 << kFractionBits));
  units_ = {(uint64_t{1000} << kFractionBits) / std::max<uint64_t>(nanoseconds_per_tick_, 1),
            UINT64_MAX};
  for (int attempt = 0; attempt < 16; ++attempt) {
    const uint64_t before = arena->clock().Now();
    units_.clock_read = std::min(units_.clock_read, arena->clock().Now() - before);
  }
}

void Call::SetEstimate(uint64_t length, segment::Caveat caveat) const {
  if (record_->estimate_bucket == nullptr) recorder_->records.arena().Admit(caveat);
  record_->estimate = recorder_->estimates.Like(length, units_);
  record_->estimate_bucket = &record_->histograms->durations.BucketOf(
      record_->estimate * nanoseconds_per_tick_ >> kFractionBits);
}

void Call::NoteTimedPoll(Call call, uint64_t lead, uint64_t start, bool is_empty) {
  const uint64_t now = call.recorder_->since.load(std::memory_order_relaxed);
  if (call.is_counted() &&
      call.record_->poll_pace.NoteTimed(lead, now - start, is_empty, now, units_))
    call.SetEstimate(now - start, segment::kPollsEstimated);
}

void Call::NoteBurst(Call call, uint64_t length) {
  record::Recorder& recorder = *call.recorder_;
  recorder.estimates.NoteBurst(length, recorder.since.load(std::memory_order_relaxed), units_);
  const bool is_allowed = recorder.estimates.HasCredit(units_) && recorder.is_watched;
  if (call.record_->burst_pace.Decide(length, is_allowed && call.is_counted(), units_))
    call.SetEstimate(length, segment::kBurstsEstimated);
  recorder.may_skip = is_allowed;
}

// The agent has looked while an untimed call was under way, so it may have waited for long.
void Call::TimeAfterAll(Call call) {
  record::Recorder& recorder = *call.recorder_;
  AddTime(recorder, *call.record_, Settle(recorder, LapTo(recorder, recorder.Now())));
}

uint64_t Call::Settle(record::Recorder& recorder, uint64_t lead) {
  const auto [outside, inside] = recorder.estimates.Settle(lead, units_);
  if (!recorder.estimates.HasCredit(units_)) recorder.may_skip = false;
  if (inside > 0) {
    reinterpret_cast<record::CallRecord*>(uintptr_t{recorder.last_call})->ticks.Add(inside);
    recorder.charged->ticks.Add(inside);
  }
  return outside;
}

void Call::AddAtTarget(int32_t rank, const Traffic& traffic) const {
  Add(traffic);
  segment::Target* target = is_counted() ? recorder_->TargetOf(*record_, rank) : nullptr;
  if (target == nullptr) return;
  target->sent.bytes.Add(traffic.sent_bytes);
  target->sent.messages.Add(traffic.sends_message ? 1 : 0);
  target->received.bytes.Add(traffic.received_bytes);
  target->received.messages.Add(traffic.receives_message ? 1 : 0);
}

// A loop that sleeps between its polls is never tight, so all its polls are timed and come here.
void Call::NoteGap(Call call, uintptr_t call_before, uint64_t lead, bool is_empty) {
  record::Recorder& recorder = *call.recorder_;
  if (lead == UINT64_MAX || !call.is_counted()) return;  // The first is inside another call.
  if (call_before != 0 && call_before == recorder.empty_poll) recorder.between_polls.Add(lead);
  recorder.empty_poll = is_empty ? call.address() : 0;
}

void Call::NoteFound(Call call) {
  call.recorder_->empty_poll = 0;
  const uint64_t now = call.recorder_->Now();
  const uint64_t since = call.recorder_->since.load(std::memory_order_relaxed);
  call.record_->poll_pace.NoteFound(now - std::min(since, now), now, units_);
}

// No record has the key of a site in mpi4py, so all calls from Python come here.
Call Call::OfSlowly(CallKey key, segment::Role role) {
  record::Recorder* recorder = record::t_recorder;
  if (script::IsFromBindings(key) && recorder != nullptr &&
      !recorder->slow_calls.load(std::memory_order_relaxed)) {
    if (record::CallRecord* record = recorder->RecallCall(script::KeyOfLine(key).word))
      return {recorder, record};
  }
  return OfNewKey(key, role);
}

[[gnu::noinline]] Call Call::OfNewKey(CallKey key, segment::Role role) {
  if (record::t_recorder != nullptr && !record::t_recorder->slow_calls)
    return Always(*record::t_recorder, key, role);
  record::Recorder* recorder = current_mode == Mode::kOff ? nullptr : record::ThisRecorder();
  if (recorder == nullptr) return {nullptr, nullptr};
  // Cleared before looking, so that no news is lost; and set again while any of it still holds.
  recorder->slow_calls = false;
  recorder->regions.CatchUp();
  if (current_mode != Mode::kOn) {
    recorder->slow_calls = true;
    return {recorder, &recorder->unread_call};
  }
  const Call call = Always(*recorder, key, role);
  if (record::ThisArena()->header().bell) {
    const bool may_call_mpi = recorder->call == 0 && call.record_ != &recorder->unread_call;
    if (may_call_mpi) CarryMail(*recorder, *call.record_);
    if (!may_call_mpi) recorder->slow_calls = true;
  }
  return call;
}

Call Call::Always(record::Recorder& recorder, CallKey key, segment::Role role) {
  if (script::IsFromBindings(key)) key = script::KeyOfLine(key);
  if (record::CallRecord* known = recorder.FindCall(key.word)) return {&recorder, known};
  const record::ErrnoKeeper keeper;
  if (!script::IsLine(key.site()) && script::MeetCaller(key.site())) key = script::KeyOfLine(key);
  if (script::IsLine(key.site()))
    return {&recorder, &recorder.AddCall(key.word, NameOf(key.function()),
                                         script::SiteOfLine(key.site()), role)};
  const Caller caller(key.site());
  if (!caller.is_mpi())
    return {&recorder, &recorder.AddCall(key.word, NameOf(key.function()), caller.site(), role)};
  recorder.IgnoreCall(key.word);
  return {&recorder, &recorder.unread_call};
}

void Call::Meet(Call call, uint64_t handle, uint64_t generation, const CommunicatorLabel& label) {
  record::Recorder& recorder = *call.recorder_;
  segment::Communicator* communicator = call.record_ == &recorder.unread_call
                                            ? &recorder.unread_communicator
                                            : recorder.FindCommunicator(label.key);
  if (communicator == nullptr) {
    const record::ErrnoKeeper keeper;
    communicator = &recorder.AddCommunicator(
        label.key, label.name,
        script::IsLine(label.site) ? script::SiteOfLine(label.site) : Caller(label.site).site(),
        label.size);
  }
  call.record_->last_handle = handle;
  call.record_->last_generation = generation;
  call.record_->last_communicator = communicator;
}

// Only its own thread may write a record, so this one uses its own for the same site.
record::CallRecord& Call::Counterpart(record::Recorder& recorder, const Origin& origin) {
  const bool was_counted = origin.record != &origin.recorder->unread_call;
  return was_counted ? *Always(recorder, {origin.record->key}, origin.record->role).record_
                     : recorder.unread_call;
}

// A call from inside another, by MPI itself or by a callback of the program's, is not timed: its
// time is the outer call's. But an error handler may have left the outer call by a jump or a throw,
// and then this call is no deeper in the stack than that one was.
bool Call::IsNested(const void* frame, record::Recorder& recorder) {
  if (std::less<const void*>()(frame, recorder.frame)) return true;
  auto* abandoned = reinterpret_cast<record::CallRecord*>(recorder.call.exchange(0));
  const uint64_t now = recorder.Now();
  abandoned->ticks.Add(now - recorder.since.exchange(now));
  return false;
}

}  // namespace ranktap::mpi
