#include "client/mpi/abi.h"

#include <map>
#include <string>

#include "gtest/gtest.h"

namespace ranktap::mpi {
namespace {

using Symbols = std::map<std::string, void*>;

template <int kMajor, int kMinor>
void* Version() {
  return reinterpret_cast<void*>(+[](int* major, int* minor) {
    *major = kMajor;
    *minor = kMinor;
    return 0;
  });
}

Abi Of(std::initializer_list<const char*> marks, Symbols symbols = {}) {
  symbols.emplace("PMPI_Get_version", Version<3, 1>());
  for (const char* mark : marks) symbols.emplace(mark, &symbols);
  return AbiOf([&](const char* name) { return symbols[name]; });
}

TEST(Abi, IsKnownByItsMarks) {
  EXPECT_EQ(Of({"MPIR_Dup_fn"}), Abi::kMpich);
  EXPECT_EQ(Of({"ompi_mpi_comm_world", "PMPI_Comm_f2c"}), Abi::kOpenMpi);
}

TEST(Abi, IsTheStandardOneOnlyWhereItIsNoOther) {
  const Symbols first = {{"PMPI_Abi_get_version", Version<1, 0>()}};
  EXPECT_EQ(Of({}, first), Abi::kStandard);
  EXPECT_EQ(Of({"ompi_mpi_comm_world"}, first), Abi::kStandard);
  EXPECT_EQ(Of({"MPIR_Dup_fn"}, first), Abi::kMpich);
  EXPECT_EQ(Of({"PMPI_Comm_f2c"}, first), Abi::kUnknown);
}

TEST(Abi, DoubtsTheRest) {
  EXPECT_EQ(Of({}), Abi::kUnknown);
  EXPECT_EQ(Of({"MPIR_Dup_fn", "ompi_mpi_comm_world", "PMPI_Comm_f2c"}), Abi::kUnknown);
  EXPECT_EQ(Of({"MPIR_Dup_fn"}, {{"PMPI_Get_version", Version<3, 0>()}}), Abi::kUnknown);
  EXPECT_EQ(Of({"MPIR_Dup_fn"}, {{"PMPI_Get_version", nullptr}}), Abi::kUnknown);
  EXPECT_EQ(Of({}, {{"PMPI_Abi_get_version", Version<-1, -1>()}}), Abi::kUnknown);
  EXPECT_EQ(Of({}, {{"PMPI_Abi_get_version", Version<2, 0>()}}), Abi::kUnknown);
}

}  // namespace
}  // namespace ranktap::mpi
