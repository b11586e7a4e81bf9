#include "core/model/roles.h"

#include <algorithm>

#include "gtest/gtest.h"

namespace ranktap {
namespace {

using Groups = std::vector<std::vector<int32_t>>;

Groups GroupsOf(std::vector<Role> ranks) {
  std::vector<Role> roles;
  for (int32_t rank = 0; rank < std::ssize(ranks); ++rank)
    AddToRoles({ranks[rank].program, ranks[rank].sites, {rank}}, roles);
  Groups groups;
  for (const Role& role : roles) std::ranges::sort(groups.emplace_back(role.ranks));
  return groups;
}

TEST(Roles, TheEndsOfAChainStayWithItsMiddleInAnyOrder) {
  const Role left = {"a", {1, 2, 9}};
  const Role right = {"a", {3, 4, 9}};
  const Role middle = {"a", {1, 2, 3, 4, 9}};
  EXPECT_EQ(GroupsOf({left, middle, right}), (Groups{{0, 1, 2}}));
  EXPECT_EQ(GroupsOf({left, right, middle}), (Groups{{0, 1, 2}}));
}

TEST(Roles, OtherCallsOrAnotherProgramMakeAnotherRole) {
  EXPECT_EQ(GroupsOf({{"a", {1, 9}}, {"a", {2, 9}}, {"b", {2, 9}}, {"a", {2, 9}}, {"a", {}}}),
            (Groups{{0, 4}, {1, 3}, {2}}));
}

}  // namespace
}  // namespace ranktap
