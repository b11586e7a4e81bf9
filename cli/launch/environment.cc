#include "cli/launch/environment.h"

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "cli/launch/apptainer.h"
#include "cli/launch/fork_agent.h"
#include "cli/launch/forwarding.h"
#include "cli/launch/installation.h"
#include "cli/launch/program.h"
#include "core/os/sanitizer.h"
#include "core/os/status.h"
#include "core/os/variables.h"

namespace ranktap::cli {

namespace {

std::string ListWith(const char* variable, const std::string& last) {
  const std::string theirs = Variable(variable);
  return absl::StrContains(theirs, last) ? theirs
                                         : absl::StrCat(theirs, theirs.empty() ? "" : ":", last);
}

// sbatch sets the first from its own --export, and srun takes either for its own.
constexpr const char* kExportLists[] = {"SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV"};

// What must reach the ranks besides the library.
Variables ToForward(const Variables& ours) {
  Variables forwarded = ours;
  forwarded["PYTHONPATH"] = Installation::OfThisCommand().python();
  if (const std::string theirs = Variable("SLURM_TASK_EPILOG");
      !theirs.empty() && !absl::EndsWith(theirs, "/ranktap/task-epilog"))
    forwarded[kTaskEpilogVariable] = theirs;
  return forwarded;
}

}  // namespace

Variables ForAnyProgram() {
  return {{"PYTHONPATH", ListWith("PYTHONPATH", Installation::OfThisCommand().python())}};
}

Variables SettingsAsVariables(const Invocation& invocation) {
  Variables ours = invocation.variables;
  for (const Setting& setting : AllSettings()) {
    const std::string value = Variable(setting.Variable().c_str());
    if (setting.IsFor("env") && !value.empty()) ours.emplace(setting.Variable(), value);
  }
  // Ranks may start in another folder.
  const Settings& settings = invocation.settings;
  ours["RANKTAP_HOME"] = settings.home;
  if (!settings.collector.empty()) ours["RANKTAP_COLLECTOR"] = settings.collector;
  return ours;
}

absl::StatusOr<RankEnvironment> RankEnvironment::For(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const fs::path library,
                   Installation::OfThisCommand().Preload(invocation.settings.home));
  return RankEnvironment{library, SettingsAsVariables(invocation),
                         invocation.settings.reduce == Reduce::kMpi};
}

Variables RankEnvironment::ForRank() const {
  Variables variables = ours;
  variables.merge(ForAnyProgram());
  variables.merge(ForApptainer(ours, library));
  variables["LD_PRELOAD"] = PreloadWith(Variable("LD_PRELOAD"), library);
  variables["ASAN_OPTIONS"] = ListWith("ASAN_OPTIONS", kAsanOption);
  return variables;
}

Variables RankEnvironment::ForLauncher() const {
  Variables variables = ForRank();
  variables.merge(ForkAgentVariables(ours, library, Installation::OfThisCommand().python()));
  variables["SLURM_TASK_EPILOG"] = Installation::OfThisCommand().task_epilog();
  // In Slurm 22.05, for one, the default fence waits for no other node if a step has fewer nodes
  // than TreeWidth. MPI_Init then returns early, and the tree's first message crashes a rank of
  // Open MPI that is still starting.
  if (sets_up_tree && Variable("SLURM_PMIX_FENCE").empty()) variables["SLURM_PMIX_FENCE"] = "ring";
  const Variables forwarded = ToForward(ours);
  variables.insert(forwarded.begin(), forwarded.end());
  for (const char* name : kExportLists) {
    if (!Variable(name).empty())
      variables[name] = ExportListWith(Variable(name), forwarded, library);
  }
  return variables;
}

Launch RankEnvironment::ToLaunch(const Words& command) const {
  Variables forwarded = ToForward(ours);
  if (absl::c_any_of(command,
                     [](const std::string& word) { return absl::StrContains(word, "PYTHONPATH"); }))
    forwarded.erase("PYTHONPATH");
  const Launcher launcher = LauncherOf(command);
  Launch launch = {WithForwarding(launcher, command, forwarded, library), ForLauncher()};
  SpareWritableContainer(command, launch.variables);
  // With `--export=ALL,NAME=VALUE`, srun prefers a variable that it has, so we must not add it.
  for (const std::string& item : launcher == Launcher::kSrun ? ExportedBy(command) : Words()) {
    const std::string name = item.substr(0, item.find('='));
    if (name != item && std::getenv(name.c_str()) == nullptr) launch.variables.erase(name);
  }
  return launch;
}

bool AllRanksHaveTheLibrary(const Words& command) {
  const Launcher launcher = LauncherOf(command);
  // Under this, srun may pass our variables to some ranks and not to others.
  const auto withholds = [](const char* name) {
    return !absl::c_linear_search(Words{"", "ALL"}, Variable(name));
  };
  if (launcher == Launcher::kSrun && absl::c_any_of(kExportLists, withholds)) return false;
  const std::optional<std::string> name = SoleProgramOf(launcher, command);
  const absl::StatusOr<fs::path> program = name ? FindProgram(*name) : absl::NotFoundError("");
  const std::optional<Linkage> linkage = program.ok() ? LinkageOf(*program) : std::nullopt;
  if (!linkage) return false;
  // Behind MPI in the list, it would see no call wherever the preload failed.
  const auto first = absl::c_find_if(linkage->libraries, [](const std::string& library) {
    return library == "libranktap.so" || absl::StartsWith(library, "libmpi");
  });
  return first != linkage->libraries.end() && *first == "libranktap.so";
}

}  // namespace ranktap::cli
