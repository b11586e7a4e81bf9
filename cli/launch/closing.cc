#include "cli/launch/closing.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "cli/daemon.h"
#include "cli/launch/environment.h"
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
                                               Ending ending) {
  const absl::Time start = SteadyNow();
  for (;; absl::SleepFor(absl::Milliseconds(20))) {
    RETURN_IF_ERROR(client.GetCollector().status());
    ASSIGN_OR_RETURN(std::vector<v1::Job> jobs, client.ListJobs(run_id));
    absl::Duration patience =
        jobs.empty() && ending.status != 0 ? absl::Milliseconds(300) : absl::ZeroDuration();
    if (absl::c_any_of(jobs, [](const v1::Job& job) { return job.running_ranks() > 0; }))
      patience = absl::Seconds(1.5);
    if (SteadyNow() - start >= patience) return jobs;
  }
}

std::string WhyNothingWasMeasured(const std::vector<std::string>& command) {
  for (const std::string& word : command) {
    const absl::StatusOr<fs::path> program = FindProgram(word);
    const std::optional<Linkage> linkage = program.ok() ? LinkageOf(*program) : std::nullopt;
    if (linkage && linkage->is_static)
      return absl::StrCat(word,
                          " is linked statically, so ranktap's library cannot be loaded into it");
  }
  return "no process that had ranktap's library came through MPI_Init in a shared MPI library, or "
         "opened a region";
}

void SumUp(const v1::Job& job) {
  Say(Headline(job));
  Say(job.verdict());
}

absl::Status Close(const Invocation& invocation, const Launch& launch, Ending ending) {
  const Home home{invocation.settings.home};
  RETURN_IF_ERROR(EnsureCollector(home));
  ASSIGN_OR_RETURN(const v1::Collector card, ReadCard(home.card()));
  ASSIGN_OR_RETURN(Client client, Client::Connect(card, absl::Milliseconds(700)));
  client.set_timeout(absl::Seconds(5));
  ASSIGN_OR_RETURN(const std::vector<v1::Job> jobs,
                   AwaitJobs(client, launch.variables.at(kRunIdVariable), ending));
  if (jobs.empty())
    Say(absl::StrCat("no rank was measured: ", WhyNothingWasMeasured(invocation.operands)));
  if (jobs.empty() || invocation.settings.quiet) return absl::OkStatus();

  if (jobs.size() > kJobsShown)
    Say(absl::StrCat(Plural(jobs.size(), "job"),
                     " ran; `ranktap jobs` lists them all. The last were:"));
  for (size_t i = std::min(jobs.size(), kJobsShown); i-- > 0;) SumUp(jobs[i]);
  Say(absl::StrCat("more: `ranktap report ", jobs[0].id(), "`, or ",
                   LinkForStderr(card, jobs[0].id())));
  return absl::OkStatus();
}

}  // namespace

void CloseRun(const Invocation& invocation, const Launch& launch, Ending ending) {
  if (const absl::Status status = Close(invocation, launch, ending); !status.ok()) {
    Say(absl::StrCat("no summary, since ", status.message(), "; try `ranktap report` later"));
  }
}

}  // namespace ranktap::cli
