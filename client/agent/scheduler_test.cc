#include "client/agent/scheduler.h"

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"

namespace ranktap::agent {
namespace {

using System = BatchJob::System;

std::string LimitIn(System system, const std::string& answer) {
  const absl::Time now = absl::FromCivil(absl::CivilSecond(2026, 3, 2, 12), absl::LocalTimeZone());
  const std::optional<TimeLimit> limit = TimeLimit::In(system, answer, now);
  if (!limit) return "none";
  return absl::StrCat(absl::FormatDuration(limit->left), " of ",
                      absl::FormatDuration(limit->whole));
}

TEST(TimeLimit, OfSlurm) {
  EXPECT_EQ(LimitIn(System::kSlurm, "2-00:00:00 59:30\n"), "59m30s of 48h");
  EXPECT_EQ(LimitIn(System::kSlurm, "UNLIMITED UNLIMITED\n"), "none");
}

TEST(TimeLimit, OfFlux) {
  EXPECT_EQ(LimitIn(System::kFlux, "3599\n"), "59m59s of 0");
  EXPECT_EQ(LimitIn(System::kFlux, "4294967295\n"), "none");
}

TEST(TimeLimit, OfPbsGoesByItsBestClue) {
  std::string answer = "Job Id: 7.pbs\n    Job_Name = a = b\n";
  EXPECT_EQ(LimitIn(System::kPbs, answer), "none");
  EXPECT_EQ(LimitIn(System::kPbs, answer += "    Resource_List.walltime = 120:00:00\n"),
            "120h of 120h");
  EXPECT_EQ(LimitIn(System::kPbs, answer += "    resources_used.walltime = 00:58:00\n"),
            "119h2m of 120h");
  EXPECT_EQ(LimitIn(System::kPbs, answer += "    stime = Mon Mar  2 11:00:00 2026\n"),
            "119h of 120h");
  EXPECT_EQ(LimitIn(System::kPbs, answer + "    Walltime.Remaining = 61\n"), "1m1s of 120h");
}

TEST(TimeLimit, OfLsfIsNoEstimate) {
  EXPECT_EQ(LimitIn(System::kLsf, "23:59 L\n"), "23h59m of 0");
  EXPECT_EQ(LimitIn(System::kLsf, "0:12 E\n"), "none");
  EXPECT_EQ(LimitIn(System::kLsf, "-\n"), "none");
}

TEST(TimeLimit, IsNotReadFromSilence) {
  for (System system : {System::kSlurm, System::kFlux, System::kPbs, System::kLsf})
    EXPECT_EQ(LimitIn(system, ""), "none");
}

}  // namespace
}  // namespace ranktap::agent
