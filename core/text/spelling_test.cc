#include "core/text/spelling.h"

#include "gtest/gtest.h"

namespace ranktap {
namespace {

std::string MeantBy(absl::string_view typed) {
  return Meant(typed, {"report", "export", "stall-after", "status", "stacks", "top"}).value_or("");
}

TEST(Meant, ForgivesSlipsCaseAndAMissingEnd) {
  for (const char* typed : {"reprot", "repot", "REPORT", "reports", "rep"})
    EXPECT_EQ(MeantBy(typed), "report") << typed;
  for (const char* typed : {"stall_after", "stallafter", "stall"})
    EXPECT_EQ(MeantBy(typed), "stall-after") << typed;
}

TEST(Meant, DoesNotGuess) {
  for (const char* typed : {"", "sta", "root", "frobnicate"})
    EXPECT_EQ(MeantBy(typed), "") << typed;
  EXPECT_EQ(MeantBy(std::string(1 << 20, 'x')), "");
}

}  // namespace
}  // namespace ranktap
