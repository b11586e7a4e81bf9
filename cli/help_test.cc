#include "cli/help.h"

#include "core/system.h"
#include "gtest/gtest.h"

namespace ranktap::cli {
namespace {

TEST(Reference, IsWhatTheManualHolds) {
  EXPECT_EQ(ReadFile("docs/commands.md").value(), Reference());
}

}  // namespace
}  // namespace ranktap::cli
