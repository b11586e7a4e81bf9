#include "client/agent/account/ledger.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/model/path.h"

namespace ranktap::agent {
namespace {

double Share(double part, double whole) { return whole > 0 ? part / whole : 0; }
double Positive(double number) { return std::max(number, 0.0); }

}  // namespace

void Ledger::Remember(const Sightings& seen) {
  if (seen.blocked.looks > 0) recent_.blocked = seen.blocked;
  if (seen.running.looks > 0) recent_.running = seen.running;
  if (!seen.mpi_files.empty()) recent_.mpi_files = seen.mpi_files;
  looks_since_blocked_ = seen.blocked.looks > 0 ? 0 : looks_since_blocked_ + seen.running.looks;
  // About the last ten seconds of each count.
  for (auto [ours, theirs] :
       {std::pair(&recent_.inside, seen.inside), {&recent_.outside, seen.outside}}) {
    const double kept = 1 / (1 + theirs.all_ns / 10e9);
    *ours = {kept * ours->all_ns + theirs.all_ns, kept * ours->queued_ns + theirs.queued_ns};
  }
}

double Ledger::QueuedOutside(double queued, double awake_inside, double awake_outside) const {
  constexpr double kLeastEvidenceNs = 100e6;
  const auto rate = [](const Sightings::Stretches& of) { return of.queued_ns / of.all_ns + 0.001; };
  const bool knows_inside = recent_.inside.all_ns > kLeastEvidenceNs;
  const bool knows_outside = recent_.outside.all_ns > kLeastEvidenceNs;
  const double inside = awake_inside * (knows_inside ? rate(recent_.inside) : 1);
  const double outside = awake_outside * (knows_outside ? rate(recent_.outside) : 1);
  const double likely = knows_inside == knows_outside ? queued * Share(outside, inside + outside)
                        : knows_outside               ? outside
                                                      : queued - inside;
  return std::min({std::max({likely, queued - awake_inside, 0.0}), queued, awake_outside});
}

void Ledger::AddFiles(const Tally& looks, double time) {
  constexpr size_t kMostFiles = 200;
  if (time <= 0) return;
  if (looks.empty()) file_ns_[kUnknownFile] += time;
  for (const double all = SumOf(looks); const auto& [name, count] : looks) {
    const bool has_room = file_ns_.size() < kMostFiles || file_ns_.contains(name);
    file_ns_[has_room ? name : std::string(kOther)] += time * count / all;
  }
}

void Ledger::Follow(const Clocks& now, const Sightings& seen) {
  const Clocks before = std::exchange(last_, now);
  const auto passed = [&](double Clocks::*clock) { return Positive(now.*clock - before.*clock); };
  Remember(seen);
  const double suspended_outside =
      Positive(passed(&Clocks::suspended) - passed(&Clocks::suspended_in_mpi));
  const double inside = Positive(passed(&Clocks::in_mpi) - passed(&Clocks::suspended_in_mpi));
  const double outside =
      Positive(passed(&Clocks::time) - passed(&Clocks::in_mpi) - suspended_outside);

  // The kernel's counts lag by a few milliseconds, so this goes by the totals.
  const auto so_far = [&](double Clocks::*clock) { return now.*clock - start_.*clock; };
  double blocked = Positive(so_far(&Clocks::time) - so_far(&Clocks::suspended) -
                            so_far(&Clocks::on_core) - so_far(&Clocks::queued) - blocked_ns_);
  blocked_ns_ += blocked;
  double queued = passed(&Clocks::queued);
  // Time that a virtual machine's host takes away is in none of the counts, and no look finds it.
  if (looks_since_blocked_ > 100 && blocked < passed(&Clocks::time) / 4)
    queued += std::exchange(blocked, 0);

  // Before any look, MPI is taken to spin, except for files. A wait that all looks have missed is
  // laid to MPI as far as it fits, since MPI_Finalize's is such a one.
  const double room_inside = recent_.running.looks > 0 ? inside : passed(&Clocks::in_mpi_files);
  const Sightings::Blocked& asleep = recent_.blocked;
  double blocked_outside = asleep.looks > 0 ? blocked * (1 - asleep.in_mpi / asleep.looks)
                                            : Positive(blocked - room_inside);
  if (knows_mpi_exactly_) blocked_outside = std::max(blocked_outside, blocked - inside);
  const double awake = Positive(outside - blocked_outside);
  const double queued_outside =
      QueuedOutside(queued, Positive(inside - blocked + blocked_outside), awake);
  const double running = awake - queued_outside;

  const double each_blocked = Share(blocked_outside, asleep.looks - asleep.in_mpi);
  const double each_running = Share(running, recent_.running.looks);
  const double blocked_in_files = each_blocked * SumOf(asleep.files);
  const double running_in_files = each_running * SumOf(recent_.running.files);
  const double unseen_in_files =
      seen.moving_files.empty()
          ? 0
          : std::min({passed(&Clocks::in_kernel), passed(&Clocks::usual_io), running});
  AddFiles(asleep.files, blocked_in_files);
  AddFiles(recent_.running.files, running_in_files);
  AddFiles(seen.moving_files, unseen_in_files);
  AddFiles(recent_.mpi_files, passed(&Clocks::in_mpi_files));
  found_[kFiles] += blocked_in_files + running_in_files + unseen_in_files;
  found_[kGpu] += each_blocked * asleep.on_gpu + each_running * recent_.running.on_gpu;
  found_[kSleep] += blocked_outside - blocked_in_files - each_blocked * asleep.on_gpu +
                    suspended_outside - passed(&Clocks::polling);
  found_[kNoCore] += queued_outside;
  spinning_ns_ += each_running * recent_.running.spinning;
  useful_ns_ += running - each_running * (recent_.running.spinning + recent_.running.on_gpu);
  Book(now, passed(&Clocks::time));
}

void Ledger::Book(const Clocks& now, double length) {
  // A sliver waits until it is worth a number in the history.
  constexpr double kLeastShare = 0.02;
  // What finds no room is due to lag or, for an estimate of the time in MPI, to its noise.
  const double most_owed = kLeastShare * length + (knows_mpi_exactly_ ? 10e6 : 2e9);
  double room = Positive((now.time - now.in_mpi - now.polling) -
                         (start_.time - start_.in_mpi - start_.polling) -
                         std::accumulate(booked_.begin(), booked_.end(), compute_ns_));
  std::array<double, kParts> owed{};
  for (int part = 0; part < kParts; ++part) owed[part] = Positive(found_[part] - booked_[part]);
  const double paid = std::min(Share(room, std::accumulate(owed.begin(), owed.end(), 0.0)), 1.0);
  for (int part = 0; part < kParts; ++part) {
    const double more = paid * owed[part] < kLeastShare * length ? 0 : paid * owed[part];
    booked_[part] += more;
    room -= more;
    found_[part] = std::min(found_[part], booked_[part] + most_owed);
  }
  compute_ns_ += Positive(room);
}

void Ledger::Fill(Figures& totals) const {
  totals.SetNumber(kComputeTime, compute_ns_);
  totals.SetNumber(kFileTime, booked_[kFiles] + last_.in_mpi_files);
  totals.SetNumber(kGpuWaitTime, booked_[kGpu]);
  totals.SetNumber(kSleepTime, booked_[kSleep]);
  totals.SetNumber(kNoCoreTime, booked_[kNoCore]);
  totals.SetNumber(kSpinningTime, std::min(spinning_ns_, compute_ns_));
}

}  // namespace ranktap::agent
