#include "server/store/store.h"

#include "core/system.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace ranktap::store {
namespace {

using ::testing::HasSubstr;

std::string NewPath() { return testing::TempDir() + RandomHex(8); }

absl::Status PutJob(Store& store, const std::string& id, const absl::Status& outcome) {
  return store.Transact([&](Tables& tables) {
    v1::Job job;
    job.set_id(id);
    tables.PutJob(job);
    return outcome;
  });
}

TEST(Store, KeepsWhatWasCommittedAndNothingElse) {
  const std::string path = NewPath();
  auto store = Store::Open(path).value();
  EXPECT_TRUE(PutJob(*store, "aa", absl::OkStatus()).ok());
  EXPECT_FALSE(PutJob(*store, "ab", absl::AbortedError("")).ok());
  store.reset();

  store = Store::Open(path).value();
  const auto ids = store->Read([](Tables& tables) {
    return absl::StatusOr<std::vector<std::string>>(tables.JobIdsStartingWith("a", 9));
  });
  EXPECT_THAT(ids.value(), testing::ElementsAre("aa"));
}

TEST(Store, ANewerOneIsRefusedAndLeftAlone) {
  const std::string path = NewPath();
  ASSERT_TRUE(Store::Open(path).ok());
  OpenSqlite(path)->Script("PRAGMA user_version = 99");
  const std::string before = ReadFile(path).value();
  EXPECT_THAT(Store::Open(path).status().ToString(), HasSubstr(path + " is a store of version 99"));
  EXPECT_EQ(ReadFile(path).value(), before);
}

TEST(Store, AnotherKindOfFileIsRefusedAndLeftAlone) {
  const std::string path = NewPath();
  const std::string text(5000, 'x');
  ASSERT_TRUE(ReplaceFile(path, text).ok());
  EXPECT_THAT(Store::Open(path).status().ToString(), HasSubstr(path + ": file is not a database"));
  EXPECT_EQ(ReadFile(path).value(), text);
}

}  // namespace
}  // namespace ranktap::store
