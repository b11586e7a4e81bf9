#include "client/agent/describe.h"

#include <cstring>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "client/agent/scheduler.h"
#include "core/model/hash.h"
#include "core/os/clock.h"
#include "core/os/system.h"
#include "core/os/variables.h"
#include "core/text/text.h"

namespace ranktap::agent {
namespace {

std::vector<std::string> ArgumentsIn(const segment::Header& header) {
  std::string words(header.program, sizeof header.program);
  words.erase(words.find_last_not_of('\0') + 1);
  return absl::StrSplit(words, '\0');
}

}  // namespace

std::string ProgramName(const segment::Header& header) {
  const std::vector<std::string> arguments = ArgumentsIn(header);
  std::string name = fs::path(arguments.front()).filename();
  if (!absl::StartsWith(name, "python")) return name;
  for (const std::string& argument : arguments) {
    if (absl::EndsWith(argument, ".py")) return fs::path(argument).filename();
  }
  return name;
}

std::string JobId(uint64_t job_key, int pid, const segment::Header& header) {
  // One launch can make many worlds of one rank, as MPICH does under srun without --mpi=pmi2.
  const uint64_t key =
      header.ranks > 1 ? job_key : Mix(Mix(job_key, pid), header.origin.nanoseconds);
  return absl::StrFormat("%012x", key >> 16);
}

v1::Job DescribeJob(const std::string& id, const segment::Header& header,
                    const Settings& settings) {
  const absl::string_view library(header.mpi_library,
                                  strnlen(header.mpi_library, sizeof header.mpi_library));
  const std::string command = Variable(kCommandVariable);

  v1::Job job;
  job.set_id(id);
  job.set_name(ValidUtf8(settings.name.empty() ? ProgramName(header) : settings.name));
  job.set_program(ValidUtf8(ShellLine(ArgumentsIn(header))));
  job.set_command(command.empty() ? job.program() : ValidUtf8(command));
  job.set_user(ValidUtf8(UserName()));
  job.set_ranks(header.ranks);
  job.set_period_ns(absl::ToInt64Nanoseconds(settings.period));
  job.set_stall_after_ns(absl::ToInt64Nanoseconds(settings.stall_after));
  job.set_pulse(ValidUtf8(settings.pulse));
  *job.mutable_start_time() = ToProto(absl::Now());
  job.set_mpi_library(ValidUtf8(
      absl::StrJoin(absl::StrSplit(library, absl::ByAnyChar(" \t"), absl::SkipEmpty()), " ")));
  job.set_run_id(ValidUtf8(Variable(kRunIdVariable)));
  if (v1::Scheduler scheduler = SchedulerOfThisJob(); !scheduler.id().empty())
    *job.mutable_scheduler() = scheduler;
  return job;
}

}  // namespace ranktap::agent
