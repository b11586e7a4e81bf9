#include "client/agent/account/sightings.h"

#include <utility>

namespace ranktap::agent {

void Sightings::Add(const Sightings& later) {
  const auto add = [](Tally& into, const Tally& more) {
    for (const auto& [name, looks] : more) into[name] += looks;
  };
  blocked.looks += later.blocked.looks;
  blocked.in_mpi += later.blocked.in_mpi;
  blocked.on_gpu += later.blocked.on_gpu;
  add(blocked.files, later.blocked.files);
  running.looks += later.running.looks;
  running.spinning += later.running.spinning;
  running.on_gpu += later.running.on_gpu;
  add(running.files, later.running.files);
  add(mpi_files, later.mpi_files);
  add(moving_files, later.moving_files);
  inside = {inside.all_ns + later.inside.all_ns, inside.queued_ns + later.inside.queued_ns};
  outside = {outside.all_ns + later.outside.all_ns, outside.queued_ns + later.outside.queued_ns};
  team.looks += later.team.looks;
  for (int kind : {0, 1}) add(team.idle[kind], later.team.idle[kind]);
  for (const auto& [id, worker] : later.workers) {
    workers[id].looks += worker.looks;
    workers[id].useful += worker.useful;
  }
  working_threads = later.working_threads;
  team_size = later.team_size;
  obstacle = later.obstacle;
}

Sightings Sightings::Take() {
  Sightings none;
  none.working_threads = working_threads;
  none.team_size = team_size;
  none.obstacle = obstacle;
  std::swap(*this, none);
  return none;
}

}  // namespace ranktap::agent
