// The processes that started this node's ranks: mpirun or its daemon, and all above it. The Agent
// watches them, because ranks whose launcher has gone die in ways that look like faults of their
// own.

#pragma once

#include <map>
#include <set>
#include <vector>

#include "client/agent/proc/process.h"

namespace ranktap::agent {

class Launchers {
 public:
  // Adds the rank's ancestors, but for those in its process group, which end with it.
  void AddThoseOf(const Process& rank);

  // A script that has put the job in the background may well exit, and that means nothing.
  struct Exits {
    bool of_a_daemon = false;     // That which started a rank.
    bool any_was_killed = false;  // By a signal from outside.
  };
  // Those since the last call.
  Exits NoticeExits();
  // One of these becomes readable when one exits. See Process::exit_descriptor().
  std::vector<int> descriptors() const;

 private:
  std::map<pid_t, Process> living_;
  std::set<pid_t> daemons_;
};

}  // namespace ranktap::agent
