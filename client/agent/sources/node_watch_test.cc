#include "client/agent/sources/node_watch.h"

#include <fstream>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"

namespace ranktap::agent {
namespace {

// A stand-in for /proc and /sys, around this very process.
class StandInNode : public testing::Test {
 protected:
  void Put(const std::string& path, const std::string& text) {
    fs::create_directories((root_ / path).parent_path());
    std::ofstream(root_ / path) << text;
  }
  void PutCgroups(const std::string& lines) {
    Put(absl::StrCat("proc/", getpid(), "/cgroup"), lines);
  }

  // Over ten seconds. `put(n)` writes the files as they are after n such stretches.
  Figures Watch(auto put) {
    put(1);
    NodeWatch watch(root_);
    const size_t place = watch.Add(getpid());
    watch.Read(absl::UnixEpoch());
    put(2);
    watch.Read(absl::UnixEpoch() + absl::Seconds(10));
    return watch.TotalsOf(place);
  }

  const int cores_ = Process(getpid()).Cores().back() + 1;
  const fs::path root_ =
      testing::TempDir() + testing::UnitTest::GetInstance()->current_test_info()->name();
};

TEST_F(StandInNode, WithNoneOfTheFilesNothingIsSaid) {
  EXPECT_EQ(Watch([](int) {}), Figures());
}

TEST_F(StandInNode, ACgroupOfVersion2TellsItsThrottlingAndItsOwnPressure) {
  PutCgroups("0::/slurm/job_7/step_0\n");
  Put("sys/fs/cgroup/slurm/job_7/step_0/cpu.max", "max 100000\n");
  Put("sys/fs/cgroup/slurm/job_7/cpu.max", "50000 100000\n");
  const Figures totals = Watch([&](int n) {
    Put("sys/fs/cgroup/slurm/job_7/cpu.stat",
        absl::StrCat("nr_throttled 9\nthrottled_usec ", 4000 * n));
    Put("sys/fs/cgroup/slurm/job_7/step_0/memory.pressure",
        absl::StrCat("some avg10=0.00 total=", 300 * n, "\nfull avg10=0.00 total=7\n"));
    Put("proc/pressure/memory", absl::StrCat("some total=", 9999 * n));
  });
  EXPECT_EQ(totals, Figures({{kThrottledTime, 4'000'000}, {kMemoryStallTime, 300'000}}));
}

TEST_F(StandInNode, OneOfVersion1TellsItsThrottlingAndTheNodeItsPressure) {
  PutCgroups("5:cpuset:/other\n4:cpu,cpuacct:/job\n3:memory:/job\n0::/\n");
  Put("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "50000\n");
  const Figures totals = Watch([&](int n) {
    Put("sys/fs/cgroup/cpu/job/cpu.stat", absl::StrCat("throttled_time ", 4000 * n));
    Put("proc/pressure/memory", absl::StrCat("some total=", 300 * n));
    Put("proc/vmstat", absl::StrCat("pswpin ", 2 * n, "\npswpout 5\n"));
  });
  EXPECT_EQ(
      totals,
      Figures({{kThrottledTime, 4000}, {kMemoryStallTime, 300'000}, {kSwappedInBytes, 8192}}));
}

TEST_F(StandInNode, OthersLoadAndTheClockAreOfTheRanksCores) {
  const Figures totals = Watch([&](int n) {
    std::string stat = "cpu  1 2 3 4\n";
    for (int core = 0; core < cores_; ++core) {
      absl::StrAppend(&stat, "cpu", core, " ", 400 * n, " 0 ", 100 * n, " 77\n");
      Put(absl::StrCat("sys/devices/system/cpu/cpu", core, "/cpufreq/scaling_cur_freq"),
          "1200000\n");
    }
    Put("proc/stat", stat);
  });
  EXPECT_NEAR(totals.Number(kOthersCpuTime), 5e9, 0.5e9);
  EXPECT_EQ(totals[kMegacycles], 12'000);
}

}  // namespace
}  // namespace ranktap::agent
