#include "cli/launch/closing.h"

#include <sys/wait.h>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "cli/daemon.h"
#include "cli/launch/program.h"
#include "cli/report/words.h"
#include "cli/terminal.h"
#include "core/clock.h"
#include "core/status.h"
#include "core/text.h"

namespace ranktap::cli {
namespace {

constexpr size_t kJobsShown = 5;

// Ranks that finish wait for their figures to be safe. Those that die leave it to their agents.
absl::StatusOr<std::vector<v1::Job>> AwaitJobs(const Client& client, const std::string& run_id,
                                               int status) {
  const absl::Time start = SteadyNow();
  for (;; absl::SleepFor(absl::Milliseconds(20))) {
    RETURN_IF_ERROR(client.GetCollector().status());
    ASSIGN_OR_RETURN(std::vector<v1::Job> jobs, client.ListJobs(run_id));
    absl::Duration patience =
        jobs.empty() && status != 0 ? absl::Milliseconds(300) : absl::ZeroDuration();
    if (absl::c_any_of(jobs, [](const v1::Job& job) { return job.running_ranks() > 0; }))
      patience = absl::Seconds(1.5);
    if (SteadyNow() - start >= patience) return jobs;
  }
}

std::string WhyNothingWasMeasured(const std::vector<std::string>& command, int status) {
  for (const std::string& word : command) {
    const absl::StatusOr<fs::path> program = FindProgram(word);
    const std::optional<Linkage> linkage = program.ok() ? LinkageOf(*program) : std::nullopt;
    if (linkage && linkage->is_static)
      return absl::StrCat(word,
                          " is linked statically, so ranktap's library cannot be loaded into it");
  }
  if (status != 0)
    return "the command failed before any came through MPI_Init with ranktap's library";
  return "no process that had ranktap's library came through MPI_Init in a shared MPI library, or "
         "opened a region; an MPI tool loaded in front can also keep calls from it";
}

void SumUp(const v1::Job& job) {
  Say(Headline(job));
  Say(job.verdict());
}

// What the run's collector knows or, if that does not answer, what its journals hold.
absl::StatusOr<Client> Witness(const Run& run) {
  if (run.card == run.home.card() && BatchJobId().empty()) EnsureCollector(run.home).IgnoreError();
  const absl::StatusOr<v1::Collector> card = ReadCard(run.card);
  const absl::Duration patience =
      absl::Milliseconds(600) / (card.ok() ? RoutesOf(*card).size() : 1);
  absl::StatusOr<Client> client = card.ok() ? Client::Connect(*card, patience) : card.status();
  if (client.ok()) return client;
  if (card.ok())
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
    } else if (!run.quiet) {
      Say("wrote " + to.path.string());
    }
  }
}

// A program may fail after MPI_Finalize, as Python does for any exception.
void LabelFailure(const Client& client, int status, v1::Job& job) {
  if (status == 0 || job.state() != v1::Job::FINISHED) return;
  v1::LabelJobRequest request;
  request.set_job(job.id());
  (*request.mutable_labels())[kExitStatusLabel] = (*job.mutable_labels())[kExitStatusLabel] =
      absl::StrCat(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
  client.LabelJob(request).IgnoreError();
}

absl::Status Close(const Run& run, int status, Herald& herald) {
  ASSIGN_OR_RETURN(Client client, Witness(run));
  client.set_timeout(absl::Seconds(5));
  ASSIGN_OR_RETURN(std::vector<v1::Job> jobs, AwaitJobs(client, run.id, status));
  if (jobs.empty() && run.card != run.home.card()) {
    // Only the home's own collector takes in journals, and the nodes may have reached no other.
    ASSIGN_OR_RETURN(client, OpenJournals(run.home, run.id));
    ASSIGN_OR_RETURN(jobs, AwaitJobs(client, run.id, 0));
  }
  if (jobs.empty()) {
    Say(absl::StrCat("no rank was measured: ", WhyNothingWasMeasured(run.command, status)));
  } else {
    LabelFailure(client, status, jobs[0]);
  }
  for (const v1::Job& job : jobs) {
    ASSIGN_OR_RETURN(const std::vector<v1::Finding> findings, job.findings() == 0
                                                                  ? std::vector<v1::Finding>()
                                                                  : client.ListFindings(job.id()));
    for (const v1::Finding& finding : findings) herald.Announce(job, finding);
  }
  if (run.output) SaveJobs(client, jobs, run);
  if (jobs.empty() || run.quiet) return absl::OkStatus();

  if (jobs.size() > kJobsShown)
    Say(absl::StrCat(Plural(jobs.size(), "job"),
                     " ran; `ranktap jobs` lists them all. The last were:"));
  for (size_t i = std::min(jobs.size(), kJobsShown); i-- > 0;) SumUp(jobs[i]);
  const std::string& id = jobs[0].id();
  Say(absl::StrCat("more: `ranktap report ", id, "`",
                   client.card().url().empty() ? "" : ", or " + LinkForStderr(client.card(), id)));
  return absl::OkStatus();
}

}  // namespace

void CloseRun(const Run& run, int status, Herald& herald) {
  if (const absl::Status outcome = Close(run, status, herald); !outcome.ok()) {
    Say(absl::StrCat("no summary, since ", outcome.message(), "; try `ranktap report` later"));
  }
  herald.Finish();
}

}  // namespace ranktap::cli
