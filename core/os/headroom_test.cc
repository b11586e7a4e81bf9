#include "core/os/headroom.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace ranktap {
namespace {

using ::testing::HasSubstr;

TEST(Headroom, TheTightestCgroupAboveUsDecides) {
  for (const auto& [line, mount] : {std::pair("0::/user/session\n", "sys/fs/cgroup"),
                                    {"3:cpu:/\n2:pids:/user/session\n", "sys/fs/cgroup/pids"}}) {
    const fs::path root = testing::TempDir() + RandomHex(8);
    const auto write = [](const fs::path& path, const char* text) {
      ASSERT_TRUE(MakePrivateFolder(path.parent_path()).ok() && ReplaceFile(path, text).ok());
    };
    write(root / "proc/self/cgroup", line);
    write(root / mount / "user/pids.max", "100\n");
    write(root / mount / "user/pids.current", "70\n");
    write(root / mount / "user/session/pids.max", "max\n");
    EXPECT_TRUE(CheckHeadroom({.threads = 30}, root).ok());
    EXPECT_THAT(CheckHeadroom({.threads = 31}, root).ToString(),
                HasSubstr("user/pids.max is 100, which leaves room for 30 more"));
  }
}

}  // namespace
}  // namespace ranktap
