#include "server/store/store.h"

#include <fcntl.h>

#include <cstring>
#include <random>
#include <thread>

#include "core/os/descriptor.h"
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
    database->Begin(true, {});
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

TEST(Store, NothingIsCommittedOnceItMayNotWrite) {
  const auto store =
      Store::Open(NewTestPlace(), {.may_write = [] { return absl::UnavailableError(""); }}).value();
  EXPECT_FALSE(PutJob(*store, JobOf("aa")).ok());
  EXPECT_THAT(IdsIn(*store), IsEmpty());
}

// Jobs aa and ab, each with ranks on nodes named after it. Returns the file's bytes.
std::string TwoJobsAt(const std::string& path) {
  auto store = Store::Open(path).value();
  const absl::Status status = store->Transact([](Tables& tables) {
    for (const std::string id : {"aa", "ab"}) {
      tables.PutJob(JobOf(id, "owner of " + id));
      for (int rank = 0; rank < 40; ++rank) {
        v1::Snapshot snapshot;
        snapshot.mutable_rank()->set_rank(rank);
        snapshot.mutable_rank()->set_node(absl::StrCat("node ", rank, " of ", id));
        snapshot.mutable_rank()->set_ending(std::string(200, 'e'));
        tables.PutSnapshot(id, snapshot);
      }
    }
    return absl::OkStatus();
  });
  EXPECT_TRUE(status.ok());
  store.reset();
  return ReadFile(path).value();
}

absl::StatusOr<std::string> AllOf(Store& store, const std::string& id) {
  return store.Read([&](Tables& tables) -> absl::StatusOr<std::string> {
    const std::optional<v1::Job> job = tables.GetJob(id);
    if (!job) return absl::NotFoundError("");
    if (!job->damage().empty()) return absl::DataLossError(job->damage());
    std::string all = job->SerializeAsString();
    for (const v1::Rank& rank : tables.ListRanks(id, 0, 99)) all += rank.SerializeAsString();
    for (const v1::Snapshot& each : tables.ListSnapshots(id, 0, 99))
      all += each.SerializeAsString();
    return all;
  });
}

TEST(Store, ADamagedRecordIsRefusedByItsJobsNameAndAllElseGoesOn) {
  for (const char* text : {"node 7 of aa", "owner of aa"}) {
    const std::string path = NewPath();
    std::string bytes = TwoJobsAt(path);
    // In a record, a text follows its length.
    const std::string field = static_cast<char>(std::strlen(text)) + std::string(text);
    for (size_t at = 0; (at = bytes.find(field, at)) != std::string::npos;) bytes[++at] ^= 1;
    ASSERT_TRUE(ReplaceFile(path, bytes).ok());
    const auto store = Store::Open(path).value();
    EXPECT_THAT(AllOf(*store, "aa").status().ToString(), HasSubstr("job aa is damaged"));
    EXPECT_TRUE(AllOf(*store, "ab").ok());
    EXPECT_THAT(IdsIn(*store), ElementsAre("aa", "ab"));

    // A write that meets it fails once. After that the job says so itself.
    const auto write = [](Tables& tables) {
      if (tables.GetJob("aa")->damage().empty()) tables.ListRanks("aa", 0, 99);
      return absl::OkStatus();
    };
    store->Transact(write).IgnoreError();
    EXPECT_TRUE(store->Transact(write).ok());
    EXPECT_TRUE(store->DeleteJob("aa").ok());
    EXPECT_THAT(IdsIn(*store), ElementsAre("ab"));
  }
}

TEST(Store, WithADamagedPageItIsOnlyReadAndJobsElsewhereStayWhole) {
  const std::string path = NewPath();
  std::string bytes = TwoJobsAt(path);
  const std::string expected = AllOf(*Store::Open(path).value(), "ab").value();
  bytes.replace(bytes.find("node 20 of aa") / 4096 * 4096, 4096, 4096, '\0');
  ASSERT_TRUE(ReplaceFile(path, bytes).ok());
  auto store = Store::Open(path).value();
  EXPECT_THAT(AllOf(*store, "aa").status().ToString(), HasSubstr("job aa is in a damaged part"));
  EXPECT_EQ(AllOf(*store, "ab").value(), expected);
  EXPECT_THAT(PutJob(*store, JobOf("ac")).ToString(), HasSubstr("only read"));
  store.reset();
  EXPECT_TRUE(ReadFile(path).value() == bytes);
}

