#include "server/query/filter.h"

#include "gmock/gmock.h"

namespace ranktap::query {
namespace {

TEST(Filter, TakesWhatMeetsEveryCondition) {
  v1::Job job;
  job.set_name("big melt");
  job.set_ranks(64);
  job.set_state(v1::Job::RUNNING);
  job.set_duration_ns(90'000'000'000);
  job.mutable_start_time()->set_seconds(1'800'000'000);
  (*job.mutable_labels())["case"] = "a=b";
  (*job.mutable_labels())["np"] = "16";
  for (const char* text : {"", " MELT ", "name = \"big melt\"", "name:melt and ranks>=64",
                           "state=running ranks != 8", "labels.case = a=b", "labels.case:*",
                           "NOT labels.other:*", "duration > 1m", "start_time>2027-01-01",
                           "start_time = 2027-01-15", "labels.np > 8 && name <> a", "name=big*"})
    EXPECT_TRUE(Filter::Parse(text).value().Takes(job)) << text;
  for (const char* text :
       {"ice", "name = melt", "melt AND ranks > 64", "ranks < 64", "NOT state = RUNNING",
        "duration <= 01:00", "start_time < 2027-01-01T00:00:00Z", "'and'", "labels.none < 8",
        "start_time > 2027-01-15"})
    EXPECT_FALSE(Filter::Parse(text).value().Takes(job)) << text;
}

TEST(Filter, FindsWhatAListShowsAsPeopleTypeIt) {
  v1::Job job;
  job.set_name("Bo’s melt");
  job.set_ranks(64);
  job.set_state(v1::Job::RUNNING);
  job.set_verdict("Stuck: rank 1 computes.");
  job.mutable_scheduler()->set_id("4812");
  job.mutable_scheduler()->set_array_id("4800");
  job.mutable_scheduler()->set_array_task("7");
  (*job.mutable_labels())["mesh"] = "very fine";
  (*job.mutable_labels())["grid"] = "4,4";
  for (const char* text : {"stuck", "Running", "state=stuck", "4812", "4800", "4800_7", "mesh",
                           "grid=4,4", "mesh=“very fine”", "mesh = ‘very fine’", "„Bo’s melt“",
                           "melt, ranks=64, stuck,", "grid=4,4,ranks>8", "verdict:computes"})
    EXPECT_TRUE(Filter::Parse(text).value().Takes(job)) << text;
  for (const char* text :
       {"finished", "state!=stuck", "812", "4800_8", "mesh=fine", "grid=4", "melt,ice"})
    EXPECT_FALSE(Filter::Parse(text).value().Takes(job)) << text;
}

TEST(Filter, AWordFindsTheHeadOfAVerdict) {
  v1::Job job;
  job.set_verdict("Slowed by files: rank 1 writes melt.dump.");
  for (const char* text : {"slowed", "FILES", "'slowed by files'"})
    EXPECT_TRUE(Filter::Parse(text).value().Takes(job)) << text;
  for (const char* text : {"melt", "low"})
    EXPECT_FALSE(Filter::Parse(text).value().Takes(job)) << text;
}

TEST(Filter, SaysWhatIsWrong) {
  for (const auto& [text, why] : {std::pair("size > 3", "\"size\" is not one of"),
                                  {"ranks = many", "not a number"},
                                  {"state = done", "not running,"},
                                  {"name = \"a", "not closed"},
                                  {"name =", "missing at the end"},
                                  {"= 3", "missing before"},
                                  {"a OR b", "no OR"},
                                  {"a || b", "no OR"},
                                  {"NOT", "after NOT"}})
    EXPECT_THAT(Filter::Parse(text).status().ToString(), testing::HasSubstr(why));
}

}  // namespace
}  // namespace ranktap::query
