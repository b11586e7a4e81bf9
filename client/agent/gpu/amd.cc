#include "client/agent/gpu/amd.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <map>

namespace ranktap::gpu {
namespace {

namespace fs = std::filesystem;

// The number after the word `label`, or else the first. NaN if there is none.
double NumberIn(const fs::path& file, const std::string& label = "") {
  std::ifstream words(file);
  for (std::string word; !label.empty() && words >> word && word != label;) continue;
  double number = 0;
  return words >> number ? number : NAN;
}

// Those in `folder` whose names are `prefix` and a number, by that number.
std::map<int, fs::path> Numbered(const fs::path& folder, const std::string& prefix) {
  std::map<int, fs::path> found;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.starts_with(prefix) && name.size() > prefix.size() &&
        name.find_first_not_of("0123456789", prefix.size()) == std::string::npos)
      found[std::atoi(name.c_str() + prefix.size())] = entry->path();
  }
  return found;
}

// Those that could not be corrected.
double ErrorsOf(const fs::path& device) {
  double errors = NAN;
  for (const char* block : {"umc", "gfx", "sdma", "mmhub", "xgmi_wafl"}) {
    const double count = NumberIn(device / "ras" / (std::string(block) + "_err_count"), "ue:");
    if (!std::isnan(count)) errors = std::isnan(errors) ? count : errors + count;
  }
  return errors;
}

}  // namespace

AmdGpus::AmdGpus(fs::path root) : root_(std::move(root)) {
  for (const auto& [card, folder] : Numbered(root_ / "sys/class/drm", "card")) {
    Gpu gpu = {folder / "device"};
    if (access((gpu.folder / "gpu_busy_percent").c_str(), F_OK) != 0) continue;
    const std::map<int, fs::path> renderers = Numbered(gpu.folder / "drm", "renderD");
    const int minor = renderers.empty() ? -1 : renderers.begin()->first;
    // All are listed here, but a batch system lets a job open only its own.
    const fs::path device = root_ / ("dev/dri/renderD" + std::to_string(minor));
    if (access(device.c_str(), R_OK | W_OK) != 0 && errno != ENOENT) continue;
    for (const auto& [number, node] : Numbered(root_ / "sys/class/kfd/kfd/topology/nodes", "")) {
      if (NumberIn(node / "properties", "drm_render_minor") == minor)
        std::ifstream(node / "gpu_id") >> gpu.compute_id;
    }
    for (const auto& [number, sensors] : Numbered(gpu.folder / "hwmon", "hwmon"))
      gpu.sensors = sensors;
    gpu.lasting = {.is_amd = true, .number = static_cast<int>(gpus_.size())};
    std::ifstream(gpu.folder / "product_name")
        .getline(gpu.lasting.model.data(), sizeof gpu.lasting.model);
    if (gpu.lasting.model[0] == '\0') gpu.lasting.model = {"AMD GPU"};
    gpu.lasting.all_bytes = NumberIn(gpu.folder / "mem_info_vram_total");
    gpus_.push_back(std::move(gpu));
  }
}

void AmdGpus::ReadUsers(const Gpu& gpu, Reading& reading) const {
  const fs::path processes = root_ / "sys/class/kfd/kfd/proc";
  if (gpu.compute_id.empty() || access(processes.c_str(), R_OK) != 0) return;
  reading.user_count = 0;
  for (const auto& [pid, folder] : Numbered(processes, "")) {
    // The runtime keeps a little on every device that it can see.
    constexpr double kLeastBytes = 1 << 20;
    if (NumberIn(folder / ("vram_" + gpu.compute_id)) > kLeastBytes &&
        reading.user_count < std::ssize(reading.users))
      reading.users[reading.user_count++] = pid;
  }
}

void AmdGpus::Read(std::vector<Reading>& readings) {
  constexpr int kRoundsForErrors = 10;  // To read them is to ask the hardware.
  const bool counts_errors = rounds_++ % kRoundsForErrors == 0;
  for (Gpu& gpu : gpus_) {
    if (const double errors = counts_errors ? ErrorsOf(gpu.folder) : NAN; !std::isnan(errors)) {
      gpu.first_errors = std::fmin(gpu.first_errors, errors);
      gpu.lasting.errors = static_cast<int64_t>(errors - gpu.first_errors);
      gpu.lasting.last_error = {"an uncorrectable error"};
    }
    Reading& reading = readings.emplace_back(gpu.lasting);
    reading.count = static_cast<int>(gpus_.size());
    reading.busy_share = NumberIn(gpu.folder / "gpu_busy_percent") / 100;
    reading.used_bytes = NumberIn(gpu.folder / "mem_info_vram_used");
    ReadUsers(gpu, reading);
    if (gpu.sensors.empty()) continue;
    // Older devices have the first, and newer ones the second.
    reading.watts = NumberIn(gpu.sensors / "power1_average") / 1e6;
    if (std::isnan(reading.watts)) reading.watts = NumberIn(gpu.sensors / "power1_input") / 1e6;
    reading.megahertz = NumberIn(gpu.sensors / "freq1_input") / 1e6;
  }
}

}  // namespace ranktap::gpu
