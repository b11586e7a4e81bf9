// A stand-in for NVIDIA's management library, built on NVIDIA's own header. The file that
// STAND_IN_GPUS names has a line for each device, with the numbers of `Device`, and may be replaced
// at any time. on_gpu.c lists the users of device N in the file of that name with ".N" added.

#include <nvml.h>
#include <unistd.h>

#include <chrono>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

#include "client/agent/gpu/nvml.h"

namespace ours = ranktap::gpu::nvml;

static_assert(ours::kSuccess == NVML_SUCCESS &&
              ours::kDriverNotLoaded == NVML_ERROR_DRIVER_NOT_LOADED &&
              ours::kGpuIsLost == NVML_ERROR_GPU_IS_LOST && ours::kClockOfCores == NVML_CLOCK_SM);
static_assert(ours::kSoftwarePowerCap == nvmlClocksEventReasonSwPowerCap &&
              ours::kHardwareSlowdown == nvmlClocksThrottleReasonHwSlowdown &&
              ours::kSoftwareThermal == nvmlClocksEventReasonSwThermalSlowdown &&
              ours::kHardwareThermal == nvmlClocksThrottleReasonHwThermalSlowdown &&
              ours::kPowerBrake == nvmlClocksThrottleReasonHwPowerBrakeSlowdown &&
              ours::kXidEvent == nvmlEventTypeXidCriticalError);
static_assert(ours::MemoryV2().version == nvmlMemory_v2);

#define SAME(Ours, our_field, Theirs, their_field)                                  \
  static_assert(sizeof(ours::Ours) == sizeof(Theirs) &&                             \
                offsetof(ours::Ours, our_field) == offsetof(Theirs, their_field) && \
                sizeof(ours::Ours::our_field) == sizeof(Theirs::their_field))
SAME(Utilization, gpu, nvmlUtilization_t, gpu);
SAME(Memory, total, nvmlMemory_t, total);
SAME(Memory, used, nvmlMemory_t, used);
SAME(MemoryV2, total, nvmlMemory_v2_t, total);
SAME(MemoryV2, used, nvmlMemory_v2_t, used);
SAME(ProcessInfo, pid, nvmlProcessInfo_t, pid);
SAME(Event, type, nvmlEventData_t, eventType);
SAME(Event, data, nvmlEventData_t, eventData);

namespace {

enum Fault { kNone, kHangs, kCrashes, kIsLost, kMismatches };

// A figure of -1 is not offered.
struct Device {
  long long busy_percent, used_bytes, bytes_a_second, watts, megahertz, reasons, xid, fault;
};

std::vector<Device> devices;
bool has_told_xid = false;
const auto started = std::chrono::steady_clock::now();

std::string Script() { return std::getenv("STAND_IN_GPUS"); }
double Seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
}
size_t NumberOf(nvmlDevice_t handle) { return reinterpret_cast<size_t>(handle) - 1; }
nvmlDevice_t HandleOf(size_t number) { return reinterpret_cast<nvmlDevice_t>(number + 1); }

void ReadScript() {
  devices.clear();
  std::ifstream lines(Script());
  for (Device it{}; lines >> it.busy_percent >> it.used_bytes >> it.bytes_a_second >> it.watts >>
                    it.megahertz >> it.reasons >> it.xid >> it.fault;)
    devices.push_back(it);
}

template <class Figure>
nvmlReturn_t Give(nvmlDevice_t handle, long long Device::*field, Figure* out, double times = 1) {
  while (devices.at(NumberOf(handle)).fault == kHangs) usleep(50'000), ReadScript();
  const Device& now = devices.at(NumberOf(handle));
  if (now.fault == kCrashes) std::abort();
  if (now.fault == kIsLost) return NVML_ERROR_GPU_IS_LOST;
  if (now.*field < 0) return NVML_ERROR_NOT_SUPPORTED;
  *out = static_cast<Figure>(static_cast<double>(now.*field) * times);
  return NVML_SUCCESS;
}

}  // namespace

nvmlReturn_t nvmlInit_v2() {
  ReadScript();
  if (devices.empty()) return NVML_ERROR_DRIVER_NOT_LOADED;
  return devices[0].fault == kMismatches ? NVML_ERROR_LIB_RM_VERSION_MISMATCH : NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count) {
  return *count = devices.size(), NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned number, nvmlDevice_t* handle) {
  return *handle = HandleOf(number), NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t, char* name, unsigned size) {
  return std::snprintf(name, size, "Stand-in 100"), NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t handle, char* uuid, unsigned size) {
  return std::snprintf(uuid, size, "GPU-%zuabcdef", NumberOf(handle)), NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t, nvmlClockType_t, unsigned* clock) {
  return *clock = 2000, NVML_SUCCESS;
}

nvmlReturn_t nvmlEventSetCreate(nvmlEventSet_t* set) {
  return *set = reinterpret_cast<nvmlEventSet_t>(&devices), NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t handle, unsigned long long, nvmlEventSet_t) {
  return devices.at(NumberOf(handle)).xid < 0 ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
}

// Each round of readings begins here.
nvmlReturn_t nvmlEventSetWait_v2(nvmlEventSet_t, nvmlEventData_t* event, unsigned) {
  ReadScript();
  for (size_t number = 0; number < devices.size(); ++number) {
    if (devices[number].xid <= 0 || has_told_xid) continue;
    has_told_xid = true;
    event->device = HandleOf(number);
    event->eventType = nvmlEventTypeXidCriticalError;
    event->eventData = devices[number].xid;
    return NVML_SUCCESS;
  }
  return NVML_ERROR_TIMEOUT;
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t handle, nvmlUtilization_t* rates) {
  return Give(handle, &Device::busy_percent, &rates->gpu);
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t handle, nvmlMemory_v2_t* memory) {
  if (memory->version != nvmlMemory_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  memory->total = 80'000'000'000;
  const nvmlReturn_t status = Give(handle, &Device::used_bytes, &memory->used);
  memory->used += static_cast<long long>(
      Seconds() * static_cast<double>(devices.at(NumberOf(handle)).bytes_a_second));
  return status;
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t handle, unsigned* milliwatts) {
  return Give(handle, &Device::watts, milliwatts, 1e3);
}

nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t handle,
                                                 unsigned long long* millijoules) {
  return Give(handle, &Device::watts, millijoules, 1e3 * (1000 + Seconds()));
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t handle, nvmlClockType_t, unsigned* clock) {
  return Give(handle, &Device::megahertz, clock);
}

nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t handle,
                                                    unsigned long long* reasons) {
  return Give(handle, &Device::reasons, reasons);
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t handle, unsigned* count,
                                                     nvmlProcessInfo_t* users) {
  std::ifstream pids(Script() + "." + std::to_string(NumberOf(handle)));
  const unsigned room = *count;
  for (*count = 0; *count < room && pids >> users[*count].pid;) ++*count;
  return NVML_SUCCESS;
}
