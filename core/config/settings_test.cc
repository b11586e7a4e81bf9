#include "core/config/settings.h"

#include <cstdlib>

#include "gtest/gtest.h"

namespace ranktap {
namespace {

TEST(Settings, ABadVariableKeepsItsDefaultAndIsNamed) {
  setenv("RANKTAP_PERIOD", "1ms", 1);
  setenv("RANKTAP_QUIET", " Yes", 1);
  std::vector<absl::Status> problems;
  const Settings settings = SettingsFromEnvironment(&problems);
  EXPECT_EQ(settings.period, absl::Seconds(1));
  EXPECT_TRUE(settings.quiet);
  ASSERT_EQ(problems.size(), 1);
  EXPECT_EQ(problems[0].message(), "RANKTAP_PERIOD: \"1ms\" is not between 10ms and 1h");
}

TEST(Settings, AMistypedVariableIsToldFromSomebodyElses) {
  unsetenv("RANKTAP_PERIOD");
  for (const char* name : {"RANKTAP_PERIDO", "RANKTAP_ROOT", "RANKTAP_NODE", "RANKTAP_VERSION"})
    setenv(name, "1", 1);
  std::vector<absl::Status> problems;
  SettingsFromEnvironment(&problems);
  ASSERT_EQ(problems.size(), 1);
  EXPECT_EQ(problems[0].message(), "RANKTAP_PERIDO: did you mean RANKTAP_PERIOD?");
  unsetenv("RANKTAP_PERIDO");
}

TEST(Settings, KeepTakesASizeAndAnAgeAndGuessesNothing) {
  const auto parse = [](const char* text) {
    setenv("RANKTAP_KEEP", text, 1);
    const std::optional<Keep> keep = SettingsFromEnvironment().keep;
    unsetenv("RANKTAP_KEEP");
    return keep ? std::pair(keep->bytes, keep->age) : std::pair(uint64_t{0}, absl::ZeroDuration());
  };
  for (const char* text : {"1.5G,14d", " 2 weeks, 1500 MB", "1.5gb,336h"})
    EXPECT_EQ(parse(text), std::pair(uint64_t{1'500'000'000}, absl::Hours(336))) << text;
  EXPECT_EQ(parse("2GiB").first, uint64_t{2} << 30);
  EXPECT_EQ(parse("All"), std::pair(UINT64_MAX, absl::InfiniteDuration()));
  for (const char* text : {"30", "500m", "0", "0d", "-1G", "1,5G", "G", "5G,"})
    EXPECT_EQ(parse(text).first, 0) << text;
}

TEST(Settings, TheHomeFollowsTheXdgRules) {
  setenv("HOME", "/users/a", 1);
  setenv("XDG_STATE_HOME", "relative", 1);
  EXPECT_EQ(SettingsFromEnvironment().home, "/users/a/.local/state/ranktap");
  setenv("XDG_STATE_HOME", "/state", 1);
  EXPECT_EQ(SettingsFromEnvironment().home, "/state/ranktap");
  setenv("RANKTAP_HOME", "~/elsewhere", 1);
  EXPECT_EQ(SettingsFromEnvironment().home, "/users/a/elsewhere");
}

}  // namespace
}  // namespace ranktap
