#include "cli/launch/launcher.h"

#include "absl/strings/str_split.h"
#include "gtest/gtest.h"

namespace ranktap::cli {
namespace {

std::string ProgramOf(Launcher launcher, const char* line) {
  return SoleProgramOf(launcher, absl::StrSplit(line, ' ')).value_or("?");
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

}  // namespace
}  // namespace ranktap::cli
