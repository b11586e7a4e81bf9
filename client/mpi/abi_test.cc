#include "client/mpi/abi.h"

#include "gtest/gtest.h"

namespace ranktap::mpi {
namespace {

TEST(Abi, KnowsTheMpichFamily) {
  for (const char* file : {"libmpich.so.12", "libmpi.so.12", "libmpi.so.12.1.1",
                           "libmpi_cray.so.12", "libmpi_gnu_91.so.12"}) {
    EXPECT_EQ(AbiOf(file, false), Abi::kMpich) << file;
  }
}

TEST(Abi, KnowsOpenMpiByItsSymbolsAndVersion) {
  EXPECT_EQ(AbiOf("libmpi.so.40", true), Abi::kOpenMpi);
  EXPECT_EQ(AbiOf("libmpi.so.12", true), Abi::kUnknown);
}

TEST(Abi, DoubtsTheRest) {
  for (const char* file :
       {"libmpi.so", "libmpi.so.120", "libmpi_abi.so.1", "libsimgrid.so.12", ""}) {
    EXPECT_EQ(AbiOf(file, false), Abi::kUnknown) << file;
  }
}

}  // namespace
}  // namespace ranktap::mpi
