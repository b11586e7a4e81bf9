#include "server/diagnose/efficiency.h"

#include <algorithm>

#include "core/wire/account.h"
#include "core/wire/codec.h"

namespace ranktap::diagnose {
namespace {

double Ratio(double part, double whole) { return whole > 0 ? std::min(part / whole, 1.0) : 1; }

}  // namespace

void Ages::Add(const v1::Rank& rank, uint64_t time_ns) {
  const auto age_ns = static_cast<int64_t>(std::min<uint64_t>(time_ns, INT64_MAX));
  const bool is_final = rank.state() != v1::Rank::RUNNING && !rank.end_is_unseen();
  Merge({is_final ? INT64_MAX : age_ns, age_ns});
}

bool Ages::Differ(const v1::Job& job) const {
  return newest_ns - oldest_ns > std::max(newest_ns / 20, 2 * job.period_ns());
}

Figures OwnTotals(const v1::Rank& rank) { return Decode(rank.totals()); }

void Loads::Add(const std::string& node, double useful_ns, double time_ns) {
  AddSum(node, useful_ns);
  AddGreatest(useful_ns, time_ns);
}

void Loads::AddGreatest(double useful_ns, double time_ns) {
  most_useful_ = std::max(most_useful_, useful_ns);
  longest_ = std::max(longest_, time_ns);
}

v1::Efficiency Loads::Efficiency(const NodeSizes& sizes) const {
  double sum = 0;
  double heaviest_node = 0;
  int ranks = 0;
  for (const auto& [node, size] : sizes) ranks += size;
  for (const auto& [node, useful] : useful_by_node_) {
    if (!sizes.contains(node)) continue;
    sum += useful;
    heaviest_node = std::max(heaviest_node, useful / sizes.at(node));
  }
  const double mean = sum / std::max(ranks, 1);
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

}  // namespace ranktap::diagnose
