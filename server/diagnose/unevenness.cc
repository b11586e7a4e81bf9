#include "server/diagnose/unevenness.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "server/diagnose/efficiency.h"
#include "server/diagnose/slow.h"

namespace ranktap::diagnose {
namespace {

constexpr double kMarkedly = 1.25;

struct Load {
  double share;
  int rank;
};

// The ranks of one role.
struct Team {
  Team(const Role& role, const RankTimes& times) : role(&role) {
    for (int rank : role.ranks) {
      if (const double share = times.LoadOf(rank); share >= 0) loads.push_back({share, rank});
    }
    std::ranges::sort(loads, {}, [](Load load) { return std::pair(-load.share, load.rank); });
    for (Load load : loads) mean += load.share / static_cast<double>(loads.size());
  }

  // Of those after the first `count`; the lighter of two.
  const Load& Median(size_t count = 0) const { return loads[count + (loads.size() - count) / 2]; }
  std::vector<int> First(size_t count) const {
    std::vector<int> ranks;
    for (const Load& load : std::span(loads).first(count)) ranks.push_back(load.rank);
    std::ranges::sort(ranks);
    return ranks;
  }

  const Role* role;
  std::vector<Load> loads;  // The heaviest first.
  double mean = 0;
};

// How many ranks stand apart at the top: those above the widest gap in the upper half.
size_t Outliers(const JobFacts& known, const Team& team) {
  const std::vector<Load>& loads = team.loads;
  const auto gap = [&](size_t count) { return loads[count - 1].share - loads[count].share; };
  size_t count = 1;
  for (size_t more = 2; more <= loads.size() / 2; ++more)
    count = gap(more) > gap(count) ? more : count;
  const double lightest = loads[count - 1].share;
  const double median = team.Median(count).share;
  if (lightest < kMarkedly * median || 2 * gap(count) < lightest - median) return 0;
  const bool are_few = count <= std::max<size_t>(loads.size() / 4, 1) ||
                       !WholeNodes(known, team.First(count)).empty();
  return are_few ? count : 0;
}

// `level` is the load that would set the pace if each role's work were even.
Unevenness WithinTeam(const JobFacts& known, const Team& team, double level) {
  const Load& heaviest = team.loads.front();
  const size_t outliers = Outliers(known, team);
  const Load& usual = outliers > 0 ? team.Median(outliers) : team.loads.back();
  const size_t above = std::ranges::count_if(
      team.loads, [&](Load load) { return 2 * load.share >= heaviest.share + level; });
  return {outliers > 0 ? Unevenness::Shape::kOutliers : Unevenness::Shape::kSpread,
          team.First(outliers > 0 ? outliers : above),
          team.role,
          heaviest.rank,
          usual.rank,
          heaviest.share,
          usual.share,
          heaviest.share - level};
}

// By their medians, so that one slow rank does not make its role heavy.
std::optional<Unevenness> BetweenTeams(std::span<const Team> teams) {
  const auto median = [](const Team& team) { return team.Median().share; };
  const Team& heaviest = *std::ranges::max_element(teams, {}, median);
  const auto is_light = [&](const Team& team) { return 2 * median(team) < median(heaviest); };
  size_t all_ranks = 0;
  size_t light_ranks = 0;
  for (const Team& team : teams) {
    all_ranks += team.loads.size();
    light_ranks += is_light(team) ? team.loads.size() : 0;
  }
  // A few ranks with little to do are servers, such as for output. To wait is their job.
  const bool has_servers = 2 * light_ranks < all_ranks;
  double work = 0;
  double workers = 0;
  const Team* waiting = nullptr;  // The one that loses most in all.
  const auto loss = [&](const Team& team) {
    return static_cast<double>(team.loads.size()) * (median(heaviest) - median(team));
  };
  for (const Team& team : teams) {
    if (has_servers && is_light(team)) continue;
    work += static_cast<double>(team.loads.size()) * median(team);
    workers += static_cast<double>(team.loads.size());
    if (waiting == nullptr || loss(team) > loss(*waiting)) waiting = &team;
  }
  const double lost_share = median(heaviest) - work / workers;
  if (waiting == nullptr || lost_share < kLeastShare) return std::nullopt;
  return Unevenness{Unevenness::Shape::kRole,
                    heaviest.First(heaviest.loads.size()),
                    heaviest.role,
                    heaviest.Median().rank,
                    waiting->Median().rank,
                    median(heaviest),
                    median(*waiting),
                    lost_share};
}

}  // namespace

RankTimes RankTimes::In(const JobFacts& known, const LoadStep& stretch) {
  constexpr size_t kMostRowsRead = 1'000'000;
  std::vector<store::Piece> pieces = store::Coarsened(known.job, stretch.pieces);
  std::ranges::stable_sort(pieces, std::greater(), &store::Piece::level);
  pieces.resize(std::min(pieces.size(), std::max<size_t>(kMostRowsRead / known.job.ranks(), 4)));

  RankTimes times;
  times.by_rank_.resize(known.job.ranks());
  times.seconds_ = stretch.seconds;
  times.pieces_ = pieces;
  const store::Vitals vitals = known.vitals_of(pieces);
  double longest = 0;
  for (const auto& [number, block] : vitals.blocks()) {
    const auto all = block.ColumnOf(kTime);
    const auto looks = block.ColumnOf(kLooks);
    const auto files = block.ColumnOf(kFileTime);
    const auto suspended = block.ColumnOf(kSuspendedTime);
    const auto suspended_in_mpi = block.ColumnOf(kSuspendedMpiTime);
    const std::array waits = {block.ColumnOf(kMpiTime), block.ColumnOf(kIoTime),
                              block.ColumnOf(kPollingTime)};
    const size_t first = static_cast<size_t>(number) * store::kRanksPerBlock;
    for (size_t i = 0; i < all.values.size() && first + i < times.by_rank_.size(); ++i) {
      const double time = static_cast<double>(all[i]) - static_cast<double>(suspended[i]);
      const double waited = static_cast<double>(waits[0][i] + waits[1][i] + waits[2][i]) -
                            static_cast<double>(suspended_in_mpi[i]);
      times.by_rank_[first + i] = {std::max(time - waited, 0.0), time,
                                   static_cast<double>(looks[i]), static_cast<double>(waits[1][i]),
                                   static_cast<double>(std::max(files[i], waits[1][i]))};
      longest = std::max(longest, time);
    }
  }
  // In seconds of the whole stretch, so that stretches add up with their true weights.
  const double scale = longest > 0 ? stretch.seconds / longest : 0;
  for (Times& each : times.by_rank_)
    each = {scale * each.useful, scale * each.all, each.looks, scale * each.mpi_files,
            scale * each.files};
  return times;
}

void RankTimes::Add(const RankTimes& other) {
  for (size_t rank = 0; rank < by_rank_.size(); ++rank) {
    by_rank_[rank].useful += other.by_rank_[rank].useful;
    by_rank_[rank].all += other.by_rank_[rank].all;
    by_rank_[rank].looks += other.by_rank_[rank].looks;
    by_rank_[rank].mpi_files += other.by_rank_[rank].mpi_files;
    by_rank_[rank].files += other.by_rank_[rank].files;
  }
  pieces_.insert(pieces_.end(), other.pieces_.begin(), other.pieces_.end());
  seconds_ += other.seconds_;
}

Figures RankTimes::VitalsOf(const JobFacts& known, int rank) const {
  return LessSuspensions(known.vitals_of_rank(pieces_, rank));
}

double RankTimes::LoadOf(int rank) const {
  const Times& times = by_rank_[rank];
  return times.all > 0.75 * seconds_ ? std::min(times.useful / times.all, 1.0) : -1;
}

// By Hoeffding's bound, chance exceeds it for any rank in fewer than one stretch of a hundred.
double RankTimes::DoubtOf(int rank) const {
  const double looks = by_rank_[rank].looks;
  const auto ranks = static_cast<double>(by_rank_.size());
  return looks > 0 ? std::sqrt(std::log(100 * ranks) / (2 * looks)) : 0;
}

std::vector<Role> RolesOf(const JobFacts& known) {
  std::vector<Role> roles;
  std::vector<bool> has_role(known.job.ranks());
  for (const Node& node : known.nodes) {
    for (const v1::Heartbeat::Role& sent : node.heartbeat.roles()) {
      Role role = {sent.program(), {sent.sites().begin(), sent.sites().end()}};
      for (int rank : sent.ranks()) {
        if (!has_role[rank]) role.ranks.push_back(rank);
        has_role[rank] = true;
      }
      AddToRoles(std::move(role), roles);
    }
  }
  std::ranges::stable_sort(roles, std::greater(),
                           [](const Role& role) { return role.ranks.size(); });
  // Older agents tell of no roles.
  if (roles.empty()) roles.emplace_back();
  for (const v1::Rank& rank : known.ranks) {
    if (!has_role[rank.rank()]) roles.front().ranks.push_back(rank.rank());
  }
  return roles;
}

std::vector<Unevenness> Judge(const JobFacts& known, std::span<const Role> roles,
                              const RankTimes& times) {
  std::vector<Team> teams;
  for (const Role& role : roles) {
    if (teams.emplace_back(role, times).loads.empty()) teams.pop_back();
  }
  std::vector<Unevenness> found;
  if (teams.empty()) return found;
  const double level = std::ranges::max_element(teams, {}, &Team::mean)->mean;
  for (const Team& team : teams) {
    const Load& heaviest = team.loads.front();
    if (heaviest.share - level - times.DoubtOf(heaviest.rank) >= kLeastShare)
      found.push_back(WithinTeam(known, team, level));
  }
  if (std::optional<Unevenness> between = BetweenTeams(teams);
      between && between->lost_share - times.DoubtOf(between->heavy_rank) >= kLeastShare)
    found.push_back(*std::move(between));
  return found;
}

std::vector<std::string> WholeNodes(const JobFacts& known, const std::vector<int>& ranks) {
  std::map<std::string, int> others;
  for (int rank : ranks) {
    if (const v1::Rank* found = FindRank(known, rank)) --others[found->node()];
  }
  for (const v1::Rank& rank : known.ranks) {
    if (const auto node = others.find(rank.node()); node != others.end()) ++node->second;
  }
  std::vector<std::string> nodes;
  for (const auto& [node, count] : others) {
    if (count != 0) return {};
    nodes.push_back(node);
  }
  return nodes;
}

}  // namespace ranktap::diagnose
