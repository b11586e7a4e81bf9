#include "client/agent/gpu/allocation.h"

#include <algorithm>

#include "absl/strings/str_split.h"

namespace ranktap::gpu {
namespace {

// A device goes by its number, or by the start of its UUID.
bool Names(const std::string& word, const Reading& device) {
  return word == std::to_string(device.number) ||
         (word.starts_with("GPU-") && std::string_view(device.uuid.data()).starts_with(word));
}

}  // namespace

Allocation::Allocation(const agent::Environment& environment) {
  const auto first_of = [&](std::initializer_list<const char*> names) -> List {
    for (const char* name : names) {
      if (const char* list = environment(name))
        return std::vector<std::string>(
            absl::StrSplit(list, absl::ByAnyChar(", "), absl::SkipEmpty()));
    }
    return std::nullopt;
  };
  nvidia_ = first_of({"CUDA_VISIBLE_DEVICES"});
  amd_ = first_of({"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"});
  if (const char* count = environment("SLURM_GPUS_ON_NODE")) slurm_count_ = std::atoi(count);
}

bool Allocation::Has(const Reading& device, bool job_uses_any) const {
  if (slurm_count_ == device.count) return true;
  const List& list = ListFor(device);
  if (!list) return job_uses_any && slurm_count_ < 0;
  return std::ranges::any_of(*list, [&](const std::string& word) { return Names(word, device); });
}

bool Allocation::IsOnly(const Reading& device) const {
  const List& list = ListFor(device);
  return list ? list->size() == 1 && Names(list->front(), device) : device.count == 1;
}

}  // namespace ranktap::gpu
