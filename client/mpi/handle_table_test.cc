#include "client/mpi/handle_table.h"

#include <thread>

#include "gtest/gtest.h"

namespace ranktap::mpi {
namespace {

TEST(HandleTable, KeepsManyHandlesApartWhileThreadsAddThem) {
  static HandleTable<uint64_t> table;
  constexpr uint64_t kEach = 50'000;
  const auto add = [](uint64_t first) {
    for (uint64_t handle = first; handle < first + kEach; ++handle) {
      *table.FindOrAdd(handle * 64) = handle;
    }
  };
  std::thread other(add, 1);
  add(1 + kEach);
  other.join();
  for (uint64_t handle = 1; handle <= 2 * kEach; ++handle) {
    ASSERT_EQ(*table.Find(handle * 64), handle);
    ASSERT_EQ(table.Find(handle * 64 + 1), nullptr);
  }
}

}  // namespace
}  // namespace ranktap::mpi
