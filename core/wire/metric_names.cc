#include "core/wire/metric_names.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "absl/strings/match.h"
#include "absl/synchronization/mutex.h"

namespace ranktap {
namespace {

constexpr size_t kMostAddedMetrics = 4096;
constexpr size_t kLongestName = 48;

struct Names {
  Names() {
    for (const MetricInfo& info : kBuiltInMetrics)
      Add(std::string(info.name), static_cast<Metric>(names.size()));
  }

  Metric Add(const std::string& name, Metric metric) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) {
    names[metric] = name;
    return metrics[name] = metric;
  }

  absl::Mutex mutex;
  absl::node_hash_map<Metric, std::string> names ABSL_GUARDED_BY(mutex);  // They never move.
  absl::flat_hash_map<std::string, Metric> metrics ABSL_GUARDED_BY(mutex);
};

Names& KnownNames() {
  static auto& known = *new Names;
  return known;
}

}  // namespace

const std::string& NameOf(Metric metric) {
  Names& known = KnownNames();
  const absl::ReaderMutexLock lock(&known.mutex);
  return known.names.at(metric);
}

std::optional<Metric> MetricNamed(absl::string_view name) {
  Names& known = KnownNames();
  const absl::ReaderMutexLock lock(&known.mutex);
  const auto found = known.metrics.find(name);
  return found == known.metrics.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Metric> DeclareMetric(absl::string_view name) {
  if (const std::optional<Metric> metric = MetricNamed(name)) return metric;
  if (name.empty() || name.size() > kLongestName ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != name.npos)
    return std::nullopt;
  Names& known = KnownNames();
  const absl::MutexLock lock(&known.mutex);
  if (const auto found = known.metrics.find(name); found != known.metrics.end())
    return found->second;
  const size_t added = known.names.size() - kBuiltInMetrics.size();
  if (added == kMostAddedMetrics) return std::nullopt;
  const Metric first = absl::StartsWith(name, "peak_") ? kFirstAddedPeak : kFirstAddedMetric;
  return known.Add(std::string(name), static_cast<Metric>(first + added));
}

std::vector<Metric> InStoredOrder(std::vector<Metric> metrics) {
  std::ranges::sort(metrics);
  metrics.erase(std::unique(metrics.begin(), metrics.end()), metrics.end());
  std::ranges::sort(std::ranges::find_if(metrics, IsAdded), metrics.end(), {}, NameOf);
  return metrics;
}

}  // namespace ranktap
