#include "tests/scorecard/cases.h"

#include <algorithm>
#include <random>

#include "absl/strings/str_format.h"
#include "core/model/gpu_calls.h"

namespace ranktap::scorecard {
namespace {

using Job = Circumstances;
using Rank = Case::Rank;
using v1::Finding;

bool IsCulprit(const Job& job, int rank) { return rank == job.culprit; }
bool IsInCycle(const Job& job, int rank) { return rank == job.culprit || rank == job.culprit + 1; }
bool IsNobody(const Job& /*job*/, int /*rank*/) { return false; }
bool IsAnybody(const Job& /*job*/, int /*rank*/) { return true; }
bool IsFirst(const Job& /*job*/, int rank) { return rank == 0; }
// Like GROMACS's ranks for long-range forces.
bool IsFourth(const Job& /*job*/, int rank) { return rank % 4 == 3; }
bool IsOnSlowNode(const Job& job, int rank) {
  return rank / job.ranks_per_node == job.culprit / job.ranks_per_node;
}
bool IsInUpperHalf(const Job& job, int rank) { return rank >= job.ranks / 2; }

Rank Even(const Job& /*job*/, int /*rank*/, bool /*is_faulty*/) { return {}; }

template <auto kIsSlow>
Rank Slow(const Job& job, int rank, bool is_faulty) {
  return {is_faulty && kIsSlow(job, rank) ? 3.0 : 1.0};
}

template <auto kIsLate, Metric kPart>
Rank Delayed(const Job& job, int rank, bool is_faulty) {
  return {.delay = is_faulty && kIsLate(job, rank) ? 2.0 : 0.0, .delay_as = kPart};
}

template <Metric kCause>
Rank WithIdleThreads(const Job& /*job*/, int /*rank*/, bool /*is_faulty*/) {
  return {.alone = 0.9, .alone_as = kCause};
}

Rank OnGpu(double kernels, const char* slowed_by = nullptr, Gpu gpu = Gpu::kOwn) {
  return {.work = 0.1,
          .delay = kernels,
          .delay_as = kGpuWaitTime,
          .gpu = gpu,
          .gpu_slowed_by = slowed_by};
}

Rank WithServer(const Job& job, int rank, bool /*is_faulty*/) {
  return rank == job.ranks - 1 ? Rank{0.1, 1} : Rank{};
}

constexpr Case kFaults[] = {
    {"a rank falls asleep", Even, Hang::kAsleep, Finding::STALL, IsCulprit, "sim.c:10"},
    {"a rank loops and prints", Even, Hang::kPrinting, Finding::STALL, IsCulprit, "sim.c:10"},
    {"two ranks receive from each other", Even, Hang::kCycle, Finding::DEADLOCK, IsInCycle,
     "sim.c:30"},
    {"a rank makes another collective", Even, Hang::kWrongCall, Finding::MISMATCH, IsCulprit,
     "sim.c:40", 3},
    {"a rank frees the communicator", Even, Hang::kFreed, Finding::MISMATCH, IsCulprit, "sim.c:50"},
    {"a rank skips a collective write", Even, Hang::kSkippedWrite, Finding::MISMATCH, IsCulprit,
     "sim.c:60", 3},
    {"a rank turns slow", Slow<IsCulprit>, Hang::kNone, Finding::STRAGGLER, IsCulprit, "in solve"},
    {"a node turns slow", Slow<IsOnSlowNode>, Hang::kNone, Finding::STRAGGLER, IsOnSlowNode,
     "in solve", 8},
    {"a rank turns slow beside a server",
     [](const Job& job, int rank, bool is_faulty) {
       return IsCulprit(job, rank) ? Slow<IsCulprit>(job, rank, is_faulty)
                                   : WithServer(job, rank, is_faulty);
     },
     Hang::kNone, Finding::STRAGGLER, IsCulprit, "in solve", 4},
    {"one role gets too much work",
     [](const Job& job, int rank, bool is_faulty) {
       return IsFourth(job, rank) ? Rank{is_faulty ? 2.0 : 1.0, 1} : Rank{};
     },
     Hang::kNone, Finding::IMBALANCE, IsFourth, "another role", 4},
    {"workers poll and sleep for a slow master",
     [](const Job& /*job*/, int rank, bool is_faulty) {
       return rank == 0 ? Rank{is_faulty ? 3.0 : 1.0, 1} : Rank{1, 0, true};
     },
     Hang::kNone, Finding::IMBALANCE, IsFirst, "another role"},
    {"the work grows with the rank",
     [](const Job& job, int rank, bool is_faulty) {
       return Rank{is_faulty ? 0.4 + 1.2 * rank / (job.ranks - 1) : 1};
     },
     Hang::kNone, Finding::IMBALANCE, IsInUpperHalf, "no outlier", 8},
    {"all ranks fall to 40% of their pace",
     [](const Job& /*job*/, int /*rank*/, bool is_faulty) { return Rank{is_faulty ? 2.7 : 1}; },
     Hang::kNone, Finding::SLOWDOWN, IsNobody, "earlier speed"},
    {"a rank takes to sleeping", Delayed<IsCulprit, kSleepTime>, Hang::kNone, Finding::STRAGGLER,
     IsCulprit, ": it sle"},
    {"a rank loses its core", Delayed<IsCulprit, kNoCoreTime>, Hang::kNone, Finding::STRAGGLER,
     IsCulprit, "for a core"},
    {"one rank writes while the rest wait", Delayed<IsCulprit, kFileTime>, Hang::kNone,
     Finding::FILE_IO, IsCulprit, "while the rest wait", 2, Finding::STRAGGLER},
    {"all ranks wait on files", Delayed<IsAnybody, kFileTime>, Hang::kNone, Finding::FILE_IO,
     IsAnybody, "All ranks wait on files", 2, Finding::SLOWDOWN},
    {.name = "threads idle in serial code",
     .rank = WithIdleThreads<kSerialIdleTime>,
     .kind = Finding::IDLE_THREADS,
     .is_blamed = IsAnybody,
     .place = "serial code",
     .lasts_throughout = true},
    {.name = "threads idle in an uneven loop",
     .rank = WithIdleThreads<kUnevenIdleTime>,
     .kind = Finding::IDLE_THREADS,
     .is_blamed = IsAnybody,
     .place = "uneven parallel work",
     .lasts_throughout = true},
    {.name = "a node's ranks crowd on its first GPU",
     .rank = [](const Job& /*job*/, int /*rank*/,
                bool /*is_faulty*/) { return OnGpu(0.9, nullptr, Gpu::kFirst); },
     .kind = Finding::IDLE_GPU,
     .is_blamed = IsAnybody,
     .place = "crowd on",
     .least_ranks = 8,
     .lasts_throughout = true},
    {.name = "GPUs stand idle while their ranks compute",
     .rank =
         [](const Job& /*job*/, int /*rank*/, bool /*is_faulty*/) {
           return Rank{.work = 0.9, .delay = 0.1, .delay_as = kGpuWaitTime, .gpu = Gpu::kOwn};
         },
     .kind = Finding::IDLE_GPU,
     .is_blamed = IsAnybody,
     .place = "goes to computing",
     .lasts_throughout = true},
    {"a GPU overheats",
     [](const Job& job, int rank, bool is_faulty) {
       return is_faulty && IsCulprit(job, rank) ? OnGpu(2.9, "heat") : OnGpu(0.9);
     },
     Hang::kNone, Finding::SLOW_GPU, IsCulprit, "slowed by heat", 2, Finding::STRAGGLER},
};

constexpr Case kHabits[] = {
    {"even work", Even},
    {.name = "an I/O server", .rank = WithServer, .least_ranks = 3},
    {.name = "two roles in balance",
     .rank =
         [](const Job& job, int rank, bool /*is_faulty*/) {
           return IsFourth(job, rank) ? Rank{0.92, 1} : Rank{};
         },
     .least_ranks = 4},
    {"workers that poll and sleep",
     [](const Job& /*job*/, int rank, bool /*is_faulty*/) {
       return Rank{1, rank == 0 ? 1 : 0, rank != 0};
     }},
    {.name = "a server that writes while the others compute",
     .rank =
         [](const Job& job, int rank, bool /*is_faulty*/) {
           return rank == job.ranks - 1
                      ? Rank{.work = 0.05, .role = 1, .delay = 0.35, .delay_as = kFileTime}
                      : Rank{};
         },
     .least_ranks = 3},
    {"threads with a little serial code",
     [](const Job& /*job*/, int /*rank*/, bool /*is_faulty*/) { return Rank{.alone = 0.1}; }},
    {"busy GPUs at their power limit",
     [](const Job& /*job*/, int /*rank*/, bool /*is_faulty*/) {
       return OnGpu(0.9, kPowerLimitCause);
     }},
    {"work that differs by a few per cent",
     [](const Job& job, int rank, bool /*is_faulty*/) {
       return Rank{0.97 + 0.06 * rank / job.ranks};
     }},
};

}  // namespace

std::span<const Case> Faults() { return kFaults; }
std::span<const Case> Habits() { return kHabits; }

Circumstances Circumstances::Draw(uint64_t seed, int most_ranks) {
  std::mt19937_64 random(seed);
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  const auto one_of = [&]<class T>(std::initializer_list<T> all) {
    return all.begin()[random() % all.size()];
  };
  const auto one_in = [&](int count) { return random() % count == 0; };

  Circumstances job{seed};
  job.ranks = std::min(one_in(50) ? 10'000 : one_of({2, 3, 4, 8, 8, 16, 48, 128, 400}), most_ranks);
  job.ranks_per_node = job.ranks < 8 ? one_of({1, 8}) : std::min(job.ranks / one_of({2, 4}), 128);
  job.turn = one_in(20) && job.ranks < 1000 ? 6 : one_of({0.01, 0.1, 0.4, 1.0, 1.1, 2.5});
  job.length = std::round(between(60, 110) * std::max(job.turn, 1.0));
  job.noise = between(0.002, 0.015);
  job.culprit = static_cast<int>(random() % (job.ranks - 1));
  job.fault.begin = between(0.25, 0.45) * job.length;
  job.fault.end = one_in(2) ? 2 * job.length : job.fault.begin + between(0.25, 0.35) * job.length;
  const auto stretch = [&](double seconds) {
    const double begin = std::round(between(3, job.length - seconds - 5));
    return one_in(3) ? Stretch{begin, begin + seconds} : Stretch();
  };
  job.outage = stretch(16);
  job.suspension = stretch(6);
  job.phase_change = one_in(3) ? between(0.1, 0.9) * job.length : 2 * job.length;
  job.has_late_snapshots = one_in(3);
  job.has_threads = one_in(3);
  return job;
}

std::string Circumstances::Describe() const {
  return absl::StrFormat(
      "seed %d: %d ranks, %d on a node, for %g s; turns of %g s; rank %d from %.1f to %.1f; outage "
      "%g-%g; "
      "suspended %g-%g; new phase at %.1f; late snapshots %d; threads %d",
      seed, ranks, ranks_per_node, length, turn, culprit, fault.begin, fault.end, outage.begin,
      outage.end, suspension.begin, suspension.end, phase_change, has_late_snapshots, has_threads);
}

}  // namespace ranktap::scorecard
