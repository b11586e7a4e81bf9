#include <optional>

#include "absl/strings/str_cat.h"
#include "cli/commands/list.h"
#include "cli/launch/child.h"
#include "cli/launch/environment.h"
#include "cli/launch/helper.h"
#include "cli/launch/limits.h"
#include "cli/launch/private_collector.h"
#include "cli/launch/program.h"
#include "cli/rpc/daemon.h"
#include "cli/terminal/terminal.h"
#include "client/record/launcher.h"
#include "core/os/batch_job.h"
#include "core/os/status.h"
#include "core/os/variables.h"
#include "core/text/text.h"
#include "server/daemon/lease.h"

namespace ranktap::cli {
namespace {

struct Plan {
  Launch launch;
  Run run;
  std::optional<PrivateCollector> private_collector;
};

// Sees to it that the agents have a collector, and says where to look.
absl::Status ArrangeCollector(const Settings& settings, Plan& plan) {
  const Home& home = plan.run.home;
  if (settings.collector.empty() && !BatchJobId().empty() && !Lease::Holder(home)) {
    ASSIGN_OR_RETURN(plan.private_collector, PrivateCollector::Start(home, plan.run.id));
    plan.run.connection_file = plan.private_collector->connection_file();
    if (!settings.quiet)
      Say(absl::StrCat("to watch, run `ranktap report ", BatchJobId(),
                       "` or `ranktap serve` on a login node"));
    return absl::OkStatus();
  }
  if (settings.collector.empty()) RETURN_IF_ERROR(EnsureCollector(home));
  const absl::StatusOr<v1::Collector> connection = ReadConnectionFile(plan.run.connection_file);
  if (connection.ok() && !settings.quiet) Say(absl::StrCat("live at ", LinkForStderr(*connection)));
  if (!connection.ok() && !settings.collector.empty()) {
    Say(absl::StrCat(connection.status().message(), "; until that is mended, figures go to ",
                     home.journals().string()));
  }
  return absl::OkStatus();
}

// Nothing here may start a thread, since the job is yet to be forked.
absl::Status Prepare(const Invocation& invocation, Plan& plan) {
  const Settings& settings = invocation.settings;
  RETURN_IF_ERROR(CheckLimits(invocation.operands));
  ASSIGN_OR_RETURN(const Home home, OpenHome(settings));
  ASSIGN_OR_RETURN(RankEnvironment environment, RankEnvironment::For(invocation));
  plan.run = {RandomHex(8), invocation.operands, home, settings.ConnectionFile(), settings.quiet};
  RETURN_IF_ERROR(ArrangeCollector(settings, plan));

  if (plan.private_collector) environment.ours["RANKTAP_COLLECTOR"] = plan.run.connection_file;
  if (settings.reduce == Reduce::kAuto && AllRanksHaveTheLibrary(invocation.operands)) {
    environment.ours["RANKTAP_REDUCE"] = "mpi";
    environment.sets_up_tree = true;
  }
  if (settings.kill_on_stall < settings.stall_after)
    environment.ours["RANKTAP_STALL_AFTER"] = absl::FormatDuration(settings.kill_on_stall);
  environment.ours[kCommandVariable] = ShellLine(invocation.operands).substr(0, 2000);
  environment.ours[kRunIdVariable] = plan.run.id;
  plan.run.variables = environment.ours;
  plan.launch = environment.ToLaunch(invocation.operands);
  return absl::OkStatus();
}

// There is one of us for each rank, so none starts a collector or sums up, and few speak.
[[noreturn]] void BecomeRank(const Invocation& invocation) {
  const absl::Status home = OpenHome(invocation.settings).status();
  const absl::StatusOr<RankEnvironment> environment = RankEnvironment::For(invocation);
  if (!home.ok() && record::LauncherRank() == 0)
    Say(absl::StrCat("figures may be lost: ", home.message()));
  if ((invocation.settings.acts() || !invocation.settings.output.empty()) &&
      record::LauncherRank() == 0)
    Say("--output, --on-finding and --kill-on-stall cannot work behind a launcher; put `ranktap "
        "run` in "
        "front of it");
  if (environment.ok()) Become({invocation.operands, environment->ForRank()});
  const std::string local_rank = Variable("OMPI_COMM_WORLD_LOCAL_RANK") +
                                 Variable("MPI_LOCALRANKID") + Variable("SLURM_LOCALID") +
                                 Variable("FLUX_TASK_LOCAL_ID") + Variable("PALS_LOCAL_RANKID");
  if (local_rank.find_first_not_of('0') == std::string::npos)
    Say(absl::StrCat("this node is not measured: ", environment.status().message()));
  Become({invocation.operands, ForAnyProgram()});
}

// Said before the job starts, and not days later. The job itself may yet make the folder.
absl::StatusOr<std::optional<Destination>> OutputOfRun(const Settings& settings) {
  if (settings.output.empty()) return std::nullopt;
  if (settings.output.filename() == "-")
    return absl::InvalidArgumentError("--output: stdout is the job's; give a file");
  if (access(settings.output.parent_path().c_str(), W_OK) != 0)
    Say(SystemError(
            absl::StrCat("--output: as things stand, cannot write ", settings.output.string()))
            .message());
  return Destination::Of(settings.output, settings.format);
}

absl::StatusOr<int> RunMeasured(const Invocation& invocation) {
  const Words& command = invocation.operands;
  if (const absl::Status found = FindProgram(command[0]).status(); !found.ok()) {
    Say(found.message());
    return absl::IsNotFound(found) ? 127 : 126;
  }
  if (invocation.settings.disable) {
    setenv("RANKTAP_DISABLE", "yes", 1);
    Become({command, ForAnyProgram()});
  }
  if (record::LauncherRank() >= 0 && LauncherOf(command) == Launcher::kUnknown)
    BecomeRank(invocation);
  Plan plan;
  ASSIGN_OR_RETURN(const std::optional<Destination> output, OutputOfRun(invocation.settings));
  if (const absl::Status status = Prepare(invocation, plan); !status.ok()) {
    Say(absl::StrCat("the job is not measured: ", status.message()));
    // Or a program that links the library would try by itself, and warn again.
    for (const Setting& setting : AllSettings()) unsetenv(setting.Variable().c_str());
    Become({command, ForAnyProgram()});
  }
  plan.run.output = output;
  const pid_t child = StartChild(plan.launch);
  Helper helper(plan.run, invocation.settings, child);
  const int status =
      helper.Finish(AwaitChild(child, std::bind_front(&Helper::CommandMissed, &helper)));
  plan.private_collector.reset();
  ExitAs(status);
}

}  // namespace

Command RunCommand() {
  return {"run",
          "COMMAND...",
          "Run a command with its MPI jobs measured",
          "ranktap run --name melt -- mpirun -n 4 lmp -in in.melt",
          {},
          RunMeasured};
}

}  // namespace ranktap::cli
