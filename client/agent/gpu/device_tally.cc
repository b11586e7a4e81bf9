#include "client/agent/gpu/device_tally.h"

#include <algorithm>
#include <utility>

#include "core/model/gpu_calls.h"
#include "core/text/text.h"

namespace ranktap::gpu {
namespace {

constexpr std::pair<Cause, const char*> kCauseNames[] = {{kPowerLimit, kPowerLimitCause},
                                                         {kHeat, "heat"},
                                                         {kPowerSupply, "its power supply"},
                                                         {kHardwareSignal, "heat or power"}};

void AddOnce(const std::string& text, google::protobuf::RepeatedPtrField<std::string>& list) {
  if (list.size() < 8 && std::ranges::count(list, text) == 0) list.Add(std::string(text));
}

}  // namespace

void DeviceTally::Mean::Add(double value, double weight) {
  if (std::isnan(value)) return;
  sum += value * weight;
  time_ns += weight;
}

void DeviceTally::Add(const Reading& reading) {
  const std::optional<Reading> before = std::exchange(latest_, reading);
  totals_.set_number(reading.number);
  totals_.set_model(ValidUtf8(reading.model.data()));
  if (!std::isnan(reading.all_bytes))
    totals_.set_memory_bytes(static_cast<uint64_t>(reading.all_bytes));
  if (!std::isnan(reading.used_bytes))
    totals_.set_peak_memory_bytes(
        std::max(totals_.peak_memory_bytes(), static_cast<uint64_t>(reading.used_bytes)));
  std::isnan(reading.watts) ? totals_.clear_watts() : totals_.set_watts(reading.watts);
  if (!std::isnan(reading.most_megahertz)) totals_.set_most_megahertz(reading.most_megahertz);
  if (reading.errors > static_cast<int64_t>(totals_.errors()))
    AddOnce(reading.last_error.data(), *totals_.mutable_error_kinds());
  if (reading.errors >= 0) totals_.set_errors(reading.errors);
  // A reading says nothing of a long silence before it.
  if (!before || reading.time_ns - before->time_ns > 4 * kBetweenReadingsNs) return;

  totals_.set_watched_ns(totals_.watched_ns() + reading.time_ns - before->time_ns);
  const auto time_ns = static_cast<double>(reading.time_ns - before->time_ns);
  const double joules = reading.joules >= before->joules ? reading.joules - before->joules
                                                         : reading.watts * time_ns / 1e9;
  if (!std::isnan(joules)) totals_.set_joules(totals_.joules() + joules);
  busy_.Add(reading.busy_share, time_ns);
  // An idle device lowers its clock to no one's loss.
  const double busy = std::isnan(reading.busy_share) ? 1 : reading.busy_share;
  clock_.Add(reading.megahertz, busy * time_ns);
  if (reading.causes >= 0) slowed_.Add(reading.causes != 0 ? busy : 0, time_ns);
  for (const auto& [cause, name] : kCauseNames) {
    if (reading.causes > 0 && (reading.causes & cause) != 0 && busy > 0)
      AddOnce(name, *totals_.mutable_slowed_by());
  }
  if (busy_.time_ns > 0) totals_.set_busy_share(busy_.sum / busy_.time_ns);
  if (slowed_.time_ns > 0) totals_.set_slowed_share(slowed_.sum / slowed_.time_ns);
  if (clock_.time_ns > 0) totals_.set_megahertz(clock_.sum / clock_.time_ns);
}

}  // namespace ranktap::gpu
