// What `ranktap doctor` starts in place of a program: tries the way from this node to the
// collector, and prints one line of JSON.

#include "cli/commands/probe.h"

#include <dlfcn.h>

#include <map>
#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "cli/commands/list.h"
#include "cli/launch/installation.h"
#include "cli/launch/installed_mpi.h"
#include "cli/launch/limits.h"
#include "cli/launch/program.h"
#include "cli/rpc/daemon.h"
#include "cli/terminal/terminal.h"
#include "client/mpi/abi.h"
#include "core/os/status.h"
#include "core/os/subprocess.h"

namespace ranktap::cli {
namespace {

void CheckRank(const Home& home, Probe& probe) {
  const Installation installation = Installation::OfThisCommand();
  if (const absl::Status loads = installation.Preload(home.path).status(); !loads.ok()) {
    probe.failures.push_back(absl::StrCat(
        loads.message(), ". Install ranktap at the same path on every node, built on the oldest."));
  } else if (Variable("RANKTAP_HOME") != home.path ||
             dlsym(RTLD_DEFAULT, "ranktap_begin") == nullptr) {
    probe.failures.emplace_back(
        "The launcher does not pass on LD_PRELOAD and the RANKTAP_ variables. Put `ranktap run --` "
        "after it, just before the program.");
  }
  // Started by hand, a sound agent only says who should start it.
  const absl::Status agent =
      OutputOf({installation.agent()}, absl::Seconds(30), std::vector<std::string>()).status();
  if (!absl::StartsWith(agent.message(), "ranktap-agent is started by")) {
    probe.failures.push_back(
        absl::StrCat("The agent does not start: ", agent.message(), ". Install ranktap again."));
  }
  if (const absl::Status limits = CheckFileSizeLimit(); !limits.ok())
    probe.failures.push_back(absl::StrCat(limits.message(), "."));
}

constexpr char kMpiMark[] = "\nranktap-mpi\t";

// By file, the version of each that can be counted, or nothing.
std::map<std::string, std::optional<std::string>> Try(const std::vector<std::string>& libraries) {
  std::map<std::string, std::optional<std::string>> tried;
  for (const std::string& library : libraries) {
    const std::string said =
        OutputOf({Installation::OfThisCommand().command(), "doctor-mpi", library},
                 absl::Seconds(30))
            .value_or("");
    const std::string line =
        std::pair<std::string, std::string>(absl::StrSplit(said, kMpiMark)).second;
    const std::vector<std::string> fields = absl::StrSplit(line.substr(0, line.find('\n')), '\t');
    if (!line.empty())
      tried[fields[0]] = fields.size() > 1 ? std::optional(fields[1]) : std::nullopt;
  }
  return tried;
}

void CheckMpi(const std::string& launcher, const fs::path& program, Probe& probe) {
  constexpr char kObserved[] = "so its calls cannot be counted. A job would only be observed.";
  const std::optional<Linkage> linkage = program.empty() ? std::nullopt : LinkageOf(program);
  if (std::error_code error; !program.empty() && !fs::exists(program, error))
    return probe.failures.push_back(program.string() + " is not there.");
  if (linkage && linkage->is_static)
    return probe.failures.push_back(program.string() + " is linked statically, " + kObserved);
  const bool starts_itself = linkage && linkage->has_interpreter;
  if (!program.empty() && !starts_itself)
    return probe.warnings.push_back(
        program.string() + " is no compiled program, so its MPI is not known and none was tried.");
  const auto libraries = starts_itself ? MpiLibrariesOf(program) : MpiLibrariesNear(launcher);
  if (!libraries.ok())
    return probe.failures.push_back(
        absl::StrCat(libraries.status().message(), ". Load its modules."));
  const auto tried = Try(*libraries);
  for (const auto& [file, version] : tried) {
    version ? probe.counted_mpis.push_back(absl::StrCat(file, " (", *version, ")"))
            : probe.failures.push_back(absl::StrCat(file, " ", mpi::kUnknownAbi, ", ", kObserved));
  }
  if (!tried.empty()) return;
  probe.warnings.push_back(
      starts_itself
          ? program.string() + " loads no shared MPI library when it starts, so none was tried."
          : "No MPI library could be loaded, so none was tried. Load your MPI's module, or name "
            "your program with --program.");
}

absl::StatusOr<int> RunMpiProbe(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const LoadedMpi mpi, LoadedMpi::From(invocation.operands[0]));
  RETURN_IF_ERROR(
      Print(absl::StrCat(kMpiMark, mpi.file, mpi.can_be_counted ? "\t" + mpi.version : "", "\n")));
  return 0;
}

void CheckDelivery(const Home& home, const fs::path& connection_file, const fs::path& mark,
                   Probe& probe) {
  const bool is_shared = fs::exists(mark);
  const fs::path trial = mark.string() + RandomHex(4);
  const absl::Status journals =
      is_shared ? ReplaceFile(trial, "trial")
                : absl::NotFoundError(absl::StrCat(home.path.string(), " is another folder there"));
  unlink(trial.c_str());
  const absl::StatusOr<v1::Collector> connection = ReadConnectionFile(connection_file);
  const absl::StatusOr<Client> client =
      connection.ok() ? Client::Connect(*connection, absl::Seconds(3)) : connection.status();
  const absl::Status collector = client.ok() ? client->GetCollector().status() : client.status();

  if (!collector.ok() && !journals.ok()) {
    probe.failures.push_back(
        absl::StrCat("Figures have no way out: ", collector.message(), ", and ", journals.message(),
                     ". Set RANKTAP_HOME to a folder that all nodes share, or copy collector.json "
                     "to each and name it with --collector."));
  } else if (!collector.ok()) {
    probe.warnings.push_back(
        absl::StrCat("Figures will go by journals in the home, a little later, since ",
                     collector.message(), "."));
  } else if (!journals.ok()) {
    probe.warnings.push_back(
        absl::StrCat("Figures will be lost if a job ends while the collector is down, since ",
                     journals.message(), "."));
  }
}

absl::StatusOr<int> RunProbe(const Invocation& invocation) {
  const Home home{invocation.operands[0]};
  Probe probe{NodeName(), absl::ToUnixSeconds(absl::Now())};
  CheckRank(home, probe);
  CheckMpi(invocation.Get("launcher"), invocation.Get("program"), probe);
  CheckDelivery(home, invocation.operands[1], invocation.operands[2], probe);
  const std::string json =
      nlohmann::json(probe).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  RETURN_IF_ERROR(Print(absl::StrCat(kProbeMark, json, "\n")));
  return 0;
}

}  // namespace

Command ProbeCommand() {
  return {"doctor-probe",
          "HOME CONNECTION_FILE MARK",
          nullptr,
          "",
          {{"launcher", "FILE", ""}, {"program", "FILE", ""}},
          RunProbe};
}

Command MpiProbeCommand() { return {"doctor-mpi", "LIBRARY", nullptr, "", {}, RunMpiProbe}; }

}  // namespace ranktap::cli
