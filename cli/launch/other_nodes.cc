#include "cli/launch/other_nodes.h"

#include <unistd.h>

#include <cstring>
#include <set>
#include <sstream>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "cli/launch/program.h"
#include "client/agent/proc/process.h"
#include "core/os/subprocess.h"

namespace ranktap::cli {
namespace {

constexpr absl::Duration kSlurmAnswersWithin = absl::Seconds(30);

struct QueuedJob {
  SlurmJob job;
  uid_t owner = 0;
  std::string state;
};

absl::StatusOr<std::vector<QueuedJob>> Queue(const std::string& filter) {
  const absl::StatusOr<std::string> text =
      OutputOf({"squeue", "--noheader", filter, "--format=%A %D %U %T %j"}, kSlurmAnswersWithin);
  if (!text.ok()) return text.status();
  std::vector<QueuedJob> jobs;
  for (absl::string_view line : absl::StrSplit(*text, '\n')) {
    std::istringstream words{std::string(line)};
    if (QueuedJob each; words >> each.job.id >> each.job.nodes >> each.owner >> each.state) {
      std::getline(words >> std::ws, each.job.name);
      jobs.push_back(std::move(each));
    }
  }
  return jobs;
}

fs::path ProcFolder(pid_t pid) { return absl::StrCat("/proc/", pid); }

// The values of a setting, which is one of these words before its value, or else a variable.
Words ValuesOf(const Words& arguments, const Words& flags, const agent::Environment& environment,
               const Words& variables) {
  Words values;
  for (size_t i = 1; i < arguments.size(); ++i) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(
        absl::StripPrefix(absl::StripPrefix(arguments[i], "-"), "-"), absl::MaxSplits('=', 1));
    const bool is_flag = arguments[i].starts_with('-') || arguments[i - 1].ends_with("mca");
    if (!is_flag || !absl::c_linear_search(flags, parts.first)) continue;
    if (!parts.second.empty() || i + 1 < arguments.size())
      values.push_back(parts.second.empty() ? arguments[i + 1] : parts.second);
  }
  for (const std::string& name : variables) {
    if (values.empty() && environment(name.c_str()) != nullptr)
      values.push_back(environment.Get(name.c_str()));
  }
  return values;
}

// The launcher's arguments without the programs and theirs, in which `-f` or `--host` may mean
// anything. A program is the first word that names one, unless it says how to reach nodes.
Words OwnArgumentsOf(pid_t launcher, const agent::Environment& environment) {
  const auto is_program = [&](const std::string& word) {
    return absl::c_any_of(Words(absl::StrSplit(environment.Get("PATH") + ":.", ':')),
                          [&](const std::string& folder) {
                            return FindProgram(ProcFolder(launcher) / "cwd" / folder / word).ok();
                          });
  };
  const Words all = agent::Process(launcher).Arguments();
  Words own = {all[0]};
  for (auto word = all.begin() + 1; word < all.end(); ++word) {
    const bool is_setting =
        absl::c_any_of(Words{"agent", "launcher", "bootstrap", "-exec", "plm", "rmk"},
                       [&](const std::string& end) { return word[-1].ends_with(end); });
    if (is_setting || word->starts_with('-') || !is_program(*word)) {
      own.push_back(*word);
    } else if ((word = std::find(word, all.end(), ":")) == all.end()) {
      break;
    }
  }
  return own;
}

// Hydra cuts its list of hosts into pieces where it lies, so that "a:1,b:1" reads as four words.
Words PiecesOfHostList(const Words& arguments) {
  Words pieces;
  auto word = absl::c_find_if(arguments, [](const std::string& each) {
    return each.starts_with('-') && (each.ends_with("-hosts") || each.ends_with("-hostlist"));
  });
  while (word != arguments.end() && ++word != arguments.end() && !word->starts_with('-')) {
    if (!absl::c_all_of(*word, absl::ascii_isdigit)) pieces.push_back(*word);
  }
  return pieces;
}

}  // namespace

absl::StatusOr<SlurmJob> SlurmJob::Called(const std::string& name) {
  const absl::StatusOr<std::vector<QueuedJob>> jobs = Queue("--jobs=" + name);
  if (!jobs.ok() && FindProgram("squeue").ok() &&
      !absl::StrContains(jobs.status().message(), "Invalid job id"))
    return absl::UnavailableError(
        absl::StrCat("cannot ask Slurm: ",
                     jobs.status().message().substr(jobs.status().message().rfind('\n') + 1)));
  if (!jobs.ok() || jobs->empty()) return absl::NotFoundError("Slurm has no job " + name);
  // An array's own id is also that of its last task.
  const auto same =
      absl::c_find_if(*jobs, [&](const QueuedJob& each) { return each.job.id == name; });
  if (jobs->size() > 1 && (same == jobs->end() || same->state != "RUNNING"))
    return absl::InvalidArgumentError(
        absl::StrCat("Slurm's job ", name, " has several parts; name one, as `squeue` lists it"));
  const QueuedJob& found = same == jobs->end() ? jobs->front() : *same;
  if (found.owner != geteuid())
    return absl::PermissionDeniedError(
        absl::StrCat("Slurm's job ", name, " is another user's; only its owner can attach to it"));
  if (found.state != "RUNNING")
    return absl::FailedPreconditionError(absl::StrCat(
        "Slurm's job ", name, " is ", absl::AsciiStrToLower(found.state), ", and not running"));
  return found.job;
}

std::vector<SlurmJob> SlurmJob::Ours() {
  std::vector<SlurmJob> ours;
  for (const QueuedJob& each :
       Queue(absl::StrCat("--user=", geteuid())).value_or(std::vector<QueuedJob>())) {
    if (each.state == "RUNNING") ours.push_back(each.job);
  }
  return ours;
}

