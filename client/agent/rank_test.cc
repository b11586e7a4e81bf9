#include "client/agent/rank.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "core/os/clock.h"
#include "core/wire/codec.h"
#include "gtest/gtest.h"

namespace ranktap::agent {
namespace {

class RankWithNoSegment : public testing::Test {
 protected:
  RankWithNoSegment() { rank_.Begin(7, routes_); }
  ~RankWithNoSegment() override {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  // It spins until it is killed, or exits on SIGTERM. ThreadSanitizer would put off a handler.
  static pid_t StartProcess() {
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    sigprocmask(SIG_BLOCK, &term, nullptr);
    const pid_t pid = fork();
    if (pid == 0) {
      const timespec no_wait = {};
      while (sigtimedwait(&term, nullptr, &no_wait) != SIGTERM) sched_yield();
      _exit(0);
    }
    sigprocmask(SIG_UNBLOCK, &term, nullptr);
    return pid;
  }

  v1::Snapshot Snapshot() {
    rank_.Read();
    return rank_.TakeSnapshot("n1", SteadyNow()).value();
  }

  v1::Rank EndBy(int signal) {
    kill(pid_, signal);
    while (!rank_.NoticeExit()) sched_yield();
    return Snapshot().rank();
  }

  const pid_t pid_ = StartProcess();
  segment::RecordRoutes routes_{[](const Path&, std::string_view) {}};
  Rank rank_{pid_, nullptr};
};

TEST_F(RankWithNoSegment, HasTheFiguresOfItsProcessAndNoRows) {
  while (rank_.CpuNanoseconds() == 0) sched_yield();
  const v1::Snapshot snapshot = Snapshot();
  EXPECT_EQ(snapshot.rank().state(), v1::Rank::RUNNING);
  EXPECT_GT(snapshot.rank().resources().memory_limit_bytes(), 0);
  EXPECT_FALSE(snapshot.has_rows());
  const Figures totals = Decode(snapshot.rank().totals());
  for (Metric metric : {kTime, kCpuTime, kPeakRss}) EXPECT_GT(totals[metric], 0) << NameOf(metric);

  Window window;
  rank_.AddTo(window, HistoryNames());
  EXPECT_EQ((window.vitals[{0, 7}]), totals);
  EXPECT_FALSE(rank_.Look());
}

TEST_F(RankWithNoSegment, FinishesByExiting) {
  EXPECT_EQ(EndBy(SIGTERM).state(), v1::Rank::FINISHED);
}

TEST_F(RankWithNoSegment, DiesOfASignalAndThenChangesNoMore) {
  EXPECT_EQ(EndBy(SIGUSR1).ending(), "was killed by SIGUSR1");
  rank_.Read();
  EXPECT_FALSE(rank_.TakeSnapshot("n1", SteadyNow()));
}

}  // namespace
}  // namespace ranktap::agent
