#include "client/agent/gpu/amd.h"

#include <fstream>

#include "gtest/gtest.h"

namespace ranktap::gpu {
namespace {

namespace fs = std::filesystem;

// A stand-in for /sys.
class AmdNode : public testing::Test {
 protected:
  void Put(const std::string& path, const std::string& text) {
    fs::create_directories((root_ / "sys/class" / path).parent_path());
    std::ofstream(root_ / "sys/class" / path) << text << "\n";
  }
  static std::vector<Reading> Read(AmdGpus& gpus) {
    std::vector<Reading> readings;
    gpus.Read(readings);
    return readings;
  }

  const fs::path root_ =
      testing::TempDir() + testing::UnitTest::GetInstance()->current_test_info()->name();
};

TEST_F(AmdNode, OtherCardsAndConnectorsAreNoGpus) {
  Put("drm/card0/device/vendor", "0x1a03");
  Put("drm/card0-VGA-1/device/gpu_busy_percent", "5");
  AmdGpus gpus(root_);
  EXPECT_TRUE(Read(gpus).empty());
}

TEST_F(AmdNode, FiguresHaveTheirUnitsAndWhatIsNotOfferedIsMissing) {
  Put("drm/card2/device/gpu_busy_percent", "37");
  Put("drm/card2/device/product_name", "AMD Instinct MI250X");
  Put("drm/card2/device/mem_info_vram_used", "3000000000");
  Put("drm/card2/device/mem_info_vram_total", "68702699520");
  Put("drm/card2/device/hwmon/hwmon4/power1_input", "412000000");
  Put("drm/card2/device/hwmon/hwmon4/freq1_input", "1700000000");
  Put("drm/card10/device/gpu_busy_percent", "");
  AmdGpus gpus(root_);
  const std::vector<Reading> readings = Read(gpus);
  ASSERT_EQ(readings.size(), 2);
  EXPECT_STREQ(readings[0].model.data(), "AMD Instinct MI250X");
  EXPECT_DOUBLE_EQ(readings[0].busy_share, 0.37);
  EXPECT_EQ(readings[0].used_bytes, 3e9);
  EXPECT_EQ(readings[0].all_bytes, 68702699520);
  EXPECT_EQ(readings[0].watts, 412);
  EXPECT_EQ(readings[0].megahertz, 1700);
  const Reading& bare = readings[1];
  for (double figure : {bare.busy_share, bare.used_bytes, bare.watts, bare.megahertz})
    EXPECT_TRUE(std::isnan(figure));
  EXPECT_EQ(std::tuple(bare.number, bare.errors, bare.causes, bare.user_count),
            std::tuple(1, -1, -1, -1));
}

TEST_F(AmdNode, AUserIsAProcessWithMemoryOnTheDevice) {
  Put("drm/card1/device/gpu_busy_percent", "1");
  Put("drm/card1/device/drm/renderD129/dev", "226:129");
  Put("kfd/kfd/topology/nodes/3/properties", "simd_count 440\ndrm_render_minor 129");
  Put("kfd/kfd/topology/nodes/3/gpu_id", "51966");
  Put("kfd/kfd/proc/700/vram_51966", "900000000");
  Put("kfd/kfd/proc/701/vram_51966", "0");
  Put("kfd/kfd/proc/702/vram_4", "900000000");
  AmdGpus gpus(root_);
  const Reading reading = Read(gpus).at(0);
  EXPECT_EQ(std::pair(reading.user_count, reading.users[0]), std::pair(1, 700));
}

TEST_F(AmdNode, OnlyNewErrorsThatWereNotCorrectedCount) {
  Put("drm/card1/device/gpu_busy_percent", "1");
  Put("drm/card1/device/ras/umc_err_count", "ue: 4\nce: 10");
  AmdGpus gpus(root_);
  EXPECT_EQ(Read(gpus).at(0).errors, 0);
  Put("drm/card1/device/ras/umc_err_count", "ue: 6\nce: 99");
  for (int round = 0; round < 10; ++round) Read(gpus);
  EXPECT_EQ(Read(gpus).at(0).errors, 2);
}

}  // namespace
}  // namespace ranktap::gpu
