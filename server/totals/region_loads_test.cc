#include "server/totals/region_loads.h"

#include "core/wire/codec.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace ranktap::totals {
namespace {

using ::testing::ElementsAre;

class RegionLoadsTest : public testing::Test {
 protected:
  uint64_t Declare(uint64_t parent, const std::string& name, v1::Kind kind = v1::KIND_REGION) {
    const v1::Path path = MakePath(parent, kind, name);
    return (paths_[path.id()] = path).id();
  }
  static Figures Working(uint64_t useful, uint64_t time) {
    return {{kTime, time}, {kMpiTime, time - useful}};
  }
  void Add(const Profile& profile) {
    v1::Snapshot snapshot;
    *snapshot.mutable_rows() = Encode(profile);
    loads_.Add(snapshot, Working(90, 100), paths_);
  }

  store::Paths paths_;
  const uint64_t root_ = Declare(0, "");
  const uint64_t step_ = Declare(root_, "step");
  RegionLoads loads_;
};

TEST_F(RegionLoadsTest, ARegionIncludesWhatIsInsideIt) {
  const uint64_t halo = Declare(step_, "halo");
  for (uint64_t in_mpi : {30, 10}) {
    Profile profile;
    profile[{halo}] = Working(0, in_mpi);
    profile[{step_}] = Working(50, 50);
    Add(profile);
  }
  const v1::Block::Loads loads = loads_.Encode();
  EXPECT_THAT(loads.regions(), ElementsAre(root_, step_, halo));
  EXPECT_THAT(loads.useful_ns(), ElementsAre(180, 60, 0));
  EXPECT_THAT(loads.most_useful_ns(), ElementsAre(90, 40, 0));
}

TEST_F(RegionLoadsTest, ARegionInThreadsIsByTheClock) {
  Profile profile;
  profile[{step_}] = Working(240, 320);
  Add(profile);
  EXPECT_THAT(loads_.Encode().useful_ns(), ElementsAre(90, 75));
  profile[{step_}].Set(kBusiestThreadTime, 80);
  Add(profile);
  EXPECT_THAT(loads_.Encode().useful_ns(), ElementsAre(180, 75 + 60));
  EXPECT_THAT(loads_.Encode().longest_ns(), ElementsAre(100, 100));
}

TEST_F(RegionLoadsTest, OtherProfilersAreLeftOutAndEpochsAreNot) {
  const uint64_t own_root = Declare(Declare(0, "spin-up", v1::KIND_EPOCH), "");
  Profile profile;
  profile[{Declare(Declare(0, "library", v1::KIND_PROFILER), "solve")}] = Working(5, 5);
  profile[{own_root}] = Working(6, 7);
  Add(profile);
  EXPECT_THAT(loads_.Encode().regions(), ElementsAre(own_root));
}

}  // namespace
}  // namespace ranktap::totals