TEST(Store, NoFlippedBitChangesAJobSilently) {
  const std::string path = NewPath();
  const std::string sound = TwoJobsAt(path);
  const std::string expected = AllOf(*Store::Open(path).value(), "aa").value();
  std::mt19937 chance(1);
  int refused_alone = 0;
  for (int tries = 0; tries < 600;) {
    std::string bytes = sound;
    const size_t at = chance() % bytes.size();
    if (at < 8192 || bytes[at] == 0) continue;  // Mostly the schema's text, and free space.
    bytes[at] = static_cast<char>(bytes[at] ^ 1 << chance() % 8);
    const std::string copy = absl::StrCat(path, "-", ++tries);
    ASSERT_TRUE(WriteAll(*Descriptor(creat(copy.c_str(), 0600)), bytes, copy).ok());
    if (const auto store = Store::Open(copy); store.ok()) {
      const absl::StatusOr<std::string> read = AllOf(**store, "aa");
      EXPECT_TRUE(!read.ok() || *read == expected) << "byte " << at;
      refused_alone += !read.ok() && AllOf(**store, "ab").ok() ? 1 : 0;
    }
    fs::remove(copy);
  }
  EXPECT_GT(refused_alone, 100);
}

TEST(Store, AnAbandonedCallStopsReading) {
  const auto store = OpenTestStore();
  Store call = store->Within({}, [] { return true; });
  absl::Status status;
  while (status.ok()) status = call.Read([](Tables& /*tables*/) { return absl::OkStatus(); });
  EXPECT_TRUE(absl::IsCancelled(status)) << status;
}

TEST(Store, CollectorsWriteDifferentJobsSideBySide) {
  const std::string place = NewTestPlace(NewPath());
  const auto one = Store::Open(place).value();
  // SQLite has one collector, and then this only shows that each job is written.
  const auto other = one->is_shared() ? Store::Open(place).value() : nullptr;
  const auto put = [](Store& store, const char* id, auto meanwhile) {
    EXPECT_TRUE(store
                    .TransactOn({id},
                                [&](Tables& tables) {
                                  tables.PutJob(JobOf(id));
                                  meanwhile();
                                  return absl::OkStatus();
                                })
                    .ok());
  };
  put(*one, "aa", [&] { other ? put(*other, "ab", [] {}) : void(); });
  if (!other) put(*one, "ab", [] {});
  EXPECT_THAT(IdsIn(*one), ElementsAre("aa", "ab"));

  // Those of one job take turns, or some of these counts would be lost.
  const auto count = [](Store* store) {
    for (int i = 0; i < 100; ++i) {
      store
          ->TransactOn({"aa"},
                       [](Tables& tables) {
                         v1::Job job = tables.GetJob("aa").value();
                         job.set_periods(job.periods() + 1);
                         tables.PutJob(job);
                         return absl::OkStatus();
                       })
          .IgnoreError();
    }
  };
  std::thread beside(count, other ? other.get() : one.get());
  count(one.get());
  beside.join();
  EXPECT_EQ(one->Read([](Tables& tables) {
                 return absl::StatusOr<int64_t>(tables.GetJob("aa")->periods());
               })
                .value(),
            200);
}

TEST(Store, ADamagedOrForeignFileIsRefusedAndLeftAlone) {
  const std::string path = NewPath();
  ASSERT_TRUE(PutJob(*Store::Open(path).value(), JobOf("aa")).ok());
  const std::string sound = ReadFile(path).value();
  std::string overwritten = sound;
  overwritten.replace(8192, 8192, 8192, 'x');  // The list of jobs.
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
