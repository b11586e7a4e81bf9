#include "tests/scorecard/simulation.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/wire/codec.h"
#include "server/diagnose/made_up_job.h"

namespace ranktap::scorecard {
namespace {

using diagnose::MadeUpJob;
using v1::Standing;

uint64_t Nanoseconds(double seconds) { return std::llround(seconds * 1e9); }

// The program's regions and call sites.
struct Program {
  v1::Path Site(const char* function, int line) {
    const uint64_t above = paths.emplace_back(MakePath(0, v1::KIND_FUNCTION, function)).id();
    v1::Path& site = paths.emplace_back(MakePath(above, v1::KIND_SITE, "sim", line));
    site.mutable_source()->set_file("sim.c");
    site.mutable_source()->set_line(line);
    site.mutable_source()->set_symbol("main");
    return site;
  }

  std::vector<v1::Path> paths;
  uint64_t root = paths.emplace_back(MakePath(0, v1::KIND_REGION, "")).id();
  uint64_t solve = paths.emplace_back(MakePath(root, v1::KIND_REGION, "solve")).id();
  v1::Path loops[2] = {Site("MPI_Allreduce", 10), Site("MPI_Waitall", 20)};  // By role.
  v1::Path receive = Site("MPI_Recv", 30);
  v1::Path broadcast = Site("MPI_Bcast", 40);
  v1::Path free = Site("MPI_Comm_free", 50);
  v1::Path write = Site("MPI_File_write_all", 60);
};

const Program& TheProgram() {
  static const auto& program = *new Program;
  return program;
}

void AddAccount(const Case::Rank& part, double time, double outside_mpi, Figures& vitals) {
  const double computed = outside_mpi * part.work / (part.work + part.delay);
  vitals.Add(kComputeTime, Nanoseconds(computed));
  vitals.Add(part.delay_as, Nanoseconds(std::max(outside_mpi - computed, 0.0)));
  if (part.gpu != Gpu::kNone)
    vitals.Add(kGpuBusyTime, Nanoseconds(std::max(outside_mpi - computed, 0.0)));
  if (part.gpu_slowed_by != nullptr)
    vitals.Add(kGpuSlowedTime, Nanoseconds(std::max(outside_mpi - computed, 0.0)));
  if (part.alone == 0) return;
  vitals.Add(kWorkerTime, Nanoseconds(3 * time));
  vitals.Add(kWorkerUsefulTime, Nanoseconds(3 * computed * (1 - part.alone)));
  vitals.Add(part.alone_as, Nanoseconds(3 * computed * part.alone));
}

// A device that nobody uses is told of by the rank that should have.
void AddGpus(const Case::Rank& part, const Figures& totals, int own, v1::Rank& about) {
  if (part.gpu == Gpu::kNone) return;
  v1::Gpu& gpu = *about.add_gpus();
  gpu.set_number(own);
  gpu.set_knows_users(true);
  gpu.set_watched_ns(static_cast<int64_t>(totals[kTime]));
  gpu.set_busy_share(0);
  v1::Gpu& used = part.gpu == Gpu::kFirst && own > 0 ? *about.add_gpus() = gpu : gpu;
  if (part.gpu == Gpu::kFirst) used.set_number(0);
  used.set_is_used(true);
  used.set_busy_share(totals.Number(kGpuBusyTime) / totals.Number(kTime));
  used.set_slowed_share(totals.Number(kGpuSlowedTime) / totals.Number(kTime));
  if (used.slowed_share() > 0)
    used.add_slowed_by(part.gpu_slowed_by == nullptr ? "heat" : part.gpu_slowed_by);
  used.set_megahertz(1800);
  used.set_most_megahertz(2000);
}

void Stand(Hang hang, const Circumstances& job, int rank, MadeUpJob& made_up) {
  const Program& program = TheProgram();
  const auto at = [](Standing& standing, const v1::Path& site) -> Standing& {
    standing.mutable_place()->set_site(site.id());
    return standing;
  };
  const auto enter = [&](Standing& standing, const char* function, const v1::Path& site) {
    MadeUpJob::Enter(standing, function);
    standing.mutable_memberships()->rbegin()->add_sites(site.id());
  };
  const bool is_culprit = rank == job.culprit;
  if (hang == Hang::kCycle && (is_culprit || rank == job.culprit + 1)) {
    at(made_up.Receiving(rank, 2 * job.culprit + 1 - rank), program.receive);
  } else if (is_culprit && (hang == Hang::kAsleep || hang == Hang::kPrinting)) {
    Standing& standing =
        made_up.Stand(rank, hang == Hang::kAsleep ? Standing::SLEEPING : Standing::SPINNING);
    if (hang == Hang::kPrinting) standing.set_silent_ns(0);
    standing.set_has_other_threads(job.has_threads);
  } else if (is_culprit && (hang == Hang::kWrongCall || hang == Hang::kFreed)) {
    // The call has returned, and the rank has gone on.
    Standing& standing = made_up.Stand(rank, Standing::FINALIZING, "MPI_Finalize");
    const bool frees = hang == Hang::kFreed;
    if (frees) MadeUpJob::Join(standing, 77, rank, job.ranks);
    enter(standing, frees ? "MPI_Comm_free" : "MPI_Bcast",
          frees ? program.free : program.broadcast);
    standing.clear_waits();
  } else if (hang == Hang::kSkippedWrite && !is_culprit) {
    Standing& standing =
        at(made_up.Stand(rank, Standing::BLOCKED, "MPI_File_write_all"), program.write);
    MadeUpJob::Join(standing, 77, rank, job.ranks);
    enter(standing, "MPI_File_write_all", program.write);
  } else {
    Standing& standing =
        at(made_up.Stand(rank, Standing::BLOCKED, "MPI_Allreduce"), program.loops[0]);
    if (hang == Hang::kFreed) MadeUpJob::Join(standing, 77, rank, job.ranks);
    enter(standing, "MPI_Allreduce", program.loops[0]);
    if (hang == Hang::kSkippedWrite) MadeUpJob::Join(standing, 77, rank, job.ranks);
  }
}

}  // namespace

Simulation::Simulation(const Case& played, const Circumstances& job)
    : played_(played),
      job_(job),
      random_(job.seed),
      ranks_(job.ranks),
      turns_at_once_(static_cast<int>(std::ceil(0.2 / job.turn))) {}

// The change of phase leaves the pace as it was.
void Simulation::BeginTurn() {
  const bool is_faulty = job_.fault.Holds(now_) && played_.kind != v1::Finding::KIND_UNSPECIFIED;
  if (is_faulty && truth_.begin == 0) truth_.begin = now_;
  if (!is_faulty && truth_.begin > 0 && truth_.end == 0) truth_.end = now_;
  const double usual = job_.turn * turns_at_once_;
  const double working = now_ < job_.phase_change ? 0.9 : 0.6;
  std::normal_distribution noise(1.0, job_.noise / std::sqrt(turns_at_once_));
  double longest = 0;
  for (int number = 0; number < job_.ranks; ++number) {
    Rank& rank = ranks_[number];
    rank.part = played_.rank(job_, number, is_faulty);
    rank.work_left = usual * working * (rank.part.work + rank.part.delay) * noise(random_);
    longest = std::max(longest, rank.work_left);
  }
  turn_left_ = longest + usual * (1 - working);
  if (!hangs()) return;
  turn_left_ = INFINITY;
  const bool is_outside_mpi = played_.hang == Hang::kAsleep || played_.hang == Hang::kPrinting;
  for (Rank& rank : ranks_) rank.work_left = 0;
  if (is_outside_mpi) ranks_[job_.culprit].work_left = INFINITY;
}

void Simulation::Run(double seconds) {
  const bool is_suspended = job_.suspension.Holds(now_);
  for (const double end = now_ + seconds; now_ < end;) {
    if (turn_left_ <= 0) BeginTurn();
    const double time = is_suspended ? seconds : std::min(turn_left_, end - now_);
    for (Rank& rank : ranks_) {
      const double worked =
          is_suspended && rank.work_left > 0 ? time : std::min(rank.work_left, time);
      const bool sleeps = rank.part.sleeps_between_polls && !is_suspended;
      rank.period.Add(kTime, Nanoseconds(time));
      rank.period.Add(sleeps ? kPollingTime : kMpiTime, Nanoseconds(time - worked));
      if (is_suspended) {
        rank.period.Add(kSuspendedTime, Nanoseconds(time));
        rank.period.Add(kSuspendedMpiTime, Nanoseconds(time - worked));
        rank.period.Add(kSleepTime, Nanoseconds(worked));
        continue;
      }
      AddAccount(rank.part, time, worked, rank.period);
      if (rank.work_left > 0 && rank.work_left <= time) rank.period.Add(kCalls, turns_at_once_);
      rank.work_left -= worked;
    }
    if (!is_suspended) turn_left_ -= time;
    if (!is_suspended && hangs()) stood_ += time;
    now_ = time == end - now_ ? end : now_ + time;
  }
}

void Simulation::AddRank(int number, Window& window, v1::Delivery& delivery) {
  const Program& program = TheProgram();
  Rank& rank = ranks_[number];
  const auto rows_of = [&](const Figures& vitals) {
    const uint64_t useful =
        vitals[kTime] - std::min(vitals[kTime], vitals[kMpiTime] + vitals[kPollingTime]);
    const uint64_t in_threads = useful * (job_.has_threads ? 4 : 1);
    const uint64_t outside = vitals[kTime] - useful;
    Profile rows;
    rows[{program.root}] = {
        {kTime, outside + in_threads}, {kSelfTime, outside}, {kMpiTime, vitals[kMpiTime]}};
    rows[{program.solve}] = {
        {kCalls, vitals[kCalls]}, {kTime, in_threads}, {kSelfTime, in_threads}};
    rows[{program.loops[rank.part.role].parent()}] = {{kCalls, vitals[kCalls]},
                                                      {kTime, vitals[kMpiTime]}};
    return rows;
  };
  const Figures period = std::exchange(rank.period, {});
  rank.totals.Merge(window.vitals[{0, number}] = period);
  const Profile changes = rows_of(period);
  for (const auto& [key, figures] : changes.rows()) window.rows[key].Add(number, figures);
  window.sites[{program.loops[rank.part.role].id()}].Merge(
      {{kCalls, period[kCalls]},
       {kTime, period[kTime]},
       {kMpiTime, period[kMpiTime]},
       {kLeadTime, (*changes.Find({program.solve}))[kTime] / (job_.has_threads ? 4 : 1)}});

  const auto second = static_cast<int>(now_);
  const int every = job_.has_late_snapshots || job_.ranks > 1000 ? 40 : 4;
  if (second > 1 && !has_ended() && (second + (every > 4 ? number : 0)) % every != 0) return;
  v1::Snapshot& snapshot = *delivery.add_snapshots();
  snapshot.set_revision(second);
  *snapshot.mutable_rows() = Encode(rows_of(rank.totals));
  v1::Rank& about = *snapshot.mutable_rank();
  about.set_rank(number);
  about.set_node(absl::StrCat("n", number / job_.ranks_per_node));
  about.set_state(has_ended() && !hangs() ? v1::Rank::FINISHED : v1::Rank::RUNNING);
  *about.mutable_totals() = Encode(rank.totals);
  AddGpus(rank.part, rank.totals, number % job_.ranks_per_node, about);
  if (rank.part.alone == 0) return;
  const int core = 4 * (number % job_.ranks_per_node);
  about.mutable_resources()->set_cores(absl::StrCat(core, "-", core + 3));
  about.mutable_resources()->set_working_threads(4);
}

void Simulation::AddHeartbeats(std::vector<v1::Delivery>& deliveries) const {
  const bool is_suspended = job_.suspension.Holds(now_ - 1);
  std::optional<MadeUpJob> made_up;
  if (stood_ >= job_.stall_after() / 4 && !is_suspended) {
    made_up.emplace(job_.ranks, job_.ranks_per_node);
    for (int rank = 0; rank < job_.ranks; ++rank) Stand(played_.hang, job_, rank, *made_up);
  }
  for (int node = 0; node < std::ssize(deliveries); ++node) {
    v1::Heartbeat& heartbeat = *deliveries[node].add_heartbeats();
    if (made_up) heartbeat = std::move(made_up->nodes[node].heartbeat);
    heartbeat.set_node(node + 1);
    heartbeat.set_name(absl::StrCat("n", node));
    heartbeat.set_is_suspended(is_suspended);
    for (Standing& standing : *heartbeat.mutable_standings()) {
      standing.set_idle_ns(static_cast<int64_t>(Nanoseconds(stood_)));
      standing.set_io_idle_ns(standing.idle_ns());
    }
    for (int role : {0, 1}) {
      v1::Heartbeat::Role sent;
      sent.add_sites(static_cast<uint32_t>(TheProgram().loops[role].id()));
      for (int rank = node * job_.ranks_per_node;
           rank < std::min((node + 1) * job_.ranks_per_node, job_.ranks); ++rank) {
        if (ranks_[rank].part.role == role) sent.add_ranks(rank);
      }
      if (!sent.ranks().empty()) *heartbeat.add_roles() = std::move(sent);
    }
  }
}

std::vector<v1::Delivery> Simulation::NextPeriod() {
  const auto period = static_cast<int64_t>(now_);
  Run(1);
  std::vector<v1::Delivery> deliveries;
  for (int first = 0; first < job_.ranks; first += job_.ranks_per_node) {
    v1::Delivery& delivery = deliveries.emplace_back();
    if (period == 0) {
      v1::Job& job = *delivery.mutable_job();
      job.set_id(kJobId);
      job.set_ranks(job_.ranks);
      job.set_mpi_library("simulated");
      job.set_period_ns(diagnose::kSecondNs);
      job.set_stall_after_ns(static_cast<int64_t>(Nanoseconds(job_.stall_after())));
      delivery.mutable_paths()->Add(TheProgram().paths.begin(), TheProgram().paths.end());
    }
    Window window{period, period, {deliveries.size()}};
    for (int rank = first; rank < std::min(first + job_.ranks_per_node, job_.ranks); ++rank)
      AddRank(rank, window, delivery);
    *delivery.add_windows() = window.Encode();
  }
  AddHeartbeats(deliveries);
  return deliveries;
}

}  // namespace ranktap::scorecard