Words SlurmJob::StepOnEachNode() const {
  // If we are in an allocation, its variables would shape the step.
  Words words = {"env"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string variable(*entry, std::strcspn(*entry, "="));
    const bool finds_slurm = variable.starts_with("SLURM_CONF") || variable == "SLURM_JWT";
    if ((variable.starts_with("SLURM_") && !finds_slurm) || variable.starts_with("SRUN_"))
      words.insert(words.end(), {"-u", variable});
  }
  words.insert(words.end(),
               {"srun", "--jobid=" + id, "--job-name=ranktap", "--overlap", "--mem=0",
                "--gres=none", "--cpu-bind=none", "--mpi=none", "--kill-on-bad-exit=0", "--wait=0",
                "--input=none", "--chdir=/", absl::StrCat("--nodes=", nodes),
                absl::StrCat("--ntasks=", nodes), "--ntasks-per-node=1"});
  return words;
}

std::optional<std::string> StepOfSrun(pid_t srun) {
  Words command = {"scontrol", "--oneliner", "show", "step"};
  if (const std::string job = agent::Process(srun).ReadEnvironment().Get("SLURM_JOB_ID");
      !job.empty())
    command.push_back(job);
  const std::string host = HostName();
  const std::string steps = OutputOf(command, kSlurmAnswersWithin).value_or("");
  for (absl::string_view line : absl::StrSplit(steps, '\n')) {
    const Words fields = absl::StrSplit(line, ' ', absl::SkipEmpty());
    const auto is_ours = [&](const std::string& field) {
      return field.starts_with("SrunHost:Pid=" + host.substr(0, host.find('.'))) &&
             field.ends_with(absl::StrCat(":", srun));
    };
    if (absl::c_any_of(fields, is_ours))
      return std::string(absl::StripPrefix(fields[0], "StepId="));
  }
  return std::nullopt;
}

bool IsMpiLauncher(pid_t pid) {
  std::error_code error;
  return absl::c_linear_search(Words{"orterun", "prte", "prterun", "mpiexec.hydra"},
                               fs::read_symlink(ProcFolder(pid) / "exe", error).filename());
}

RemoteShell RemoteShell::Of(pid_t launcher) {
  const agent::Environment environment = agent::Process(launcher).ReadEnvironment();
  const Words arguments = OwnArgumentsOf(launcher, environment);
  const auto values = [&](const Words& flags, const Words& variables) {
    return ValuesOf(arguments, flags, environment, variables);
  };
  Words named = values({"H", "host", "hosts", "hostlist"}, {});
  absl::c_copy(PiecesOfHostList(arguments), std::back_inserter(named));
  for (const std::string& file :
       values({"hostfile", "machinefile", "default-hostfile", "f"},
              {"HYDRA_HOST_FILE", "I_MPI_HYDRA_HOST_FILE", "OMPI_MCA_orte_default_hostfile",
               "PRTE_MCA_prte_default_hostfile", "PBS_NODEFILE", "PE_HOSTFILE",
               "LSB_DJOB_HOSTFILE"})) {
    const fs::path path = ProcFolder(launcher) / "cwd" / file;
    for (absl::string_view line : absl::StrSplit(ReadFile(path).value_or(""), '\n'))
      named.emplace_back(absl::StripAsciiWhitespace(line));
  }
  std::set<std::string> hosts;
  for (const std::string& list : named) {
    for (absl::string_view entry :
         absl::StrSplit(list.substr(0, list.find_first_of(" \t#")), ',')) {
      // Nothing may pass for a flag of ssh's.
      if (!entry.empty() && absl::ascii_isalnum(entry[0]))
        hosts.emplace(entry.substr(0, entry.find(':')));
    }
  }
  for (const std::string& own : Words{"localhost", "127.0.0.1", HostName()}) hosts.erase(own);

  const Words chosen = values(
      {"plm_rsh_agent", "plm_ssh_agent", "orte_rsh_agent", "launcher-exec", "bootstrap-exec"},
      {"OMPI_MCA_plm_rsh_agent", "PRTE_MCA_plm_ssh_agent", "HYDRA_LAUNCHER_EXEC",
       "I_MPI_HYDRA_BOOTSTRAP_EXEC"});
  // Open MPI takes a list of alternatives.
  Words command = absl::StrSplit(chosen.empty() ? "" : chosen[0].substr(0, chosen[0].find(" :")),
                                 ' ', absl::SkipEmpty());
  if (command.empty()) command = {"ssh"};
  if (absl::StrContains(command[0], '/')) command[0] = ProcFolder(launcher) / "cwd" / command[0];
  if (fs::path(command[0]).filename() == "ssh") command.emplace_back("-xoBatchMode=yes");
  return {command, {hosts.begin(), hosts.end()}};
}

std::vector<int> ListeningPortsOf(pid_t pid) {
  std::set<std::string> files;
  std::error_code error;
  for (fs::directory_iterator entry(ProcFolder(pid) / "fd", error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code closed;
    files.insert(fs::read_symlink(entry->path(), closed));
  }
  std::vector<int> ports;
  for (const char* table : {"net/tcp", "net/tcp6"}) {
    for (absl::string_view line :
         absl::StrSplit(ReadFile(ProcFolder(pid) / table).value_or(""), '\n')) {
      // The second is ADDRESS:PORT in hexadecimal, the fourth the state, and the tenth the inode.
      const Words fields = absl::StrSplit(line, ' ', absl::SkipEmpty());
      if (fields.size() > 9 && fields[3] == "0A" && files.contains("socket:[" + fields[9] + "]"))
        ports.push_back(std::stoi(fields[1].substr(fields[1].find(':') + 1), nullptr, 16));
    }
  }
  return ports;
}

}  // namespace ranktap::cli
