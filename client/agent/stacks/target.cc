#include "client/agent/stacks/target.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/os/system.h"

namespace ranktap::agent {

std::string WhyHidden() {
  int scope = 0;
  if (absl::SimpleAtoi(ReadFile("/proc/sys/kernel/yama/ptrace_scope").value_or(""), &scope) &&
      scope > 0)
    return absl::StrCat("kernel.yama.ptrace_scope is ", scope, ", and must be 0");
  return "the system forbids reading the process, as after prctl(PR_SET_DUMPABLE, 0), in a setuid "
         "program (fs.suid_dumpable), or under a seccomp filter";
}

}  // namespace ranktap::agent
