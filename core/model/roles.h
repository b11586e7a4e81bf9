// Sorts ranks into roles, such as the parts of a coupled model or an I/O server. Balance is judged
// within each. An agent sorts its node's ranks, and the collector joins the nodes' roles.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ranktap {

// See v1::Heartbeat::Role.
struct Role {
  std::string program;
  std::vector<uint32_t> sites;  // In ascending order.
  std::vector<int32_t> ranks;
};

// Joins it to all of `roles` that it is like. Two are alike if they have the same program, and over
// half of the sites of one are among the other's. So ranks at a domain's edge, which leave out some
// calls, and a first rank that adds some, stay with the rest.
void AddToRoles(Role role, std::vector<Role>& roles);

}  // namespace ranktap
