#include "client/agent/outside_view.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/wire/source.h"

namespace ranktap::agent {
namespace {

using Where = Look::Where;

constexpr uint64_t kLeastLooksOfStay = 8;

std::string NameOfCaller(const Frame* caller) {
  if (caller == nullptr) return "";
  v1::Frame encoded;
  encoded.set_function(caller->function);
  encoded.set_file(caller->file);
  encoded.set_line(caller->line);
  encoded.set_module(caller->module);
  encoded.set_offset(caller->offset);
  return PlaceOf(encoded);
}

bool IsPolling(const Seen::Stay& stay) { return 4 * stay.polls > stay.looks; }

}  // namespace

OutsideView::OutsideView(Looker& looker, int rank, const Process& process, bool expects_mpi)
    : looker_(looker), rank_(rank), process_(process) {
  looker_.Add(rank, process.pid(), expects_mpi);
}

// A look stands for the time since the one before, which may be longer than a period. What does
// not fit into this read's time is left for the next.
void OutsideView::Read(const Figures& before, Figures& now) {
  report_ = looker_.ReportOn(rank_);
  const Seen& seen = report_.seen;
  const bool is_blind = seen.looks == 0 && !report_.obstacle.empty();
  uint64_t room = now[kTime] - std::min(now[kTime], before[kTime]);
  for (const auto& [metric, total] : {std::pair(kMpiTime, seen.mpi_ns),
                                      {kIoTime, seen.file_ns},
                                      {kUnreadTime, is_blind ? now[kTime] : seen.unread_ns}}) {
    const uint64_t more = std::min(total - std::min(total, before[metric]), room);
    now.Set(metric, before[metric] + more);
    room -= more;
  }
  now.Set(kLooks, seen.looks);
  now.Set(kSeenMoves, seen.moves);
}

v1::Place OutsideView::Place() const {
  const Seen::Stay& stay = report_.seen.stay;
  v1::Place place;
  if (stay.where != Where::kInMpi && !IsPolling(stay)) return place;
  place.set_function(stay.call->function);
  place.set_caller(NameOfCaller(stay.caller));
  return place;
}

std::optional<v1::Standing> OutsideView::Look() {
  const Seen::Stay& stay = report_.seen.stay;
  if (stay.looks < kLeastLooksOfStay || (!stay.is_stopped && 10 * stay.unread > stay.looks))
    return std::nullopt;
  if (std::exchange(io_move_, report_.seen.moves) != report_.seen.moves) {
    io_ = {};
    io_stay_ns_ = 0;
  }
  const Process::State state = process_.ReadState(process_.pid());
  io_.Look({process_.IoBytesOf(process_.pid()), process_.IoBytes()},
           stay.time_ns - std::exchange(io_stay_ns_, stay.time_ns), state.system_call != "pause");

  v1::Standing standing;
  standing.set_is_estimate(true);
  *standing.mutable_place() = Place();
  standing.set_idle_ns(static_cast<int64_t>(stay.time_ns));
  standing.set_io_idle_ns(static_cast<int64_t>(io_.idle_ns()));
  standing.set_silent_ns(static_cast<int64_t>(io_.silent_ns()));
  standing.set_activity(stay.is_stopped               ? v1::Standing::STOPPED
                        : stay.where == Where::kInMpi ? v1::Standing::BLOCKED
                        : IsPolling(stay)             ? v1::Standing::POLLING
                        : state.is_running            ? v1::Standing::SPINNING
                                                      : v1::Standing::SLEEPING);
  if (standing.place().function().empty()) {
    standing.set_system_call(state.system_call);
    standing.set_may_await_outsider(process_.MayAwaitProcess(state));
  }
  return standing;
}

void OutsideView::Describe(v1::Rank& rank) const {
  rank.add_notices(
      "It is only observed from outside, so its time in MPI is an estimate. Its calls, bytes and "
      "peers are not known: for those, start a program that uses a shared MPI library with "
      "`ranktap run`.");
  if (!report_.obstacle.empty())
    rank.add_notices(absl::StrCat(
        "At times it could not be seen whether it was in MPI: ", report_.obstacle, "."));
}

}  // namespace ranktap::agent
