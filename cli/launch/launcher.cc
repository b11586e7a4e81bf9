#include "cli/launch/launcher.h"

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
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
          "mca gmca"};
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

// Where the launcher's own flags are, in every context of an MPMD line. Whatever might be the
// program, or its arguments, is left out.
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
    if (word == "-genv" || word == "-env") {
      i += i + 1 < command.size() && absl::StrContains(command[i + 1], '=') ? 1 : 2;
    } else if (word == "-genvlist" || word == "-envlist" || word == "--export") {
      ++i;
    } else {
      i += ValuesAfter(launcher, word).value_or(0);
    }
  }
  return places;
}

void AddLibrary(std::string& preload, const std::string& library) {
  if (!absl::StrContains(preload, library)) absl::StrAppend(&preload, ":", library);
}

Words ForwardThroughHydra(Words command, Variables ours, const std::string& library) {
  bool is_withheld = false;
  ours["LD_PRELOAD"] = library;
  for (size_t i : PlacesOfFlags(Launcher::kHydra, command)) {
    if (i + 1 == command.size()) break;
    const std::string flag = command[i].substr(1);
    const bool is_list = flag == "genvlist" || flag == "envlist";
    is_withheld |= is_list || flag == "genvnone" || flag == "envnone";
    if (is_list && absl::StrContains(command[i + 1], "LD_PRELOAD")) ours.erase("LD_PRELOAD");
    if (flag != "genv" && flag != "env") continue;
    const size_t value = command[i + 1] == "LD_PRELOAD" ? i + 2 : i + 1;
    if (value >= command.size() ||
        (value == i + 1 && !absl::StartsWith(command[value], "LD_PRELOAD=")))
      continue;
    AddLibrary(command[value], library);
    if (flag == "genv") ours.erase("LD_PRELOAD");
  }
  if (!is_withheld) return command;
  for (const auto& [name, value] : ours)
    command.insert(command.begin() + 1, {"-genv", absl::StrCat(name, "=", value)});
  return command;
}

Words ForwardThroughSrun(Words command, const Variables& ours, const std::string& library) {
  for (size_t i : PlacesOfFlags(Launcher::kSrun, command)) {
    const bool is_joined = absl::StartsWith(command[i], "--export=");
    if (!is_joined && (command[i] != "--export" || ++i == command.size())) continue;
    const std::string list(absl::StripPrefix(command[i], "--export="));
    std::string mended;
    bool has_preload = false;
    for (std::string item : std::vector<std::string>(absl::StrSplit(list, ','))) {
      if (absl::StartsWith(item, "LD_PRELOAD=")) AddLibrary(item, library);
      has_preload |= absl::StartsWith(item, "LD_PRELOAD") || absl::EqualsIgnoreCase(item, "ALL");
      if (!absl::EqualsIgnoreCase(item, "NONE")) absl::StrAppend(&mended, item, ",");
    }
    if (!has_preload) absl::StrAppend(&mended, "LD_PRELOAD=", library, ",");
    for (const auto& [name, value] : ours) absl::StrAppend(&mended, name, ",");
    mended.pop_back();
    command[i] = absl::StrCat(is_joined ? "--export=" : "", mended);
  }
  return command;
}

}  // namespace

Launcher LauncherOf(const Words& command) {
  std::error_code error;
  const std::string file = fs::canonical(FindProgram(command[0]).value_or(""), error).filename();
  if (file == "orterun") return Launcher::kOpenMpi;
  if (file == "mpiexec.hydra") return Launcher::kHydra;
  return file == "srun" ? Launcher::kSrun : Launcher::kUnknown;
}

std::optional<std::string> SoleProgramOf(Launcher launcher, const Words& command) {
  const auto raises_doubt = [](const std::string& word) {
    return word == ":" || absl::StrContains(word, "RANKTAP_") ||
           absl::StrContains(word, "fork_agent");
  };
  if (launcher == Launcher::kUnknown || absl::c_any_of(command, raises_doubt)) return std::nullopt;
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

Words WithForwarding(Launcher launcher, Words command, const Variables& ours,
                     const std::string& library) {
  if (launcher == Launcher::kHydra) return ForwardThroughHydra(std::move(command), ours, library);
  if (launcher == Launcher::kSrun) return ForwardThroughSrun(std::move(command), ours, library);
  return command;
}

}  // namespace ranktap::cli
