#include "server/export/records.h"

#include <map>

#include "absl/strings/ascii.h"
#include "core/os/clock.h"
#include "core/wire/account.h"
#include "core/wire/codec.h"
#include "core/wire/finding.h"

namespace ranktap::exporting {

std::string TimeText(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", FromProto(time), absl::UTCTimeZone());
}

namespace {

// Null where the job has no account.
Cell ShareOf(Account::Part part, const v1::Job& job) {
  const std::optional<Account> account = Account::Of(Decode(job.totals(), 0).Totals());
  return account ? Cell(account->share(part)) : Cell();
}

}  // namespace

const Fields<v1::Job>& JobFields() {
  static const auto& fields = *new Fields<v1::Job>{
      RANKTAP_FIELD("id", it.id()),
      RANKTAP_FIELD("name", it.name()),
      RANKTAP_FIELD("command", it.command()),
      RANKTAP_FIELD("program", it.program()),
      RANKTAP_FIELD("user", it.user()),
      RANKTAP_FIELD("ranks", it.ranks()),
      RANKTAP_FIELD("measured_ranks", it.measured_ranks()),
      RANKTAP_FIELD("nodes", it.nodes()),
      RANKTAP_FIELD("mpi_library", it.mpi_library()),
      RANKTAP_FIELD("scheduler_id", it.scheduler().id()),
      RANKTAP_FIELD("array_id", it.scheduler().array_id()),
      RANKTAP_FIELD("array_task", it.scheduler().array_task()),
      RANKTAP_FIELD("time_limit_seconds", Seconds(it.scheduler().time_limit_ns())),
      RANKTAP_FIELD("state", absl::AsciiStrToLower(v1::Job::State_Name(it.state()))),
      RANKTAP_FIELD("ending", it.ending()),
      RANKTAP_FIELD("verdict", it.verdict()),
      RANKTAP_FIELD("started", TimeText(it.start_time())),
      RANKTAP_FIELD("seconds", Seconds(it.duration_ns())),
      RANKTAP_FIELD("period_seconds", Seconds(it.period_ns())),
      RANKTAP_FIELD("progress_done", If(it.has_progress(), it.progress().done())),
      RANKTAP_FIELD("progress_total", If(it.has_progress(), it.progress().total())),
      RANKTAP_FIELD("progress_per_second", If(it.has_progress(), it.progress().per_second())),
      RANKTAP_FIELD("remaining_seconds",
                    If(it.progress().remaining_ns() > 0, Seconds(it.progress().remaining_ns()))),
      RANKTAP_FIELD("waiting_seconds", If(it.has_waiting(), Seconds(it.waiting().waiting_ns()))),
      RANKTAP_FIELD("transfer_seconds", If(it.has_waiting(), Seconds(it.waiting().transfer_ns()))),
      RANKTAP_FIELD("windows_by_tree", it.windows_by_tree()),
      RANKTAP_FIELD("windows_straight", it.windows_straight()),
      RANKTAP_FIELD("labels", Cell::Nested(std::map<std::string, std::string>(it.labels().begin(),
                                                                              it.labels().end()))),
      RANKTAP_FIELD("suspended", it.is_suspended()),
      RANKTAP_FIELD("observed_ranks", it.observed_ranks()),
      RANKTAP_FIELD("context", Cell::Nested(std::map<std::string, std::string>(
                                   it.context().begin(), it.context().end()))),
      RANKTAP_FIELD("parallel_efficiency", If(it.has_efficiency(), it.efficiency().parallel())),
      RANKTAP_FIELD("load_balance", If(it.has_efficiency(), it.efficiency().load_balance())),
      RANKTAP_FIELD("communication_efficiency",
                    If(it.has_efficiency(), it.efficiency().communication())),
      RANKTAP_FIELD("overall_efficiency",
                    If(it.efficiency().has_overall(), it.efficiency().overall())),
      RANKTAP_FIELD("compute_share", ShareOf(Account::kCompute, it)),
      RANKTAP_FIELD("mpi_share", ShareOf(Account::kMpi, it)),
      RANKTAP_FIELD("file_share", ShareOf(Account::kFiles, it)),
      RANKTAP_FIELD("gpu_wait_share", ShareOf(Account::kGpuWait, it)),
      RANKTAP_FIELD("sleep_share", ShareOf(Account::kSleep, it)),
      RANKTAP_FIELD("no_core_share", ShareOf(Account::kNoCore, it)),
  };
  return fields;
}

const Fields<v1::Finding>& FindingFields() {
  static const auto& fields = *new Fields<v1::Finding>{
      RANKTAP_FIELD("id", it.id()),
      RANKTAP_FIELD("kind", KindOf(it)),
      RANKTAP_FIELD("ranks", ListOf(it.ranks())),
      RANKTAP_FIELD("text", it.text()),
      RANKTAP_FIELD("evidence", ListOf(it.evidence())),
      RANKTAP_FIELD("advice", it.advice()),
      RANKTAP_FIELD("cost_seconds", Seconds(it.cost_ns())),
      RANKTAP_FIELD("began_seconds", Seconds(it.begin_ns())),
      RANKTAP_FIELD("ended_seconds", If(it.end_ns() != 0, Seconds(it.end_ns()))),
      RANKTAP_FIELD("inspection",
                    it.inspection() == 0 ? Cell() : Cell(std::to_string(it.inspection()))),
  };
  return fields;
}

}  // namespace ranktap::exporting
