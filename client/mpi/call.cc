#include "client/mpi/call.h"

#include "client/mpi/modules.h"
#include "client/record/pages.h"

namespace ranktap::mpi {

constinit thread_local uint64_t t_fortran_call = 0;

void Call::Calibrate() {
  const record::Arena* arena = record::ThisArena();
  if (arena == nullptr) return;
  const segment::Instant origin = arena->header().origin;
  const segment::Instant now = segment::Instant::Now(arena->clock());
  nanoseconds_per_tick_ = static_cast<double>(now.nanoseconds - origin.nanoseconds) /
                          static_cast<double>(now.ticks - origin.ticks + 1);
  ticks_per_nanosecond_ = 1 / nanoseconds_per_tick_;
}

segment::Call& Call::Introduce(record::Recorder& recorder, CallKey key) {
  const record::ErrnoKeeper keeper;
  const Caller caller(key.site());
  if (!caller.is_mpi()) return recorder.AddCall(key.word, NameOf(key.function()), caller.site());
  recorder.IgnoreCall(key.word);
  return recorder.unread_call();
}

void Call::Meet(record::Recorder& recorder, segment::Call& record, const CommunicatorLabel& label) {
  if (recorder.FindCommunicator(record, label.key)) return;
  const record::ErrnoKeeper keeper;
  recorder.AddCommunicator(record, label.key, label.name, Caller(label.site).site(), label.size);
}

// Only its own thread may write a record, so this one uses its own for the same site.
segment::Call& Call::Counterpart(record::Recorder& recorder, Origin origin) {
  const bool was_counted = origin.record != &origin.recorder->unread_call();
  return was_counted ? Find(recorder, {origin.record->key}) : recorder.unread_call();
}

// A call from inside another, by MPI itself or by a callback of the program's, is not timed: its
// time is the outer call's. But an error handler may have left the outer call by a jump or a throw,
// and then this call is no deeper in the stack than that one was.
bool Call::IsNested(const void* frame, const record::Recorder& recorder) {
  if (std::less<const void*>()(frame, recorder.calling.frame)) return true;
  recorder.calling.record->time.Stop(recorder.Now());
  return false;
}

}  // namespace ranktap::mpi
