// One reading of one GPU. The helper, ranktap-gpu, writes these to a pipe, and the agent reads
// them. The two are installed together, so they go as they lie in memory.

#pragma once

#include <array>
#include <cmath>
#include <cstdint>

namespace ranktap::gpu {

inline constexpr int kPipe = 3;  // The helper's end.
inline constexpr int64_t kBetweenReadingsNs = 500'000'000;
// The helper's status if NVIDIA's driver is there, and will not be asked.
inline constexpr int kDriverRefused = 3;

// Why a clock is lowered; each is a bit.
enum Cause : uint8_t { kPowerLimit = 1, kHeat = 2, kPowerSupply = 4, kHardwareSignal = 8 };

// A figure that the device does not offer is NaN, or -1.
struct Reading {
  int64_t time_ns = 0;  // By a steady clock.
  bool is_amd = false;
  int32_t number = 0;  // Among its maker's, on this node.
  int32_t count = 0;   // Of those.
  std::array<char, 96> model = {};
  std::array<char, 96> uuid = {};
  double busy_share = NAN;
  double used_bytes = NAN;
  double all_bytes = NAN;
  double watts = NAN;
  double joules = NAN;  // From any moment.
  double megahertz = NAN;
  double most_megahertz = NAN;
  int32_t causes = -1;
  int64_t errors = -1;  // Since the helper started.
  std::array<char, 48> last_error = {};
  int32_t user_count = -1;
  std::array<int32_t, 512> users = {};  // Ids of processes.
};

// So that a pipe keeps each whole.
static_assert(sizeof(Reading) <= 4096);

}  // namespace ranktap::gpu
