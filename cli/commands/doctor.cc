#include <map>
#include <set>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "cli/commands/list.h"
#include "cli/commands/probe.h"
#include "cli/launch/environment.h"
#include "cli/launch/installation.h"
#include "cli/launch/program.h"
#include "cli/rpc/daemon.h"
#include "cli/terminal/terminal.h"
#include "core/os/batch_job.h"
#include "core/os/status.h"
#include "core/os/subprocess.h"
#include "core/text/text.h"

namespace ranktap::cli {
namespace {

// Starts a probe as each rank, just as `run` would start a program.
absl::StatusOr<std::vector<Probe>> LaunchProbes(const Invocation& invocation, const Home& home) {
  ASSIGN_OR_RETURN(const RankEnvironment environment, RankEnvironment::For(invocation));
  const fs::path mark = home.path / ("doctor-" + RandomHex(4));
  RETURN_IF_ERROR(ReplaceFile(mark, "seen?"));
  const absl::Cleanup remove_mark = [&] { unlink(mark.c_str()); };
  const fs::path probe = Installation::OfThisCommand().command();
  Words command = invocation.operands;
  command.insert(command.end(),
                 {probe, "doctor-probe", home.path, invocation.settings.ConnectionFile(), mark});
  ASSIGN_OR_RETURN(const fs::path launcher, FindProgram(command[0]));
  if (!invocation.operands.empty())
    command.push_back("--launcher=" + fs::absolute(launcher).string());
  if (invocation.Has("program")) {
    ASSIGN_OR_RETURN(const fs::path program, FindProgram(invocation.Get("program")));
    command.push_back("--program=" + fs::absolute(program).string());
  }
  const Launch launch = environment.ToLaunch(command);
  for (const auto& [name, value] : launch.variables) setenv(name.c_str(), value.c_str(), 1);

  const absl::StatusOr<std::string> output = OutputOf(launch.command, absl::Minutes(30));
  std::vector<Probe> probes;
  for (absl::string_view line : absl::StrSplit(output.value_or(""), '\n')) {
    const size_t at = line.find(kProbeMark);
    const auto json = nlohmann::json::parse(
        line.substr(std::min(at + sizeof kProbeMark - 1, line.size())), nullptr, false);
    if (at != absl::string_view::npos && json.is_object()) probes.push_back(json.get<Probe>());
  }
  if (!probes.empty()) return probes;
  const absl::string_view said = output.ok() ? *output : output.status().message();
  for (absl::string_view line : absl::StrSplit(said, '\n', absl::SkipEmpty())) {
    RETURN_IF_ERROR(Print(Wrap("  | ", line)));
  }
  return absl::UnavailableError(
      absl::StrCat(command[0], " could not start ", probe.string(),
                   " everywhere; check its flags, and that each node has that file"));
}

std::string Listed(const std::set<std::string>& nodes) {
  if (nodes.size() <= 4) return absl::StrJoin(nodes, ", ");
  return absl::StrCat(*nodes.begin(), " and ", Plural(nodes.size() - 1, "other node"));
}

absl::StatusOr<int> Doctor(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const Home home, OpenHome(invocation.settings));
  if (invocation.settings.collector.empty() && BatchJobId().empty())
    RETURN_IF_ERROR(EnsureCollector(home));
  const int64_t start = absl::ToUnixSeconds(absl::Now());
  ASSIGN_OR_RETURN(std::vector<Probe> probes, LaunchProbes(invocation, home));
  const int64_t end = absl::ToUnixSeconds(absl::Now());

  std::map<std::pair<std::string, std::string>, std::set<std::string>> nodes_by_result;
  bool has_failed = false;
  for (Probe& probe : probes) {
    if (probe.unix_seconds < start - 5 || probe.unix_seconds > end + 5) {
      probe.warnings.emplace_back(
          "Its clock is wrong, so its ranks' \"as of\" times will be too. Tell the administrator.");
    }
    has_failed |= !probe.failures.empty();
    for (const std::string& text : probe.failures)
      nodes_by_result[{"FAIL  ", text}].insert(probe.node);
    for (const std::string& text : probe.warnings)
      nodes_by_result[{"warn  ", text}].insert(probe.node);
    if (probe.failures.empty() && probe.warnings.empty()) {
      nodes_by_result
          [{"ok    ",
            "The library loads, the agent starts, the collector answers and the home is shared. "
            "Calls can be counted in " +
                absl::StrJoin(probe.counted_mpis, " and in ") + "."}]
              .insert(probe.node);
    }
  }
  std::string report;
  for (const auto& [result, nodes] : nodes_by_result)
    report += Wrap(result.first, absl::StrCat(Listed(nodes), ": ", result.second));
  if (invocation.operands.empty()) {
    report += "That was this host alone. To try the nodes: ranktap doctor -- srun -N 2\n";
  } else {
    report += has_failed ? "Do not use --reduce mpi until that is mended.\n"
                         : "Every rank had the library, so --reduce mpi is safe on these nodes.\n";
  }
  RETURN_IF_ERROR(Print(report));
  return has_failed ? 1 : 0;
}

}  // namespace

Command DoctorCommand() {
  return {"doctor",
          "[LAUNCHER...]",
          "Try the MPI, and the whole way from each node to the collector",
          "ranktap doctor -- srun -N 4",
          {{"program", "FILE",
            "Try the MPI that this program loads, in place of those that are found"}},
          Doctor};
}

}  // namespace ranktap::cli
