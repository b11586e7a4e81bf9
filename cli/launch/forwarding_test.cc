#include "cli/launch/forwarding.h"

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"

namespace ranktap::cli {
namespace {

std::string Mended(Launcher launcher, const char* line) {
  return absl::StrJoin(
      WithForwarding(launcher, absl::StrSplit(line, ' '), {{"RANKTAP_HOME", "/h"}}, "/lib.so"),
      " ");
}

TEST(Forwarding, LeavesAnOrdinaryCommandAlone) {
  EXPECT_EQ(Mended(Launcher::kHydra, "mpiexec -genv A 1 env LD_PRELOAD=x app"),
            "mpiexec -genv A 1 env LD_PRELOAD=x app");
  EXPECT_EQ(Mended(Launcher::kSrun, "srun -n 2 app"), "srun -n 2 app");
}

TEST(Forwarding, NeverTouchesTheProgramsArguments) {
  for (const char* line :
       {"srun -n4 ./app --export out.csv", "srun --new-flag ./app --export=a", "srun --export"}) {
    EXPECT_EQ(Mended(Launcher::kSrun, line), line);
  }
  EXPECT_EQ(Mended(Launcher::kHydra, "mpiexec a -envnone -env LD_PRELOAD=x : -env LD_PRELOAD=y b"),
            "mpiexec a -envnone -env LD_PRELOAD=x : -env LD_PRELOAD=y:/lib.so b");
}

TEST(Forwarding, StopsAtTheProgramOfAnyLauncher) {
  const char* line = "flux run -n1 grep -e LD_PRELOAD=x log";
  EXPECT_EQ(Mended(Launcher::kOther, line), line);
}

TEST(Forwarding, LooksBeyondTheValuesOfOtherFlags) {
  EXPECT_EQ(Mended(Launcher::kSrun, "srun -o log --qos long --export=NONE app"),
            "srun -o log --qos long --export=LD_PRELOAD=/lib.so,RANKTAP_HOME app");
  EXPECT_EQ(Mended(Launcher::kHydra, "mpiexec -wdir here -genv LD_PRELOAD x app"),
            "mpiexec -wdir here -genv LD_PRELOAD x:/lib.so app");
}

TEST(Forwarding, JoinsTheUsersOwnPreload) {
  EXPECT_EQ(Mended(Launcher::kHydra, "mpiexec -genv LD_PRELOAD x.so app"),
            "mpiexec -genv LD_PRELOAD x.so:/lib.so app");
  EXPECT_EQ(Mended(Launcher::kHydra, "mpiexec --genv LD_PRELOAD=libmpi.so app"),
            "mpiexec --genv LD_PRELOAD=/lib.so:libmpi.so app");
  EXPECT_EQ(Mended(Launcher::kSrun, "srun --export ALL,LD_PRELOAD=x.so app"),
            "srun --export ALL,LD_PRELOAD=x.so:/lib.so app");
  EXPECT_EQ(Mended(Launcher::kOther, "flux run --env=LD_PRELOAD=x.so app"),
            "flux run --env=LD_PRELOAD=x.so:/lib.so app");
  EXPECT_EQ(Mended(Launcher::kOther, "aprun -e LD_PRELOAD=x.so env LD_PRELOAD=y.so app"),
            "aprun -e LD_PRELOAD=x.so:/lib.so env LD_PRELOAD=y.so app");
}

TEST(Forwarding, PassesOursWhereNothingElseIsPassed) {
  EXPECT_EQ(Mended(Launcher::kHydra, "mpiexec -genvnone app"),
            "mpiexec -genv RANKTAP_HOME=/h -genv LD_PRELOAD=/lib.so -genvnone app");
  EXPECT_EQ(Mended(Launcher::kSrun, "srun --export=NONE app"),
            "srun --export=LD_PRELOAD=/lib.so,RANKTAP_HOME app");
}

TEST(ExportList, PassesNothingMoreOfTheUsers) {
  const Variables ours = {{"PYTHONPATH", "/a,b"}};
  EXPECT_EQ(ExportListWith("none,SECRET", ours, "/l"), "LD_PRELOAD=/l,\"PYTHONPATH=/a,b\"");
  EXPECT_EQ(ExportListWith("\"X=1,NONE\",PYTHONPATH", ours, "/l"),
            "\"X=1,NONE\",PYTHONPATH,LD_PRELOAD=/l");
}

TEST(ExportList, IsMendedOnlyOnce) {
  const std::string once = ExportListWith("A=1", {{"RANKTAP_HOME", "/h"}}, "/l");
  EXPECT_EQ(ExportListWith(once, {{"RANKTAP_HOME", "/h"}}, "/l"), once);
}

TEST(Preload, HasTheLibraryLastUnlessMpiIsInIt) {
  EXPECT_EQ(PreloadWith(" ", "/l"), "/l");
  EXPECT_EQ(PreloadWith("a.so /l.old", "/l"), "a.so /l.old:/l");
  EXPECT_EQ(PreloadWith("a.so /l", "/l"), "a.so /l");
  EXPECT_EQ(PreloadWith("a.so /opt/libmpi.so.40", "/l"), "/l:a.so /opt/libmpi.so.40");
  EXPECT_EQ(PreloadWith("/l:libmpi.so", "/l"), "/l:libmpi.so");
}

TEST(Preload, ShowsWhetherMpiComesFirst) {
  EXPECT_TRUE(PreloadsMpiFirst("/opt/libmpich.so.12:/a/libranktap.so"));
  EXPECT_FALSE(PreloadsMpiFirst("libmpiP.so:/a/libranktap.so:libmpi.so"));
}

}  // namespace
}  // namespace ranktap::cli
