#include "cli/launch/command_end.h"

#include <algorithm>

#include "core/delivery/uplink.h"
#include "core/os/clock.h"
#include "core/os/status.h"
#include "core/os/waker.h"

namespace ranktap::cli {

void SentSignal::AddTo(v1::Job& job) const {
  job.mutable_command_end()->set_signal(number);
  job.mutable_command_end()->set_signal_ns(NanosecondsInto(job, time));
}

int64_t NanosecondsInto(const v1::Job& job, absl::Time time) {
  return std::max<int64_t>(absl::ToInt64Nanoseconds(time - FromProto(job.start_time())), 1);
}

// The whole description goes with it, since a journal of ours may be read before the agents' are.
void SendCommandEnd(const Run& run, const v1::Job& job) {
  const Waker waker;
  Uplink uplink({run.connection_file, run.home.journals(), run.id, [&] { waker.Wake(); }});
  v1::Delivery delivery;
  *delivery.mutable_job() = job;
  uplink.Send(delivery, SteadyNow(), true);
  for (uplink.Advance(SteadyNow()); !uplink.IsSettled(); uplink.Advance(SteadyNow()))
    waker.SleepUntil(uplink.due());
}

absl::Status WarnRunningJobs(const Run& run, const Client& client,
                             absl::FunctionRef<void(v1::Job&)> tell) {
  ASSIGN_OR_RETURN(std::vector<v1::Job> jobs, client.ListJobs(run.id));
  std::erase_if(jobs, [](const v1::Job& job) { return job.state() != v1::Job::RUNNING; });
  for (v1::Job& job : jobs) {
    tell(job);
    SendCommandEnd(run, job);
  }
  for (const v1::Job& job : jobs) RETURN_IF_ERROR(client.RefreshJob(job.id()).status());
  return absl::OkStatus();
}

}  // namespace ranktap::cli
