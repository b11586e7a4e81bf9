#include "cli/reference.h"

#include "core/os/system.h"
#include "gtest/gtest.h"

namespace ranktap::cli {
namespace {

TEST(Reference, IsWhatTheManualHolds) {
  EXPECT_EQ(ReadFile("docs/commands.md").value(), Markdown());
}

}  // namespace
}  // namespace ranktap::cli
