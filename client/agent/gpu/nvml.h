// The part of the NVIDIA Management Library's binary interface that we use. Building needs no CUDA,
// so it is declared here, and a test holds it to NVIDIA's own header.

#pragma once

namespace ranktap::gpu::nvml {

inline constexpr char kLibrary[] = "libnvidia-ml.so.1";

using Device = struct OpaqueDevice*;
using EventSet = struct OpaqueEventSet*;

inline constexpr int kSuccess = 0;
inline constexpr int kDriverNotLoaded = 9;
inline constexpr int kGpuIsLost = 15;

inline constexpr int kClockOfCores = 1;

inline constexpr unsigned long long kSoftwarePowerCap = 0x4;
inline constexpr unsigned long long kHardwareSlowdown = 0x8;
inline constexpr unsigned long long kSoftwareThermal = 0x20;
inline constexpr unsigned long long kHardwareThermal = 0x40;
inline constexpr unsigned long long kPowerBrake = 0x80;

inline constexpr unsigned long long kXidEvent = 0x8;

struct Utilization {
  unsigned gpu;
  unsigned memory;
};

// The first version counts what the driver reserves as used.
struct Memory {
  unsigned long long total;
  unsigned long long free;
  unsigned long long used;
};

struct MemoryV2 {
  unsigned version = sizeof(MemoryV2) | 2 << 24;
  unsigned long long total = 0;
  unsigned long long reserved = 0;
  unsigned long long free = 0;
  unsigned long long used = 0;
};

struct ProcessInfo {
  unsigned pid;
  unsigned long long used_memory;
  unsigned gpu_instance;
  unsigned compute_instance;
};

struct Event {
  Device device;
  unsigned long long type;
  unsigned long long data;
  unsigned gpu_instance;
  unsigned compute_instance;
};

}  // namespace ranktap::gpu::nvml
