#include "client/mpi/call.h"

#include "client/mpi/modules.h"
#include "client/record/pages.h"

namespace ranktap::mpi {

constinit thread_local uint64_t t_fortran_call = 0;

segment::Call& Call::Introduce(record::Recorder& recorder, CallKey key) {
  const record::ErrnoKeeper keeper;
  const Caller caller = CallerAt(key.site());
  if (!caller.is_mpi) {
    return recorder.AddCall(key.word, kFunctionNames[static_cast<size_t>(key.function())],
                            caller.site);
  }
  recorder.IgnoreCall(key.word);
  return recorder.unread_call();
}

// Only its own thread may write a record, so this one uses its own for the same site.
segment::Call& Call::Counterpart(Origin origin) {
  const bool was_ignored = origin.record == &origin.recorder->unread_call();
  return was_ignored ? recorder_.unread_call() : Find({origin.record->key});
}

// A call from inside another, by MPI itself or by a callback of the program's, is not timed: its
// time is the outer call's. But an error handler may have left the outer call by a jump or a throw,
// and then this call is no deeper in the stack than that one was.
bool Call::IsNested() {
  if (std::less<const Call*>()(this, t_outermost.call)) return true;
  t_outermost.record->time.Stop(recorder_.Now());
  return false;
}

}  // namespace ranktap::mpi
