#include "server/diagnose/slow.h"

#include <random>

#include "core/model/path.h"
#include "core/os/clock.h"
#include "gmock/gmock.h"
#include "server/diagnose/efficiency.h"
#include "server/diagnose/made_up_job.h"
#include "server/diagnose/stack_evidence.h"
#include "server/diagnose/waiting.h"
#include "server/store/outline.h"

namespace ranktap::diagnose {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Figures Working(double useful_seconds, double seconds) {
  Figures figures;
  figures.SetNumber(kTime, seconds * kSecondNs);
  figures.SetNumber(kMpiTime, (seconds - useful_seconds) * kSecondNs);
  return figures;
}

// `steps` of 10 s, in each of which `vitals(rank, step)` is what a rank did.
MadeUpJob Lived(int size, int ranks_per_node, int steps, auto vitals) {
  MadeUpJob job(size, ranks_per_node);
  job.job.set_period_ns(10 * kSecondNs);
  Profile totals;
  std::vector<v1::Table> tables;
  for (int step = 0; step < steps; ++step) {
    Window& window = job.history.emplace_back(Step{step * 10 * kSecondNs, {}, {{0, step}}}).window;
    for (int rank = 0; rank < size; ++rank)
      (window.vitals[{0, rank}] = vitals(rank, step)).Set(kCalls, 1);
    totals.Merge(window.vitals);
    store::Vitals stored;
    stored.Add(tables.emplace_back(Encode(window.vitals)));
    job.loads.push_back(
        LoadStep::Of(job.job, {0, step}, store::OutlineOf(stored, store::Bands::Of(job.job))));
  }
  job.vitals_of = [tables](std::span<const store::Piece> pieces) {
    store::Vitals all;
    for (const store::Piece& piece : pieces) all.Add(tables[piece.step]);
    return all;
  };
  for (v1::Rank& rank : job.ranks) *rank.mutable_totals() = Encode(totals[{0, rank.rank()}]);
  job.now_ns = steps * 10 * kSecondNs;
  Assess(job.ranks, job.job);
  return job;
}

uint64_t Declare(JobFacts& known, uint64_t parent, v1::Kind kind, const char* name) {
  const v1::Path path = MakePath(parent, kind, name);
  known.paths[path.id()] = path;
  return path.id();
}

std::optional<v1::Finding> Found(v1::Finding::Kind kind, const JobFacts& known) {
  for (const v1::Finding& finding : FindSlow(known)) {
    if (finding.kind() == kind) return finding;
  }
  return std::nullopt;
}

TEST(Efficiency, SplitsBalanceWithinAndBetweenNodes) {
  const v1::Efficiency efficiency =
      Lived(4, 2, 1, [](int rank, int) { return Working(8 - 2 * rank, 10); }).job.efficiency();
  EXPECT_DOUBLE_EQ(efficiency.load_balance(), 0.625);
  EXPECT_DOUBLE_EQ(efficiency.balance_within_nodes(), 0.875);
  EXPECT_DOUBLE_EQ(efficiency.balance_between_nodes(), 5.0 / 7);
  EXPECT_DOUBLE_EQ(efficiency.communication(), 0.8);
  EXPECT_DOUBLE_EQ(efficiency.parallel(), 0.5);
}

TEST(Slow, OneStragglerAmongAHundredThousandNoisyRanks) {
  std::mt19937 random(1);
  const auto noisy = [&](int rank, int) {
    return Working((rank == 4242 ? 9 : 5) + std::normal_distribution(0.0, 0.1)(random), 10);
  };
  const Findings findings = FindSlow(Lived(100'000, 128, 1, noisy));
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].kind(), v1::Finding::STRAGGLER);
  EXPECT_THAT(findings[0].ranks(), ElementsAre(4242));
}

TEST(Slow, WhatTheOthersHardlyDoIsGivenAsSharesAndNotAsARatio) {
  const auto text = [](double others_sleep) {
    const auto sleeping = [&](int rank, int) {
      const double sleep = rank == 0 ? 5 : others_sleep;
      Figures figures = Working(4 + sleep, 10);
      figures.SetNumber(kComputeTime, 4.0 * kSecondNs);
      figures.SetNumber(kSleepTime, sleep * kSecondNs);
      return figures;
    };
    MadeUpJob job = Lived(2, 2, 6, sleeping);
    job.vitals_of_rank = [&](auto /*pieces*/, int rank) { return sleeping(rank, 0); };
    return Found(v1::Finding::STRAGGLER, job).value().text();
  };
  EXPECT_THAT(text(0.2), HasSubstr(": it sleeps for 50% of the time, against 2% for rank 1."));
  EXPECT_THAT(text(0.5), HasSubstr(": it sleeps 10 times as long as rank 1."));
}

TEST(Slow, TwoRanksAreComparedAndTheRegionIsNamed) {
  MadeUpJob job = Lived(2, 2, 6, [](int rank, int) { return Working(rank == 0 ? 9.4 : 2, 10); });
  const uint64_t pair = Declare(job, Declare(job, 0, v1::KIND_REGION, ""), v1::KIND_REGION, "pair");
  job.profile_of = [pair](int rank) {
    Profile profile;
    profile[{RootId()}].Set(kTime, 60);
    profile[{pair}].Set(kSelfTime, rank == 0 ? 50 : 6);
    return profile;
  };
  EXPECT_EQ(
      Found(v1::Finding::STRAGGLER, job).value().text(),
      "Rank 0 on n0 holds the others up in pair, at a cost of 22.2 s: it is outside MPI 4.7 times "
      "as long as rank 1.");
}

TEST(Slow, ANodeThatSlowsLateIsFoundAndDated) {
  const MadeUpJob job = Lived(8, 4, 40, [](int rank, int step) {
    return Working(step < 32 ? 9 : rank < 4 ? 4 : 9, 10);
  });
  const v1::Finding finding = Found(v1::Finding::STRAGGLER, job).value();
  EXPECT_THAT(finding.text(), HasSubstr("Ranks 4-7, all of node n1, hold the others up"));
  EXPECT_EQ(finding.begin_ns(), 320 * kSecondNs);
}

TEST(Slow, AnEvenSpreadIsAnImbalanceAndEvenWorkIsNothing) {
  const auto spread = [](int rank, int) { return Working(2 + 0.5 * rank, 10); };
  EXPECT_TRUE(Found(v1::Finding::IMBALANCE, Lived(16, 16, 1, spread)));
  EXPECT_TRUE(FindSlow(Lived(16, 16, 30, [](int rank, int) {
                return Working(9 + 0.05 * rank, 10);
              })).empty());
}

TEST(Slow, ASampleThatTheJobsEndCutShortGivesWayToTheWholeRuns) {
  const auto sample_of = [](uint64_t count) {
    std::vector<v1::Stacks> sample(1);
    sample[0].add_stacks()->add_counts(count);
    return sample;
  };
  const auto chosen = [&](uint64_t own, uint64_t whole) {
    return OwnOrWholeRun(sample_of(own), [&] { return sample_of(whole); })[0].stacks(0).counts(0);
  };
  EXPECT_EQ(chosen(20, 900), 900);
  EXPECT_EQ(chosen(300, 900), 300);
  EXPECT_EQ(chosen(20, 0), 20);
}

TEST(Slow, RanksThatTakeTurnsAreFoundBySamplesThatComeInParts) {
  MadeUpJob job = Lived(2, 1, 10, [](int, int) { return Working(6, 10); });
  v1::Diagnosis diagnosis;
  for (int rank : {0, 1}) {
    Summary samples;
    for (int call = 1; call <= 100; ++call) {
      Figures sample = Working(0, call % 2 == rank ? 0.1 : 0.7);
      sample.Set(kCalls, 2);
      samples[{1, call}] = Spreads::Of(rank, sample);
    }
    AddSamples(samples, diagnosis);
  }
  Summary functions;
  functions[{PathId(0, PathKind::kFunction, "MPI_Allreduce")}] = Spreads::Of(0, Working(0, 80));
  *job.job.mutable_waiting() = WaitingOf(diagnosis, functions, 2).value();
  EXPECT_EQ(job.job.efficiency().load_balance(), 1);
  EXPECT_NEAR(job.job.waiting().waiting_ns(), 30e9, 1e3);
  EXPECT_NEAR(job.job.waiting().transfer_ns(), 10e9, 1e3);
  EXPECT_THAT(Found(v1::Finding::IMBALANCE, job).value().ranks(), ElementsAre(0, 1));

  // A call that hangs for an hour is none of theirs.
  functions[{PathId(0, PathKind::kFunction, "MPI_Barrier")}] = Spreads::Of(0, Working(0, 3600));
  EXPECT_LE(WaitingOf(diagnosis, functions, 2).value().waiting_ns(), 61e9);
}

TEST(Slow, ASlowdownSaysSinceWhenAndInWhat) {
  MadeUpJob job = Lived(1, 1, 30, [](int, int) { return Working(5, 10); });
  const uint64_t reduce = Declare(job, 0, v1::KIND_FUNCTION, "MPI_Allreduce");
  const uint64_t site = Declare(job, reduce, v1::KIND_SITE, "app");
  const uint64_t root = Declare(job, 0, v1::KIND_REGION, "");
  for (Step& step : job.history) {
    const bool is_slow = step.begin_ns >= 200 * kSecondNs;
    Figures calls = Working(0, is_slow ? 6 : 2);
    calls.Set(kCalls, is_slow ? 50 : 100);
    step.window.rows[{reduce}] = Spreads::Of(0, calls);
    step.window.sites[{site}] = calls;
    step.window.sites[{site}].Set(kTime, 10 * kSecondNs);
    Figures whole = Working(is_slow ? 4 : 8, 10);
    whole.Set(kSelfTime, whole[kTime]);
    step.window.rows[{root}] = Spreads::Of(0, whole);
  }
  EXPECT_EQ(Found(v1::Finding::SLOWDOWN, job).value().text(),
            "The job goes at 50% of its earlier speed, with the extra time mostly in "
            "MPI_Allreduce, at a cost of 45.0 s: that began 200 s into the run.");
  // The loop halts part of the way through a step, for a long stretch of other work.
  for (size_t step = 21; step < job.history.size(); ++step)
    job.history[step].window.sites[{site}].Set(kCalls, 0);
  EXPECT_FALSE(Found(v1::Finding::SLOWDOWN, job));
  job.history.resize(20);
  EXPECT_FALSE(Found(v1::Finding::SLOWDOWN, job));
}

TEST(Slow, ALeakIsToldFromOneLargeAllocation) {
  for (const bool leaks : {true, false}) {
    MadeUpJob job = Lived(2, 2, 30, [leaks](int rank, int step) {
      Figures vitals = Working(9, 10);
      vitals.SetNumber(kPeakRss, 1e9 + (rank == 0 ? 0 : leaks ? 1e8 * step : step > 20 ? 3e9 : 0));
      return vitals;
    });
    for (v1::Rank& rank : job.ranks)
      rank.mutable_resources()->set_memory_limit_bytes(8'000'000'000);
    const std::optional<v1::Finding> finding = Found(v1::Finding::MEMORY, job);
    EXPECT_EQ(finding ? finding->text() : "",
              leaks ? "The memory of rank 1 on n0 grows by 600 MB a minute, and will reach the "
                      "limit of 8.00 GB in about 320 s."
                    : "");
  }
}

TEST(Slow, AJobThatWillNotFinishInTimeIsTold) {
  MadeUpJob job = Lived(1, 1, 10, [](int, int) { return Working(9, 10); });
  v1::Progress& progress = *job.job.mutable_progress();
  progress.set_done(100);
  progress.set_total(500);
  progress.set_per_second(1);
  progress.set_remaining_ns(400 * kSecondNs);
  job.job.mutable_scheduler()->mutable_limit_time()->set_seconds(300);
  EXPECT_THAT(Found(v1::Finding::TIME_LIMIT, job).value().text(),
              HasSubstr("comes in 300 s, when it will be 80% done"));
  job.job.mutable_scheduler()->mutable_limit_time()->set_seconds(401);
  EXPECT_FALSE(Found(v1::Finding::TIME_LIMIT, job));
}

}  // namespace
}  // namespace ranktap::diagnose
