// A program may scribble on its segment, and the agent must survive whatever it then holds.

#include "client/segment/view.h"

#include <new>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace ranktap::segment {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class ViewTest : public testing::Test {
 protected:
  static constexpr Offset kFirst = 1 << 20;
  static constexpr Offset kSecond = 2 << 20;
  static constexpr Offset kThird = 3 << 20;

  template <class T>
  T& Make(Offset offset) {
    return *new (reinterpret_cast<char*>(memory_.data()) + offset) T{};
  }

  struct alignas(kAlignment) Line {};
  std::vector<Line> memory_{kBytes / kAlignment};
  Header& header_ = Make<Header>(0);
  const View view_{memory_.data(), 2.0};
};

TEST_F(ViewTest, AnOffsetInTheHeaderPastTheEndOrAskewLeadsNowhere) {
  for (Offset offset : {Offset{0}, kAlignment, kFirst + 8, kBytes, kBytes - kAlignment})
    EXPECT_EQ(view_.At<Region>(offset), nullptr) << offset;
  EXPECT_NE(view_.At<Region>(kFirst), nullptr);
}

TEST_F(ViewTest, ACycleOfThreadsGivesEachOnce) {
  header_.newest_thread = kSecond;
  Make<Thread>(kSecond).previous = kFirst;
  Make<Thread>(kFirst).previous = kSecond;
  EXPECT_THAT(view_.Threads(), ElementsAre(kSecond, kFirst));
}

TEST_F(ViewTest, RecordsComeOldestFirstAndACycleEndsThem) {
  Thread& thread = Make<Thread>(kFirst);
  thread.newest_record = kThird;
  Make<Record>(kThird).previous = kSecond;
  Make<Record>(kSecond).previous = kThird;
  EXPECT_THAT(view_.RecordsAfter(thread, 0), ElementsAre(kSecond, kThird));
  EXPECT_THAT(view_.RecordsAfter(thread, kThird), IsEmpty());
}

TEST_F(ViewTest, ANameEndsWithTheSegment) {
  Make<Name>(kBytes - kAlignment).size = UINT32_MAX;
  EXPECT_EQ(view_.NameAt(kBytes - kAlignment).size(), kAlignment - sizeof(Name));
}

TEST_F(ViewTest, ACallThatIsUnderWayCountsUpToNow) {
  Thread& thread = Make<Thread>(kFirst);
  Call& call = Make<Call>(kSecond);
  call.ticks.Add(5);
  EXPECT_EQ(view_.Read(call, thread, false, 110)[kTime], 10);
  thread.since = 100;
  thread.call = header_.address + kSecond;
  EXPECT_EQ(view_.Read(call, thread, false, 110)[kTime], 30);
}

}  // namespace
}  // namespace ranktap::segment
