#include "server/diagnose/lateness.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/str_format.h"
#include "core/text/text.h"

namespace ranktap::diagnose {
namespace {

using enum Account::Part;

std::pair<const char*, const char*> VerbsFor(Account::Part part, const Figures& vitals) {
  const uint64_t read = vitals[kProcessReadBytes] + vitals[kReadBytes];
  const uint64_t written = vitals[kProcessWrittenBytes] + vitals[kWrittenBytes];
  if (part == kFiles && written > 4 * read) return {"writes files", "wrote files"};
  if (part == kFiles && read > 4 * written) return {"reads files", "read files"};
  if (part == kFiles) return {"reads or writes files", "read or wrote files"};
  if (part == kGpuWait) return {"waits for a GPU", "waited for a GPU"};
  if (part == kNoCore) return {"waits for a core", "waited for a core"};
  if (part == kCompute) return {"computes", "computed"};
  if (SleepsBesideWorkers(vitals)) return {"waits for its threads", "waited for its threads"};
  return {"sleeps", "slept"};
}

const char* AdviceFor(Account::Part part, const Figures& vitals) {
  if (part == kFiles)
    return "Read and write less, or less often, or share it among the ranks, as with MPI-IO or "
           "parallel HDF5. The report's FILES names the files.";
  if (part == kGpuWait)
    return "Give its GPU less of the work, or look whether other ranks share that GPU.";
  if (part == kNoCore)
    return "Give each rank and thread a core of its own: see the launcher's --bind-to, --map-by or "
           "--cpus-per-task.";
  if (part == kSleep && !SleepsBesideWorkers(vitals))
    return "Look at what it waits for: a timer, a lock, a pipe, a socket or a child process. "
           "`ranktap stacks` shows the line.";
  return nullptr;
}

void BlameNode(const Figures& late, const Figures& usual, const std::string& node,
               Lateness& found) {
  const auto share = [](const Figures& of, Metric metric) {
    return of.Number(metric) / std::max(of.Number(kTime), 1.0);
  };
  const double surplus = found.late_share - found.usual_share;
  const double swapped_per_second = 1e9 * share(late, kSwappedInBytes);
  const double gigahertz[] = {1e6 * share(late, kMegacycles), 1e6 * share(usual, kMegacycles)};
  const char* exclude =
      "The node is the cause: try another, as with --exclude, or tell its administrators.";
  if (found.part == kNoCore && share(late, kThrottledTime) > surplus / 2) {
    found.node_cause = ", under a limit on the CPU time of its cgroup";
    found.advice = "Ask for more cores, or raise the container's limit on CPU time.";
  } else if (found.part == kNoCore && share(late, kOthersCpuTime) > surplus / 2) {
    found.node_cause =
        absl::StrFormat(", with processes outside the job taking %s of its cores on %s",
                        FormatShare(share(late, kOthersCpuTime), 1), node);
    found.advice =
        "See with `top` what else runs on that node. Ask for whole nodes, or try another.";
  } else if (share(late, kMemoryStallTime) > surplus / 2 || swapped_per_second > 1e6) {
    found.node_cause =
        swapped_per_second > 1e6
            ? absl::StrFormat(", with %s swapping in %s a second", node,
                              FormatBytes(swapped_per_second))
            : absl::StrFormat(", with processes on %s stalled for want of memory %s of the time",
                              node, FormatShare(std::min(share(late, kMemoryStallTime), 1.0), 1));
    found.advice = "Ask for more memory, or put fewer ranks on a node.";
  } else if (found.part == kCompute && gigahertz[0] > 0 && gigahertz[0] < 0.9 * gigahertz[1]) {
    found.node_cause = absl::StrFormat(", with its core on %s at %.2f GHz against %.2f", node,
                                       gigahertz[0], gigahertz[1]);
    // A lower clock may explain only a little of it.
    if (2 * (gigahertz[1] / gigahertz[0] - 1) * found.usual_share > surplus) found.advice = exclude;
  }
}

}  // namespace

Lateness Lateness::Of(const Figures& late, const Figures& usual, const std::string& node) {
  Lateness found;
  const std::optional<Account> ours = Account::Of(late);
  const std::optional<Account> theirs = Account::Of(usual);
  if (!ours || !theirs) return found;
  // MPI's file calls are inside MPI, and so no part of what the ranks are compared by.
  const auto outside = [](const Account& account, const Figures& vitals, Account::Part part) {
    return std::max(account.ns(part) - (part == kFiles ? vitals.Number(kIoTime) : 0), 0.0) /
           vitals.Number(kTime);
  };
  const Account::Part part = std::ranges::max(
      std::array{kCompute, kFiles, kGpuWait, kSleep, kNoCore}, {}, [&](Account::Part each) {
        return outside(*ours, late, each) - outside(*theirs, usual, each);
      });
  found.part = part;
  std::tie(found.does, found.did) = VerbsFor(part, late);
  found.late_share = outside(*ours, late, part);
  found.usual_share = outside(*theirs, usual, part);
  found.advice = AdviceFor(part, late);
  BlameNode(late, usual, node, found);
  return found;
}

}  // namespace ranktap::diagnose
