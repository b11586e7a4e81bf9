#include "client/agent/proc/launchers.h"

#include <sys/wait.h>

#include <utility>

#include "core/model/job_end.h"

namespace ranktap::agent {

void Launchers::AddThoseOf(const Process& rank) {
  const Process::Family own = rank.ReadFamily();
  bool is_nearest = true;
  for (pid_t pid = own.parent; pid > 1 && !living_.contains(pid);) {
    Process ancestor(pid);
    const Process::Family family = ancestor.ReadFamily();
    if (family.group != own.group) {
      living_.emplace(pid, std::move(ancestor));
      if (std::exchange(is_nearest, false)) daemons_.insert(pid);
    }
    pid = family.parent;
  }
}

Launchers::Exits Launchers::NoticeExits() {
  Exits exits;
  std::erase_if(living_, [&](const auto& entry) {
    if (!entry.second.HasExited()) return false;
    const int status = entry.second.ExitStatus().value_or(0);
    exits.of_a_daemon |= daemons_.erase(entry.first) > 0;
    exits.any_was_killed |=
        WIFSIGNALED(status) && (WTERMSIG(status) == SIGKILL || AsksToEnd(WTERMSIG(status)));
    return true;
  });
  return exits;
}

std::vector<int> Launchers::descriptors() const {
  std::vector<int> descriptors;
  descriptors.reserve(living_.size());
  for (const auto& [pid, process] : living_) descriptors.push_back(process.exit_descriptor());
  return descriptors;
}

}  // namespace ranktap::agent
