#include "cli/launch/launcher.h"

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "cli/launch/program.h"

namespace ranktap::cli {
namespace {

// Flags that cannot make ranks differ in their program or our variables, without their dashes:
// those that take no value, one value and two.
struct HarmlessFlags {
  const char* by_values[3];
};

HarmlessFlags HarmlessFlagsOf(Launcher launcher) {
  switch (launcher) {
    case Launcher::kOpenMpi:
      return {
          "oversubscribe allow-run-as-root report-bindings use-hwthread-cpus tag-output "
          "display-map pernode q quiet",
          "n np c N npernode H host hostfile machinefile rankfile bind-to map-by rank-by x",
          "mca gmca prtemca pmixmca"};
    case Launcher::kHydra:
      return {"l prepend-rank print-all-exitcodes",
              "n np ppn f hostfile machinefile hosts bind-to map-by launcher launcher-exec iface",
              ""};
    case Launcher::kSrun:
      return {"l label u unbuffered O overcommit overlap exact",
              "n ntasks N nodes c cpus-per-task ntasks-per-node mpi cpu-bind m distribution p "
              "partition t time "
              "A account J job-name w nodelist mem mem-per-cpu gres gpus gpus-per-task hint",
              ""};
    case Launcher::kOther:
    case Launcher::kUnknown:
      break;
  }
  return {"", "", ""};
}

// How many words after this flag are its values; nothing if it is not known to be harmless.
std::optional<size_t> ValuesAfter(Launcher launcher, absl::string_view word) {
  const bool is_long = absl::ConsumePrefix(&word, "--");
  absl::ConsumePrefix(&word, "-");
  size_t end = word.find('=');
  if (launcher == Launcher::kSrun && !is_long && word.size() > 1) end = 1;  // -n4
  const HarmlessFlags flags = HarmlessFlagsOf(launcher);
  for (size_t values = 0; values < 3; ++values) {
    const std::vector<absl::string_view> names =
        absl::StrSplit(flags.by_values[values], ' ', absl::SkipEmpty());
    if (!absl::c_linear_search(names, word.substr(0, end))) continue;
    if (end == absl::string_view::npos) return values;
    if (values == 1) return 0;
  }
  return std::nullopt;
}

// Whether it is one of the other flags that are known to take the next word as their value.
bool TakesValue(Launcher launcher, absl::string_view flag) {
  constexpr char kOfHydra[] =
      "wdir gwdir path gpath host hostlist bootstrap bootstrap-exec rmk demux membind perhost grr "
      "outfile-pattern errfile-pattern prepend-pattern configfile genvlist envlist nameserver";
  constexpr char kOfSrun[] =
      "B C D d e F G i L M o q r S T W x bb begin chdir clusters comment constraint "
      "cores-per-socket "
      "cpu-freq cpus-per-gpu deadline dependency epilog error exclude export gpu-bind gpu-freq "
      "gpus-per-node gpus-per-socket gres-flags het-group input jobid licenses mail-type mail-user "
      "mem-bind mem-per-gpu network ntasks-per-core ntasks-per-gpu ntasks-per-socket open-mode "
      "output prolog qos relative reservation signal sockets-per-node task-epilog task-prolog "
      "threads-per-core time-min tmp tres-per-task wait wckey";
  const std::vector<absl::string_view> names =
      absl::StrSplit(launcher == Launcher::kHydra ? kOfHydra : kOfSrun, ' ');
  return absl::c_linear_search(names, flag);
}

// Open MPI 5's is a small program that becomes prte, and Intel's a script around Hydra.
Launcher KindOfMpirun(const fs::path& file) {
  const std::string contents = ReadFile(file).value_or("");
  if (absl::StrContains(contents, "OMPI_PRTERUN")) return Launcher::kOpenMpi;
  return absl::StrContains(contents, "mpiexec.hydra \"$@\"") ? Launcher::kHydra : Launcher::kOther;
}

}  // namespace

Launcher LauncherOf(const Words& command) {
  std::error_code error;
  const fs::path path = fs::canonical(FindProgram(command[0]).value_or(""), error);
  const std::string file = path.filename();
  if (file == "orterun" || file == "prte") return Launcher::kOpenMpi;
  if (file == "mpiexec.hydra") return Launcher::kHydra;
  if (file == "srun") return Launcher::kSrun;
  if (file.starts_with("mpirun") || file.starts_with("mpiexec")) return KindOfMpirun(path);
  return file == "flux" || file == "aprun" || file == "jsrun" ? Launcher::kOther
                                                              : Launcher::kUnknown;
}

absl::string_view WithoutDashes(absl::string_view flag) {
  return absl::StripPrefix(absl::StripPrefix(flag, "-"), "-");
}

std::vector<size_t> PlacesOfFlags(Launcher launcher, const Words& command) {
  std::vector<size_t> places;
  for (size_t i = 1; i < command.size(); ++i) {
    const std::string& word = command[i];
    if (!word.starts_with('-')) {
      if (launcher != Launcher::kHydra) break;
      i = std::find(command.begin() + i, command.end(), ":") - command.begin();
      continue;
    }
    places.push_back(i);
    const absl::string_view flag = WithoutDashes(word);
    if (flag == "genv" || flag == "env") {
      i += i + 1 < command.size() && absl::StrContains(command[i + 1], '=') ? 1 : 2;
    } else if (TakesValue(launcher, flag)) {
      ++i;
    } else {
      i += ValuesAfter(launcher, word).value_or(0);
    }
  }
  return places;
}

std::optional<std::string> SoleProgramOf(Launcher launcher, const Words& command) {
  const auto raises_doubt = [](const std::string& word) {
    return word == ":" || absl::StrContains(word, "RANKTAP_") ||
           absl::StrContains(word, "fork_agent") || absl::StrContains(word, "exec_agent");
  };
  if (launcher == Launcher::kUnknown || launcher == Launcher::kOther ||
      absl::c_any_of(command, raises_doubt))
    return std::nullopt;
  for (size_t i = 1; i < command.size(); ++i) {
    if (!absl::StartsWith(command[i], "-")) return command[i];
    const std::optional<size_t> values = ValuesAfter(launcher, command[i]);
    if (!values) break;
    i += *values;
  }
  return std::nullopt;
}

int64_t RanksAskedFor(Launcher launcher, const Words& command) {
  int64_t sum = 0;
  for (size_t i = 1; launcher != Launcher::kUnknown && i + 1 < command.size(); ++i) {
    const bool gives_ranks = absl::c_linear_search(Words{"-n", "-np", "--n", "--np"}, command[i]);
    if (uint32_t ranks = 0; gives_ranks && absl::SimpleAtoi(command[i + 1], &ranks)) sum += ranks;
  }
  return sum;
}

}  // namespace ranktap::cli
