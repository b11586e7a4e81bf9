#include "client/agent/stacks/look_tally.h"

#include <utility>

#include "core/model/path.h"

namespace ranktap::agent {

void LookTally::Add(const Look& look, uint64_t time_ns, uint64_t watched_ns) {
  using Where = Look::Where;
  if (look.where == Where::kUnread) {
    seen_.unread_ns += time_ns;
  } else {
    ++seen_.looks;
  }
  if (look.where == Where::kInMpi)
    (IsFileFunction(look.call->function) ? seen_.file_ns : seen_.mpi_ns) += time_ns;

  Seen::Stay& stay = seen_.stay;
  const Where where = look.is_poll() ? Where::kOutsideMpi : look.where;
  if (HasMoved(look, where)) {
    ++seen_.moves;
    stay = {where, look.is_stopped, look.call, look.caller};
    visit_ = look.visit;
    had_doubt_ = false;
  } else {
    stay.time_ns += watched_ns;
  }
  ++stay.looks;
  stay.unread += look.where == Where::kUnread ? 1 : 0;
  if (!look.is_poll() || stay.where != Where::kOutsideMpi) return;
  ++stay.polls;
  stay.call = look.call;
  stay.caller = look.caller;
}

// A stack that could not be followed to its end may mislead, and so may a register. So those count
// only twice in a row: one bad look must not hide a hang.
bool LookTally::HasMoved(const Look& look, Look::Where where) {
  const Seen::Stay& stay = seen_.stay;
  if (look.is_stopped != stay.is_stopped) return true;
  if (where == Look::Where::kUnread) return false;
  if (stay.where != Look::Where::kInMpi) return where != stay.where;
  const bool is_same_line =
      where == Look::Where::kInMpi && look.call == stay.call && look.caller == stay.caller;
  if (!is_same_line && !look.is_cut) return true;
  const bool has_doubt = !is_same_line || !look.visit.AgreesWith(visit_);
  return std::exchange(had_doubt_, has_doubt) && has_doubt;
}

}  // namespace ranktap::agent
