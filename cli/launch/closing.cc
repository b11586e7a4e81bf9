#include "cli/launch/closing.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "cli/launch/program.h"
#include "cli/report/words.h"
#include "cli/rpc/daemon.h"
#include "cli/terminal/terminal.h"
#include "core/model/job_end.h"
#include "core/os/batch_job.h"
#include "core/os/clock.h"
#include "core/os/status.h"
#include "core/os/watchdog.h"
#include "core/text/text.h"

namespace ranktap::cli {
namespace {

constexpr size_t kJobsShown = 5;

bool AwaitsRanks(const v1::Job& job) { return job.running_ranks() + job.unseen_ranks() > 0; }

// Ranks that finish wait for their figures to be safe. Those that die leave it to their agents.
absl::StatusOr<std::vector<v1::Job>> AwaitJobs(const Client& client, const std::string& run_id,
                                               absl::Duration patience_for_any) {
  const absl::Time start = SteadyNow();
  for (;; absl::SleepFor(absl::Milliseconds(20))) {
    RETURN_IF_ERROR(client.GetCollector().status());
    ASSIGN_OR_RETURN(std::vector<v1::Job> jobs, client.ListJobs(run_id));
    absl::Duration patience = jobs.empty() ? patience_for_any : absl::ZeroDuration();
    if (absl::c_any_of(jobs, AwaitsRanks)) patience = absl::Seconds(1.5);
    if (SteadyNow() - start >= patience) return jobs;
  }
}

std::string WhyNothingWasMeasured(const std::vector<std::string>& command, int status) {
  if (const std::optional<std::string> program = FirstStaticProgram(command))
    return *program + " is linked statically, and ended before any rank of it could be observed";
  if (status != 0)
    return "the command failed before any came through MPI_Init with ranktap's library";
  return "no process that had ranktap's library started a shared MPI library that it can count, or "
         "opened a region; an MPI tool loaded in front can also keep calls from it";
}

void SumUp(const v1::Job& job) {
  Say(Headline(job));
  Say(job.verdict());
}

// Why figures could not be stored, or empty. Agents have no way to say so.
std::string StorageTrouble(const Client& client, const Home& home) {
  const absl::StatusOr<v1::Collector> collector = client.GetCollector();
  if (collector.ok() && !collector->health().failure().empty())
    return "the collector cannot store anything: " + collector->health().failure();
  return std::string(CheckDiskHasRoom(home.path).message());
}

// What the run's collector knows or, if that does not answer, what its journals hold.
absl::StatusOr<Client> ReachRunsCollector(const Run& run) {
  if (run.connection_file == run.home.connection_file() && BatchJobId().empty())
    EnsureCollector(run.home).IgnoreError();
  const absl::StatusOr<v1::Collector> connection = ReadConnectionFile(run.connection_file);
  const absl::Duration patience =
      absl::Milliseconds(600) / (connection.ok() ? RoutesOf(*connection).size() : 1);
  absl::StatusOr<Client> client =
      connection.ok() ? Client::Connect(*connection, patience) : connection.status();
  if (client.ok() || absl::IsResourceExhausted(client.status())) return client;
  if (connection.ok())
    Say(absl::StrCat(client.status().message(), "; figures wait in ",
                     run.home.journals().string()));
  return OpenJournals(run.home, run.id);
}

// The last job gets the file, and earlier ones get their ids in front of its name.
void SaveJobs(const Client& client, const std::vector<v1::Job>& jobs, const Run& run) {
  if (jobs.empty()) Say(absl::StrCat(run.output->path.string(), " is not written"));
  for (const v1::Job& job : jobs) {
    Destination to = *run.output;
    if (&job != &jobs.front())
      to.path.replace_filename(job.id() + "-" + to.path.filename().string());
    if (const absl::Status status = to.Save(client, job.id()); !status.ok()) {
      Say(absl::StrCat(status.message(), "; try `ranktap export ", job.id(), "`"));
    } else if (job.running_ranks() > 0) {
      Say(absl::StrCat("wrote ", to.path.string(), ", but it holds only the job's first ",
                       FormatTime(job.duration_ns())));
    } else if (!run.quiet) {
      Say("wrote " + to.path.string());
    }
  }
}

// Returns whether there was anything to tell. `is_last` if the job is the run's newest.
bool RecordEnd(const Run& run, const Exit& exit, const Client& client, bool is_last, v1::Job job) {
  if (job.state() == v1::Job::FINISHED || job.state() == v1::Job::ENDED) {
    // A program may fail after MPI_Finalize, as Python does for any exception.
    if (!is_last || exit.status == 0) return false;
    (*job.mutable_labels())[kExitStatusLabel] = absl::StrCat(exit.status);
    SendCommandEnd(run, job);
    return true;
  }
  const bool is_aborted = job.state() == v1::Job::ABORTED;
  const bool was_signalled = exit.signal.number != 0 &&
                             (job.state() == v1::Job::RUNNING ||
                              (is_aborted && (is_last || AwaitsRanks(job) ||
                                              FromProto(job.update_time()) > exit.signal.time)));
  if (was_signalled) exit.signal.AddTo(job);
  // A command that ends well may have left its job running, or merely have lost an agent.
  const bool took_ranks_along = job.running_ranks() > 0 && job.state() != v1::Job::MOVED &&
                                (exit.status != 0 || is_aborted || job.has_command_end());
  if (took_ranks_along) {
    client.RefreshJob(job.id()).IgnoreError();  // A rank that answers shows that it has not.
    job.mutable_command_end()->set_exit_ns(NanosecondsInto(job, exit.time));
    job.mutable_command_end()->set_exit_status(exit.status);
  }
  if (was_signalled || took_ranks_along) SendCommandEnd(run, job);
  return was_signalled || took_ranks_along;
}

// The run's jobs, newest first, once their ends are recorded. It may change `client`.
absl::StatusOr<std::vector<v1::Job>> SettleJobs(const Run& run, const Exit& exit, Client& client) {
  ASSIGN_OR_RETURN(std::vector<v1::Job> jobs,
                   AwaitJobs(client, run.id,
                             exit.was_observed ? absl::Seconds(1)
                                               : absl::Milliseconds(exit.status != 0 ? 300 : 0)));
  if (jobs.empty() && run.connection_file != run.home.connection_file()) {
    // Only the home's own collector takes in journals, and the nodes may have reached no other.
    ASSIGN_OR_RETURN(client, OpenJournals(run.home, run.id));
    ASSIGN_OR_RETURN(jobs, AwaitJobs(client, run.id, {}));
  }
  Client hurried = client;
  hurried.set_timeout(absl::Seconds(1));
  bool has_told = false;
  for (const v1::Job& job : jobs) has_told |= RecordEnd(run, exit, hurried, &job == &jobs[0], job);
  if (!has_told) return jobs;
  RETURN_IF_ERROR(client.GetCollector().status());
  return client.ListJobs(run.id);
}

void SayWhatIsMissing(const Run& run, const Exit& exit, const Client& client,
                      const std::vector<v1::Job>& jobs) {
  const auto unfinished = std::ranges::find_if(jobs, &v1::Job::running_ranks);
  if (!jobs.empty() && unfinished == jobs.end()) return;
  const std::string trouble = StorageTrouble(client, run.home);
  if (jobs.empty() && trouble.empty())
    return Say("no rank was measured: " + WhyNothingWasMeasured(run.command, exit.status));
  if (jobs.empty()) return Say("no figures reached the store: " + trouble);
  if (!trouble.empty())
    return Say(absl::StrCat("the figures of ", unfinished->name(), " stop at ",
                            FormatTime(unfinished->duration_ns()), ", since ", trouble));
  if (!run.quiet)
    Say(absl::StrCat("the command has ended, but ", Plural(unfinished->running_ranks(), "rank"),
                     " of ", unfinished->name(), " still ran when last heard"));
}

absl::Status Close(const Run& run, const Exit& exit, FindingNotifier& notifier) {
  std::optional<Watchdog> watchdog(absl::Minutes(1));
  ASSIGN_OR_RETURN(Client client, ReachRunsCollector(run));
  client.set_timeout(absl::Seconds(5));
  ASSIGN_OR_RETURN(std::vector<v1::Job> jobs, SettleJobs(run, exit, client));
  // A step that only packs the results is a job too, but not the one that the user means.
  std::stable_partition(jobs.begin(), jobs.end(), std::mem_fn(&v1::Job::measured_ranks));
  SayWhatIsMissing(run, exit, client, jobs);
  for (const v1::Job& job : jobs) {
    ASSIGN_OR_RETURN(const std::vector<v1::Finding> findings, job.findings() == 0
                                                                  ? std::vector<v1::Finding>()
                                                                  : client.ListFindings(job.id()));
    for (const v1::Finding& finding : findings) notifier.Announce(job, finding);
  }
  watchdog.reset();  // An export takes as long as it takes.
  if (run.output) SaveJobs(client, jobs, run);
  if (jobs.empty() || run.quiet) return absl::OkStatus();

  if (jobs.size() > kJobsShown)
    Say(absl::StrCat(Plural(jobs.size(), "job"),
                     " ran; `ranktap jobs` lists them all. The last were:"));
  for (size_t i = std::min(jobs.size(), kJobsShown); i-- > 0;) SumUp(jobs[i]);
  const std::string& id = jobs[0].id();
  Say(absl::StrCat(
      "more: `ranktap report ", id, "`",
      client.connection().url().empty() ? "" : ", or " + LinkForStderr(client.connection(), id)));
  return absl::OkStatus();
}

}  // namespace

void CloseRun(const Run& run, const Exit& exit, FindingNotifier& notifier) {
  if (const absl::Status outcome = Close(run, exit, notifier); !outcome.ok()) {
    Say(absl::StrCat("no summary, since ", outcome.message(), "; try `ranktap report` later"));
  }
  notifier.Finish();
}

}  // namespace ranktap::cli
