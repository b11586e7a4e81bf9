#include "server/diagnose/efficiency.h"

#include <algorithm>

#include "core/model/path.h"
#include "core/wire/account.h"
#include "core/wire/codec.h"

namespace ranktap::diagnose {
namespace {

double Ratio(double part, double whole) { return whole > 0 ? std::min(part / whole, 1.0) : 1; }

}  // namespace

void Ages::Add(const v1::Rank& rank) {
  const auto time = rank.totals().find(NameOf(kTime));
  const auto age_ns = static_cast<int64_t>(time == rank.totals().end() ? 0 : time->second);
  newest_ns_ = std::max(newest_ns_, age_ns);
  if (rank.state() == v1::Rank::RUNNING || rank.end_is_unseen())
    oldest_ns_ = std::min(oldest_ns_, age_ns);
}

bool Ages::Differ(const v1::Job& job) const {
  return newest_ns_ - oldest_ns_ > std::max(newest_ns_ / 20, 2 * job.period_ns());
}

void Loads::Add(const std::string& node, double useful_ns, double time_ns) {
  useful_by_node_[node] += useful_ns;
  most_useful_ = std::max(most_useful_, useful_ns);
  longest_ = std::max(longest_, time_ns);
}

v1::Efficiency Loads::Efficiency(const NodeSizes& sizes) const {
  double mean = 0;
  double heaviest_node = 0;
  int ranks = 0;
  for (const auto& [node, size] : sizes) ranks += size;
  for (const auto& [node, useful] : useful_by_node_) {
    if (!sizes.contains(node)) continue;
    mean += useful / ranks;
    heaviest_node = std::max(heaviest_node, useful / sizes.at(node));
  }
  v1::Efficiency efficiency;
  efficiency.set_parallel(Ratio(mean, longest_));
  efficiency.set_load_balance(Ratio(mean, most_useful_));
  efficiency.set_balance_within_nodes(Ratio(heaviest_node, most_useful_));
  efficiency.set_balance_between_nodes(Ratio(mean, heaviest_node));
  efficiency.set_communication(Ratio(most_useful_, longest_));
  efficiency.set_imbalance_ns(static_cast<int64_t>(std::max(most_useful_ - mean, 0.0)));
  return efficiency;
}

void AddHybridEfficiencies(const Figures& vitals, v1::Efficiency& efficiency) {
  const std::optional<Account> account = Account::Of(vitals);
  if (!account) return;
  const ThreadTimes threads = ThreadTimes::Of(vitals, *account);
  const double less_serial = threads.outside_mpi_ns - threads.serial_idle_ns;
  const double less_uneven = less_serial - threads.uneven_idle_ns;
  efficiency.set_overall(Ratio(threads.useful_ns, threads.all_ns));
  efficiency.set_serial(Ratio(less_serial, threads.outside_mpi_ns));
  efficiency.set_thread_balance(Ratio(less_uneven, less_serial));
  efficiency.set_computing(Ratio(threads.useful_ns, less_uneven));
}

Profile InclusiveRegions(const v1::Rank& rank, const Profile& profile, const store::Paths& paths,
                         uint64_t epoch) {
  Profile regions;
  std::vector<uint64_t> chain;
  for (const auto& [key, figures] : profile.rows()) {
    chain.clear();
    for (uint64_t id = key.path; store::PathOf(paths, id).kind() == v1::KIND_REGION;
         id = store::PathOf(paths, id).parent())
      chain.push_back(id);
    if (chain.empty() || chain.back() != RootId(epoch)) continue;
    regions[key].Set(kTime, figures[kTime]);
    for (uint64_t id : chain) regions[{id}].Add(kMpiTime, figures[kMpiTime] + figures[kIoTime]);
  }
  const Figures vitals = Decode(rank.totals());
  for (size_t row = 0; row < regions.rows().size(); ++row) {
    const Figures* own = profile.Find(regions.rows()[row].key);
    Figures& region = regions.At(row);
    // An older agent does not tell the busiest thread's time, but it is within the rank's.
    const uint64_t busiest = own == nullptr ? 0 : (*own)[kBusiestThreadTime];
    const uint64_t longest = busiest != 0 ? busiest : vitals[kTime];
    if (region[kTime] <= longest) continue;
    region.SetNumber(kMpiTime,
                     region.Number(kMpiTime) * static_cast<double>(longest) / region.Number(kTime));
    region.Set(kTime, longest);
  }
  if (epoch == 0 && regions.Find({RootId()}) != nullptr)
    regions[{RootId()}] = LessSuspensions(vitals);
  return regions;
}

}  // namespace ranktap::diagnose
