#include "cli/launch/launcher.h"

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"

namespace ranktap::cli {
namespace {

std::string ProgramOf(Launcher launcher, const char* line) {
  return SoleProgramOf(launcher, absl::StrSplit(line, ' ')).value_or("?");
}

std::string Mended(Launcher launcher, const char* line) {
  return absl::StrJoin(
      WithForwarding(launcher, absl::StrSplit(line, ' '), {{"RANKTAP_HOME", "/h"}}, "/lib.so"),
      " ");
}

TEST(SoleProgram, IsFoundBehindKnownFlags) {
  EXPECT_EQ(ProgramOf(Launcher::kOpenMpi, "mpirun -np 4 --mca pml ob1 --oversubscribe ./app -n 3"),
            "./app");
  EXPECT_EQ(ProgramOf(Launcher::kHydra, "mpiexec -hosts a,b -n 2 app"), "app");
  EXPECT_EQ(ProgramOf(Launcher::kSrun, "srun -n4 -N 2 --mpi=pmix -l ./app"), "./app");
}

TEST(SoleProgram, IsInDoubtWhereRanksCouldDiffer) {
  EXPECT_EQ(ProgramOf(Launcher::kOpenMpi, "mpirun -n 1 ./a : -n 1 ./b"), "?");
  EXPECT_EQ(ProgramOf(Launcher::kOpenMpi, "mpirun -wdir /elsewhere ./app"), "?");
  EXPECT_EQ(ProgramOf(Launcher::kOpenMpi, "mpirun -x RANKTAP_REDUCE=node ./app"), "?");
  EXPECT_EQ(ProgramOf(Launcher::kHydra, "mpiexec -genvnone ./app"), "?");
  EXPECT_EQ(ProgramOf(Launcher::kSrun, "srun --multi-prog plan"), "?");
  EXPECT_EQ(ProgramOf(Launcher::kSrun, "srun -n"), "?");
  EXPECT_EQ(ProgramOf(Launcher::kUnknown, "sh ./app"), "?");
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

TEST(Forwarding, JoinsTheUsersOwnPreload) {
  EXPECT_EQ(Mended(Launcher::kHydra, "mpiexec -genv LD_PRELOAD x.so app"),
            "mpiexec -genv LD_PRELOAD x.so:/lib.so app");
  EXPECT_EQ(Mended(Launcher::kSrun, "srun --export ALL,LD_PRELOAD=x.so app"),
            "srun --export ALL,LD_PRELOAD=x.so:/lib.so,RANKTAP_HOME app");
}

TEST(Forwarding, PassesOursWhereNothingElseIsPassed) {
  EXPECT_EQ(Mended(Launcher::kHydra, "mpiexec -genvnone app"),
            "mpiexec -genv RANKTAP_HOME=/h -genv LD_PRELOAD=/lib.so -genvnone app");
  EXPECT_EQ(Mended(Launcher::kSrun, "srun --export=NONE app"),
            "srun --export=LD_PRELOAD=/lib.so,RANKTAP_HOME app");
}

}  // namespace
}  // namespace ranktap::cli
