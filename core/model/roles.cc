#include "core/model/roles.h"

#include <algorithm>
#include <utility>

namespace ranktap {
namespace {

constexpr size_t kMostRoles = 32;
constexpr size_t kMostSites = 64;

bool AreAlike(const Role& one, const Role& other) {
  const size_t fewer = std::min(one.sites.size(), other.sites.size());
  const size_t shared = std::ranges::count_if(
      one.sites, [&](uint32_t site) { return std::ranges::binary_search(other.sites, site); });
  return one.program == other.program && (fewer == 0 || 2 * shared > fewer);
}

void Join(const Role& from, Role& into) {
  into.ranks.insert(into.ranks.end(), from.ranks.begin(), from.ranks.end());
  for (uint32_t site : from.sites) {
    const auto place = std::ranges::lower_bound(into.sites, site);
    if (into.sites.size() < kMostSites && (place == into.sites.end() || *place != site))
      into.sites.insert(place, site);
  }
}

}  // namespace

void AddToRoles(Role role, std::vector<Role>& roles) {
  const auto is_like = [&](const Role& other) { return AreAlike(role, other); };
  const auto first = std::ranges::find_if(roles, is_like);
  if (first == roles.end()) {
    if (roles.size() == kMostRoles) return Join(role, roles.back());
    return roles.push_back(std::move(role));
  }
  // One with no sites is like any, and says nothing of whether those are alike.
  for (auto other = first + 1; other != roles.end() && !role.sites.empty();) {
    const bool joins = is_like(*other);
    if (joins) Join(*other, *first);
    other = joins ? roles.erase(other) : other + 1;
  }
  Join(role, *first);
}

}  // namespace ranktap
