#include "server/store/store.h"

#include <thread>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/store/test_store.h"

namespace ranktap::store {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::string NewPath() { return testing::TempDir() + RandomHex(8); }

v1::Job JobOf(const std::string& id, const std::string& user = "") {
  v1::Job job;
  job.set_id(id);
  job.set_user(user);
  job.set_name(std::string("melt\0'?", 7));
  return job;
}

absl::Status PutJob(Store& store, const v1::Job& job, const absl::Status& outcome = {}) {
  return store.Transact([&](Tables& tables) {
    tables.PutJob(job);
    return outcome;
  });
}

// The ids of the jobs that can be found, which must be the same in every way.
std::vector<std::string> IdsIn(Store store) {
  std::vector<std::string> ids;
  const absl::Status status = store.Read([&](Tables& tables) {
    ids = tables.JobIdsStartingWith("a", 9);
    EXPECT_EQ(tables.ListJobs({}, "", 9).size(), ids.size());
    EXPECT_EQ(tables.NewestJobCalled(JobOf("").name()).has_value(), !ids.empty());
    for (const char* id : {"aa", "ab"})
      EXPECT_EQ(tables.GetJob(id).has_value(), std::ranges::count(ids, id) == 1) << id;
    return absl::OkStatus();
  });
  EXPECT_TRUE(status.ok()) << status;
  return ids;
}

TEST(Store, KeepsWhatWasCommittedAndNothingElse) {
  const std::string place = NewTestPlace(NewPath());
  auto store = Store::Open(place).value();
  EXPECT_TRUE(PutJob(*store, JobOf("aa")).ok());
  EXPECT_FALSE(PutJob(*store, JobOf("ab"), absl::AbortedError("")).ok());
  store.reset();
  EXPECT_THAT(IdsIn(*Store::Open(place).value()), ElementsAre("aa"));
}

TEST(Store, AReaderNeitherWaitsForAWriterNorSeesItsWork) {
  const auto store = Store::Open(NewTestPlace(NewPath())).value();
  const absl::Status status = store->Transact([&](Tables& tables) {
    tables.PutJob(JobOf("aa"));
    std::thread([&] { EXPECT_THAT(IdsIn(*store), IsEmpty()); }).join();
    return absl::OkStatus();
  });
  EXPECT_TRUE(status.ok());
  EXPECT_THAT(IdsIn(*store), ElementsAre("aa"));
}

TEST(Store, DamagedInputDoesNotPassForADamagedStore) {
  const auto store = OpenTestStore();
  for (const char* name : {":memory:: byte 9", "PostgreSQL: byte 9"})
    EXPECT_FALSE(PutJob(*store, JobOf("aa"), absl::DataLossError(name)).ok());
  EXPECT_TRUE(PutJob(*store, JobOf("aa")).ok());
}

TEST(Store, AScopeHidesOtherJobs) {
  const auto store = OpenTestStore();
  ASSERT_TRUE(PutJob(*store, JobOf("aa", "ada")).ok());
  ASSERT_TRUE(PutJob(*store, JobOf("ab", "bob")).ok());
  EXPECT_THAT(IdsIn(*store), ElementsAre("aa", "ab"));
  EXPECT_THAT(IdsIn(store->Within({.owner = "bob"})), ElementsAre("ab"));
  EXPECT_THAT(IdsIn(store->Within({.job = "aa"})), ElementsAre("aa"));
  EXPECT_THAT(IdsIn(store->Within({.owner = "eve"})), IsEmpty());
}

TEST(Store, ANewerOneIsRefusedAndLeftAlone) {
  const std::string path = NewPath();
  const std::string place = NewTestPlace(path);
  ASSERT_TRUE(Store::Open(place).ok());
  const auto open = [&] {
    std::unique_ptr<Database> database = place == path ? OpenSqlite(path) : OpenPostgres(place);
    database->Begin(true);
    return database;
  };
  {
    const auto database = open();
    database->SetVersion(99);
    database->Script("COMMIT");
  }
  const std::string before = ReadFile(path).value_or("");
  EXPECT_THAT(Store::Open(place).status().ToString(),
              HasSubstr((place == path ? path : "PostgreSQL") + " is a store of version 99"));
  EXPECT_EQ(ReadFile(path).value_or(""), before);
  EXPECT_EQ(open()->CheckVersion(), 99);
}

TEST(Store, ADamagedOrForeignFileIsRefusedAndLeftAlone) {
  const std::string path = NewPath();
  ASSERT_TRUE(PutJob(*Store::Open(path).value(), JobOf("aa")).ok());
  const std::string sound = ReadFile(path).value();
  std::string overwritten = sound;
  overwritten.replace(sound.size() / 2, 8192, 8192, 'x');
  for (const std::string& bytes :
       {std::string(5000, 'x'), sound.substr(0, sound.size() / 2), overwritten}) {
    ASSERT_TRUE(ReplaceFile(path, bytes).ok());
    const absl::Status status = Store::Open(path).status();
    EXPECT_TRUE(absl::IsDataLoss(status)) << status;
    EXPECT_THAT(status.ToString(), HasSubstr(path + ": "));
    EXPECT_TRUE(ReadFile(path).value() == bytes);
  }
}

}  // namespace
}  // namespace ranktap::store
