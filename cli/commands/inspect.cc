#include "cli/commands/inspect.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "cli/rpc/archives.h"
#include "cli/rpc/daemon.h"
#include "cli/terminal/terminal.h"
#include "core/os/clock.h"
#include "core/os/status.h"

namespace ranktap::cli {
namespace {

absl::StatusOr<v1::CallTree> TreeOf(const Client& client, const v1::Job& job, uint64_t inspection,
                                    const RankList& ranks) {
  v1::GetCallTreeRequest request;
  request.set_job(job.id());
  request.set_inspection(inspection);
  *request.mutable_ranks() = ranks;
  return client.GetCallTree(request);
}

absl::StatusOr<v1::CallTree> Await(const Client& client, const v1::Job& job,
                                   const v1::Inspection& asked) {
  absl::Time deadline = SteadyNow() + absl::Nanoseconds(asked.duration_ns()) + absl::Seconds(20);
  const absl::Duration longest_pause = absl::Milliseconds(asked.duration_ns() == 0 ? 50 : 250);
  int answered = 0;
  for (absl::Duration pause = absl::Milliseconds(5);
       answered < asked.asked_ranks() && SteadyNow() < deadline; pause *= 1.3) {
    absl::SleepFor(pause = std::min(pause, longest_pause));
    ASSIGN_OR_RETURN(const v1::Job now, client.GetJob(job.id()));
    if (now.state() != v1::Job::RUNNING)
      deadline = std::min(deadline, SteadyNow() + absl::Seconds(2));
    ASSIGN_OR_RETURN(const auto all, client.ListInspections(job.id()));
    for (const v1::Inspection& each : all) {
      if (each.id() == asked.id()) answered = each.answered_ranks();
    }
  }
  const std::string silence =
      absl::StrCat(Plural(std::max(asked.asked_ranks() - answered, 0), "rank"),
                   " did not answer: they have ended, or their node is not heard");
  if (answered == 0) return absl::UnavailableError(silence);
  if (answered < asked.asked_ranks()) Say(silence);
  return TreeOf(client, job, asked.id(), {});
}

}  // namespace

absl::StatusOr<std::optional<v1::CallTree>> KeptTree(const Client& client, const v1::Job& job,
                                                     v1::Inspection::Kind kind,
                                                     const RankList& ranks) {
  ASSIGN_OR_RETURN(const std::vector<v1::Inspection> all, client.ListInspections(job.id()));
  for (const v1::Inspection& each : all) {
    if (each.kind() != kind) continue;
    ASSIGN_OR_RETURN(v1::CallTree tree, TreeOf(client, job, each.id(), ranks));
    if (tree.ranks() > 0) return tree;
  }
  return std::nullopt;
}

absl::StatusOr<v1::CallTree> Inspect(const Invocation& invocation, v1::Inspection inspection) {
  const bool is_sample = inspection.kind() == v1::Inspection::SAMPLE;
  ASSIGN_OR_RETURN(*inspection.mutable_ranks(), RanksAsked(invocation));
  std::vector<v1::Job> jobs;
  const bool is_kept = invocation.Has("kept") || IsArchive(invocation.job());
  ASSIGN_OR_RETURN(const Client client,
                   is_kept ? ReachJobs(invocation.settings, {invocation.job()}, jobs)
                           : ReachCollector(invocation.settings));
  ASSIGN_OR_RETURN(const v1::Job job, is_kept ? jobs[0] : client.GetJob(invocation.job()));
  std::string why_not;
  if (!is_kept) {
    const absl::StatusOr<v1::Inspection> asked = client.InspectJob(job.id(), inspection);
    if (asked.ok() && is_sample)
      Say(absl::StrCat("sampling ", Plural(asked->asked_ranks(), "rank"), " for ",
                       FormatTime(asked->duration_ns())));
    if (asked.ok()) return Await(client, job, *asked);
    why_not = absl::StrReplaceAll(asked.status().message(), {{"inspection.ranks", "--ranks"}});
    if (!absl::IsFailedPrecondition(asked.status()))
      return absl::Status(asked.status().code(), why_not);
  }

  ASSIGN_OR_RETURN(std::optional<v1::CallTree> kept,
                   KeptTree(client, job, inspection.kind(), inspection.ranks()));
  if (!kept)
    return absl::NotFoundError(absl::StrCat(
        why_not.empty() ? "job " + job.id() : why_not + ", and it", " keeps no ",
        is_sample ? "sample" : "stacks", inspection.ranks().empty() ? "" : " of these ranks",
        is_sample ? "; `ranktap run --sample` takes one of a whole run" : ""));
  if (!why_not.empty()) Say(why_not + "; this is what it keeps");
  return *std::move(kept);
}

}  // namespace ranktap::cli
