#include "core/delivery/journal.h"

#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace ranktap {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class JournalTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(CreateJournal(path_).ok());
    for (uint64_t sequence : {1, 2, 3}) {
      v1::Delivery delivery;
      delivery.set_sequence(sequence);
      ASSERT_TRUE(AppendToJournal(path_, delivery).ok());
    }
    bytes_ = ReadFile(path_).value();
  }

  void Rewrite(absl::string_view bytes) { ASSERT_TRUE(ReplaceFile(path_, bytes).ok()); }

  std::vector<uint64_t> ReadOn() {
    std::vector<uint64_t> sequences;
    for (auto next = reader_.Next(); (status_ = next.status()).ok() && *next;
         next = reader_.Next()) {
      sequences.push_back((*next)->sequence());
    }
    return sequences;
  }

  const fs::path path_ = testing::TempDir() + RandomHex(8);
  JournalReader reader_{path_};
  std::string bytes_;  // A header of 16, then three records of 10.
  absl::Status status_;
};

TEST_F(JournalTest, CutAnywhereItYieldsEachWholeRecordOnceAsItGrows) {
  std::vector<uint64_t> all;
  for (size_t size = 0; size <= bytes_.size(); ++size) {
    Rewrite(bytes_.substr(0, size));
    for (uint64_t sequence : ReadOn()) all.push_back(sequence);
    EXPECT_TRUE(status_.ok());
    EXPECT_EQ(all.size(), size < 16 ? 0 : (size - 16) / 10);
  }
  EXPECT_THAT(all, ElementsAre(1, 2, 3));
}

TEST_F(JournalTest, AFlippedBitIsFoundAndPlaced) {
  bytes_[35] ^= 4;
  Rewrite(bytes_);
  EXPECT_THAT(ReadOn(), ElementsAre(1));
  EXPECT_EQ(status_.message(), path_.string() + ", byte 26: a damaged record");
}

TEST_F(JournalTest, ZerosLeftByACrashAreNoRecords) {
  Rewrite(bytes_ + std::string(4096, '\0'));
  EXPECT_THAT(ReadOn(), ElementsAre(1, 2, 3));
  EXPECT_THAT(status_.ToString(), HasSubstr("impossible size"));
}

TEST_F(JournalTest, ANewerVersionIsRefused) {
  bytes_[12] = 2;
  Rewrite(bytes_);
  EXPECT_THAT(ReadOn(), ElementsAre());
  EXPECT_THAT(status_.ToString(), HasSubstr("version 2"));
}

TEST_F(JournalTest, AReadThatFailsIsNotTakenForTheEnd) {
  JournalReader of_a_folder(testing::TempDir());
  EXPECT_TRUE(absl::IsUnavailable(of_a_folder.Next().status()));
}

TEST_F(JournalTest, AWriterLearnsThatItsFileWasTaken) {
  fs::remove(path_);
  EXPECT_TRUE(absl::IsNotFound(AppendToJournal(path_, {}).status()));
}

}  // namespace
}  // namespace ranktap
