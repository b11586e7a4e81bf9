#include "cli/launch/finding_watcher.h"

#include <csignal>
#include <map>
#include <thread>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "cli/launch/command_end.h"
#include "cli/rpc/daemon.h"
#include "cli/terminal/terminal.h"
#include "core/os/batch_job.h"
#include "core/os/clock.h"
#include "core/os/status.h"

namespace ranktap::cli {
namespace {

// A process, told from a later one with the same id by when it started.
struct Offspring {
  static Offspring Of(pid_t pid) {
    const std::string stat = ReadFile(absl::StrCat("/proc/", pid, "/stat")).value_or("");
    const std::vector<std::string> fields =
        absl::StrSplit(stat.substr(stat.rfind(')') + 1), ' ', absl::SkipEmpty());
    Offspring process{pid};
    if (fields.size() > 19 && fields[0] != "Z" && absl::SimpleAtoi(fields[1], &process.parent))
      process.started = fields[19];
    return process;
  }

  bool Lives() const { return !started.empty() && Of(pid).started == started; }

  pid_t pid;
  pid_t parent = 0;
  std::string started;
};

// With the process itself first. Agents have left its family, and so outlive this.
std::vector<Offspring> FamilyOf(pid_t root) {
  std::multimap<pid_t, Offspring> children;
  std::error_code error;
  for (fs::directory_iterator entry("/proc", error), end; !error && entry != end;
       entry.increment(error)) {
    if (pid_t pid = 0; absl::SimpleAtoi(entry->path().filename().string(), &pid)) {
      const Offspring process = Offspring::Of(pid);
      children.emplace(process.parent, process);
    }
  }
  std::vector<Offspring> family = {Offspring::Of(root)};
  for (size_t i = 0; i < family.size(); ++i) {
    while (auto child = children.extract(family[i].pid))
      family.push_back(std::move(child.mapped()));
  }
  return family;
}

absl::Duration Pause(const Settings& settings) {
  return std::clamp(settings.period / 2, absl::Milliseconds(100), absl::Seconds(5));
}

}  // namespace

FindingWatcher& FindingWatcher::Start(Run run, const Settings& settings, pid_t command,
                                      std::function<void()> before_kill) {
  static FindingWatcher& watcher =
      *new FindingWatcher(std::move(run), settings, command, std::move(before_kill));
  try {
    std::thread([] { watcher.Follow(); }).detach();
  } catch (const std::system_error& error) {
    Say(absl::StrCat("findings are not followed while the job runs: ", error.what()));
  }
  return watcher;
}

FindingWatcher::FindingWatcher(Run run, const Settings& settings, pid_t command,
                               std::function<void()> before_kill)
    : run_(std::move(run)),
      settings_(settings),
      command_(command),
      before_kill_(std::move(before_kill)),
      notifier_(settings.quiet, settings.on_finding) {}

bool FindingWatcher::Stop() {
  stopping_.Notify();
  const absl::MutexLock wait_for_the_end(&ending_);
  return has_killed_;
}

void FindingWatcher::Follow() {
  absl::StatusOr<Client> client;
  // No finding comes sooner, and a short job is spared the connection.
  for (absl::Duration rest = std::min(settings_.stall_after, absl::Seconds(1));
       !stopping_.WaitForNotificationWithTimeout(rest);) {
    if (!client.ok()) {
      if (settings_.acts() && run_.connection_file == run_.home.connection_file() &&
          BatchJobId().empty())
        EnsureCollector(run_.home).IgnoreError();
      const absl::StatusOr<v1::Collector> connection = ReadConnectionFile(run_.connection_file);
      client =
          connection.ok() ? Client::Connect(*connection, absl::Seconds(2)) : connection.status();
    }
    if (const absl::Status status = client.ok() ? Look(*client) : client.status(); !status.ok())
      client = status;
    rest = client.ok() ? Pause(settings_) : absl::Seconds(2);
  }
}

absl::Status FindingWatcher::Look(const Client& client) {
  ASSIGN_OR_RETURN(const std::vector<v1::Job> jobs, client.ListJobs(run_.id));
  for (const v1::Job& job : jobs) {
    if (!HasNews(job)) continue;
    ASSIGN_OR_RETURN(const std::vector<v1::Finding> findings, client.ListFindings(job.id()));
    if (stopping_.HasBeenNotified()) break;
    seen_[job.id()] = job.findings();
    for (const v1::Finding& finding : findings) notifier_.Announce(job, finding);
    if (job.state() == v1::Job::RUNNING &&
        std::ranges::any_of(findings, std::bind_front(&FindingWatcher::CallsForKill, this)))
      return KillIfStillStuck(client, job.id());
  }
  return absl::OkStatus();
}

bool FindingWatcher::HasNews(const v1::Job& job) {
  // If we were frozen with the job, it seems lost until its agents have had a moment to speak.
  int& looks = looks_while_lost_[job.id()];
  looks = job.state() == v1::Job::LOST ? looks + 1 : 0;
  if (looks > 0) return job.damage().empty() && (looks - 1) * Pause(settings_) >= absl::Seconds(2);
  // Which rank died first is known only when all have been heard from.
  const bool is_settled =
      job.state() != v1::Job::ABORTED ||
      (job.running_ranks() == 0 && absl::Now() - FromProto(job.update_time()) > absl::Seconds(2));
  return is_settled && job.findings() > (job.state() == v1::Job::RUNNING ? 0 : seen_[job.id()]);
}

bool FindingWatcher::CallsForKill(const v1::Finding& finding) const {
  // Its stacks are nearly always there by now.
  const absl::Duration grace = finding.inspection() == 0 ? absl::Seconds(5) : absl::ZeroDuration();
  return finding.end_ns() == 0 &&
         absl::Nanoseconds(finding.stuck_ns()) >= settings_.kill_on_stall + grace;
}

// A collector that is catching up after an outage tells of the past, so it is asked once more.
absl::Status FindingWatcher::KillIfStillStuck(const Client& client, const std::string& job_id) {
  RETURN_IF_ERROR(client.GetCollector().status());
  ASSIGN_OR_RETURN(const v1::Job job, client.RefreshJob(job_id));
  ASSIGN_OR_RETURN(const std::vector<v1::Finding> findings, client.ListFindings(job_id));
  const auto hang =
      std::ranges::find_if(findings, std::bind_front(&FindingWatcher::CallsForKill, this));
  const absl::MutexLock lock(&ending_);
  if (job.state() != v1::Job::RUNNING || hang == findings.end() || stopping_.HasBeenNotified())
    return absl::OkStatus();
  has_killed_ = true;
  before_kill_();
  Say(absl::StrCat("ending the job, which has been stuck for ", FormatTime(hang->stuck_ns()),
                   ", as --kill-on-stall asks; its profile is saved"));
  Client hurried = client;
  hurried.set_timeout(absl::Seconds(5));
  WarnRunningJobs(run_, hurried, [](v1::Job& each) {
    each.mutable_command_end()->set_is_stall_kill(true);
  }).IgnoreError();
  EndTheJob();
  return absl::OkStatus();
}

// The command may be a script that passes no signal on, and a stopped rank takes none until it goes
// on.
void FindingWatcher::EndTheJob() {
  std::vector<Offspring> family = FamilyOf(command_);
  const auto send = [&](int signal) {
    std::erase_if(family, [](const Offspring& process) { return !process.Lives(); });
    for (const Offspring& process : family) kill(process.pid, signal);
  };
  send(SIGTERM);
  send(SIGCONT);
  for (const absl::Time deadline = SteadyNow() + absl::Seconds(15);
       !family.empty() && SteadyNow() < deadline; send(0))
    absl::SleepFor(absl::Milliseconds(50));
  send(SIGKILL);
}

}  // namespace ranktap::cli
