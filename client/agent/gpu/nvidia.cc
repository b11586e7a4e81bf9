#include "client/agent/gpu/nvidia.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <utility>

namespace ranktap::gpu {

using nvml::kSuccess;

int NvidiaGpus::Call(const char* function, auto... arguments) const {
  const auto call = reinterpret_cast<int (*)(decltype(arguments)...)>(dlsym(library_, function));
  return call == nullptr ? -1 : call(arguments...);
}

NvidiaGpus::NvidiaGpus() : library_(dlopen(nvml::kLibrary, RTLD_LAZY)) {
  if (library_ == nullptr) return;
  const int status = Call("nvmlInit_v2");
  was_refused_ = status != kSuccess && status != nvml::kDriverNotLoaded;
  unsigned count = 0;
  if (status != kSuccess || Call("nvmlDeviceGetCount_v2", &count) != kSuccess) return;
  if (Call("nvmlEventSetCreate", &events_) != kSuccess) events_ = nullptr;
  for (unsigned number = 0; number < std::min(count, 64U); ++number) {
    Gpu gpu = {nullptr, {.number = static_cast<int>(number), .count = static_cast<int>(count)}};
    if (Call("nvmlDeviceGetHandleByIndex_v2", number, &gpu.device) != kSuccess) continue;
    Reading& lasting = gpu.lasting;
    Call("nvmlDeviceGetName", gpu.device, lasting.model.data(), unsigned{sizeof lasting.model});
    Call("nvmlDeviceGetUUID", gpu.device, lasting.uuid.data(), unsigned{sizeof lasting.uuid});
    if (unsigned most = 0;
        Call("nvmlDeviceGetMaxClockInfo", gpu.device, nvml::kClockOfCores, &most) == kSuccess)
      lasting.most_megahertz = most;
    if (events_ != nullptr &&
        Call("nvmlDeviceRegisterEvents", gpu.device, nvml::kXidEvent, events_) == kSuccess)
      lasting.errors = 0;
    gpus_.push_back(gpu);
  }
}

void NvidiaGpus::CountErrors() {
  nvml::Event event{};
  for (int left = 100; events_ != nullptr && left > 0 &&
                       Call("nvmlEventSetWait_v2", events_, &event, 0U) == kSuccess;
       --left) {
    const auto gpu = std::ranges::find(gpus_, event.device, &Gpu::device);
    if (gpu == gpus_.end() || event.type != nvml::kXidEvent) continue;
    ++gpu->lasting.errors;
    std::snprintf(gpu->lasting.last_error.data(), sizeof gpu->lasting.last_error, "Xid %llu",
                  event.data);
  }
}

Reading NvidiaGpus::Read(Gpu& gpu) const {
  const nvml::Device device = gpu.device;
  nvml::Utilization utilization{};
  const int status = Call("nvmlDeviceGetUtilizationRates", device, &utilization);
  if (status == nvml::kGpuIsLost && !std::exchange(gpu.is_lost, true)) {
    gpu.lasting.errors = std::max<int64_t>(gpu.lasting.errors, 0) + 1;
    gpu.lasting.last_error = {"it has fallen off the bus"};
  }
  Reading reading = gpu.lasting;
  if (status == kSuccess) reading.busy_share = utilization.gpu / 100.0;
  const auto read_memory = [&](const char* function, auto memory) {
    if (Call(function, device, &memory) != kSuccess) return false;
    reading.used_bytes = static_cast<double>(memory.used);
    reading.all_bytes = static_cast<double>(memory.total);
    return true;
  };
  if (!read_memory("nvmlDeviceGetMemoryInfo_v2", nvml::MemoryV2()))
    read_memory("nvmlDeviceGetMemoryInfo", nvml::Memory());
  unsigned number = 0;
  unsigned long long large = 0;
  if (Call("nvmlDeviceGetPowerUsage", device, &number) == kSuccess) reading.watts = number / 1e3;
  if (Call("nvmlDeviceGetTotalEnergyConsumption", device, &large) == kSuccess)
    reading.joules = static_cast<double>(large) / 1e3;
  if (Call("nvmlDeviceGetClockInfo", device, nvml::kClockOfCores, &number) == kSuccess)
    reading.megahertz = number;
  if (Call("nvmlDeviceGetCurrentClocksEventReasons", device, &large) == kSuccess ||
      Call("nvmlDeviceGetCurrentClocksThrottleReasons", device, &large) == kSuccess) {
    const auto cause = [&](unsigned long long bits, Cause ours) {
      return (large & bits) != 0 ? ours : 0;
    };
    // The hardware's own slowdown comes with its reason, where the device knows that.
    const int reasons = cause(nvml::kSoftwareThermal | nvml::kHardwareThermal, kHeat) |
                        cause(nvml::kPowerBrake, kPowerSupply);
    reading.causes = cause(nvml::kSoftwarePowerCap, kPowerLimit) |
                     (reasons != 0 ? reasons : cause(nvml::kHardwareSlowdown, kHardwareSignal));
  }
  std::array<nvml::ProcessInfo, std::tuple_size_v<decltype(reading.users)>> users{};
  for (const char* function :
       {"nvmlDeviceGetComputeRunningProcesses_v3", "nvmlDeviceGetComputeRunningProcesses_v2"}) {
    number = users.size();
    if (Call(function, device, &number, users.data()) != kSuccess) continue;
    reading.user_count = static_cast<int>(std::min<size_t>(number, users.size()));
    for (int i = 0; i < reading.user_count; ++i) reading.users[i] = static_cast<int>(users[i].pid);
    break;
  }
  return reading;
}

void NvidiaGpus::Read(std::vector<Reading>& readings) {
  CountErrors();
  for (Gpu& gpu : gpus_) readings.push_back(Read(gpu));
}

}  // namespace ranktap::gpu
