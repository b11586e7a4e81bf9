// Builds the JobFacts of an imaginary job, as agents would have reported it. Only the rules' tests
// and the wait graph's benchmark use it.

#pragma once

#include <string>

#include "absl/strings/str_cat.h"
#include "core/wire/codec.h"
#include "server/diagnose/assess.h"
#include "server/diagnose/job_facts.h"

namespace ranktap::diagnose {

// Its ranks run and advance until told otherwise. It has run for 1,000 s, and its limit is 60 s.
struct MadeUpJob : JobFacts {
  using Standing = v1::Standing;

  explicit MadeUpJob(int size, int ranks_per_node = 128) : ranks_per_node(ranks_per_node) {
    job.set_ranks(size);
    job.set_mpi_library("made up");
    job.set_period_ns(kSecondNs);
    job.set_stall_after_ns(60 * kSecondNs);
    now_ns = 1000 * kSecondNs;
    for (int number = 0; number < size; ++number) {
      if (number % ranks_per_node == 0)
        nodes.emplace_back().heartbeat.set_name(absl::StrCat("n", number / ranks_per_node));
      v1::Rank& rank = ranks.emplace_back();
      rank.set_rank(number);
      rank.set_node(nodes.back().heartbeat.name());
      rank.set_state(v1::Rank::RUNNING);
    }
    Assess(ranks, job);
  }

  // For 300 s, after nine collectives on the world.
  Standing& Stand(int rank, Standing::Activity activity, const std::string& function = "") {
    Standing& standing = *nodes[rank / ranks_per_node].heartbeat.add_standings();
    standing.set_rank(rank);
    standing.set_activity(activity);
    standing.set_idle_ns(300 * kSecondNs);
    standing.set_io_idle_ns(standing.idle_ns());
    standing.mutable_place()->set_function(function);
    Join(standing, 1, rank, job.ranks());
    return standing;
  }

  static Standing::Membership& Join(Standing& standing, uint64_t id, int number, int size) {
    Standing::Membership& membership = *standing.add_memberships();
    membership.set_id(id);
    membership.set_number(number);
    membership.set_size(size);
    membership.set_collectives(9);
    return membership;
  }

  // In the tenth, of the communicator that it joined last.
  static void Enter(Standing& standing, const std::string& function) {
    Standing::Membership& membership = *standing.mutable_memberships()->rbegin();
    membership.set_collectives(10);
    membership.add_functions(function);
    Standing::Wait& wait = *standing.add_waits();
    wait.set_kind(Standing::Wait::COLLECTIVE);
    wait.set_communicator(membership.id());
    wait.set_sequence(10);
  }

  void InCollective(int rank, const std::string& function = "MPI_Allreduce") {
    Enter(Stand(rank, Standing::BLOCKED, function), function);
  }

  static Standing& Await(Standing& standing, Standing::Wait::Kind kind, int peer, int tag = 5) {
    Standing::Wait& wait = *standing.add_waits();
    wait.set_kind(kind);
    wait.set_communicator(standing.memberships().rbegin()->id());
    wait.set_peer(peer);
    wait.set_tag(tag);
    return standing;
  }

  Standing& Receiving(int rank, int from) {
    return Await(Stand(rank, Standing::BLOCKED, "MPI_Recv"), Standing::Wait::RECEIVE, from);
  }

  // Each rank waits for both its neighbours, and is one round ahead of the one nearer to `origin`.
  void InHalo(int rank, int origin) {
    Standing& standing = Stand(rank, Standing::BLOCKED, "MPI_Waitall");
    const int distance = std::abs(rank - origin);
    standing.set_visits(100 + std::min(distance, job.ranks() - distance));
    for (int peer : {rank + 1, rank + job.ranks() - 1})
      Await(standing, Standing::Wait::RECEIVE, peer % job.ranks());
  }

  int ranks_per_node;
};

}  // namespace ranktap::diagnose
