#include "client/agent/describe.h"

#include <cstring>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "client/agent/scheduler.h"
#include "client/record/launch_variables.h"
#include "core/model/hash.h"
#include "core/os/clock.h"
#include "core/os/system.h"
#include "core/os/variables.h"
#include "core/text/text.h"

namespace ranktap::agent {

std::vector<std::string> ArgumentsIn(const segment::Header& header) {
  std::string words(header.program, sizeof header.program);
  words.erase(words.find_last_not_of('\0') + 1);
  return absl::StrSplit(words, '\0');
}

std::string MpiLibraryIn(const segment::Header& header) {
  const absl::string_view library(header.mpi_library,
                                  strnlen(header.mpi_library, sizeof header.mpi_library));
  return ValidUtf8(
      absl::StrJoin(absl::StrSplit(library, absl::ByAnyChar(" \t"), absl::SkipEmpty()), " "));
}

std::string ProgramName(const std::vector<std::string>& arguments) {
  std::string name = fs::path(arguments.front()).filename();
  if (!absl::StartsWith(name, "python")) return name;
  for (const std::string& argument : arguments) {
    if (absl::EndsWith(argument, ".py")) return fs::path(argument).filename();
  }
  return name;
}

std::string JobIdOf(uint64_t key) { return absl::StrFormat("%012x", key >> 16); }

uint64_t KeyOfJob(uint64_t job_key, int pid, const segment::Header& header) {
  // One launch can make many worlds of one rank, as MPICH does under srun without --mpi=pmi2.
  if (header.ranks == 1) return Mix(Mix(job_key, pid), header.origin.nanoseconds);
  const auto own = [](const char* name) { return std::getenv(name); };
  if (header.phase != segment::Phase::kNoMpi || !record::IsWorkerIn(own, pid)) return job_key;
  // The variables of workers repeat from launch to launch. Only a step makes them any job's own.
  static const uint64_t of_this_agent = Hash(RandomHex(8));
  const int local = record::FirstNumber(own, {"LOCAL_WORLD_SIZE"});
  const bool spans_step = local > 0 && local < header.ranks && record::SlurmStepKeyIn(own) != 0;
  return Mix(job_key, spans_step ? Hash(ProgramName(ArgumentsIn(header))) : of_this_agent);
}

v1::Job DescribeJob(const std::string& id, const std::vector<std::string>& arguments, int ranks,
                    const std::string& mpi_library, const Settings& settings) {
  constexpr size_t kLongestProgram = 2000;
  const std::string command = Variable(kCommandVariable);

  v1::Job job;
  job.set_id(id);
  job.set_name(ValidUtf8(settings.name.empty() ? ProgramName(arguments) : settings.name));
  job.set_program(ValidUtf8(ShellLine(arguments).substr(0, kLongestProgram)));
  job.set_command(command.empty() ? job.program() : ValidUtf8(command));
  job.set_user(ValidUtf8(UserName()));
  job.set_ranks(ranks);
  job.set_period_ns(absl::ToInt64Nanoseconds(settings.period));
  job.set_stall_after_ns(absl::ToInt64Nanoseconds(settings.stall_after));
  job.set_pulse(ValidUtf8(settings.pulse));
  *job.mutable_start_time() = ToProto(absl::Now());
  job.set_mpi_library(ValidUtf8(mpi_library));
  job.set_run_id(ValidUtf8(Variable(kRunIdVariable)));
  if (v1::Scheduler scheduler = SchedulerOfThisJob(); !scheduler.id().empty())
    *job.mutable_scheduler() = scheduler;
  return job;
}

}  // namespace ranktap::agent
