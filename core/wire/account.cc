#include "core/wire/account.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/text/text.h"
#include "core/wire/observed.h"

namespace ranktap {

const Account::Names& Account::NamesOf(Part part) {
  static constexpr Names kNames[] = {{"compute", "computing", "computing"},
                                     {"mpi", "MPI", "communicating or waiting"},
                                     {"file", "files", "reading and writing"},
                                     {"gpu_wait", "GPU wait", "waiting for a GPU"},
                                     {"sleep", "asleep", "asleep"},
                                     {"no_core", "no core", "waiting for a core"}};
  return kNames[part];
}

// A rank's first moment, and its last if it is killed, pass before the agent can divide them. They
// are taken to be like the rest.
std::optional<Account> Account::Of(const Figures& vitals) {
  Account account;
  const double all = account.all_ns_ = vitals.Number(kTime);
  const double in_mpi_files = std::min(vitals.Number(kIoTime), all);
  const double in_mpi =
      std::min(vitals.Number(kMpiTime) + vitals.Number(kPollingTime), all - in_mpi_files);
  account.ns_ = {vitals.Number(kComputeTime),
                 0,
                 std::max(vitals.Number(kFileTime) - in_mpi_files, 0.0),
                 vitals.Number(kGpuWaitTime),
                 vitals.Number(kSleepTime),
                 vitals.Number(kNoCoreTime)};
  double divided = 0;
  for (double each : account.ns_) divided += each;
  const double outside = all - in_mpi - in_mpi_files;
  if (all == 0 || !KnowsMpiTime(vitals) || (divided == 0 && outside > all / 100))
    return std::nullopt;
  for (double& each : account.ns_) each *= divided > 0 ? outside / divided : 0;
  if (divided == 0) account.ns_[kCompute] = outside;
  account.ns_[kMpi] = in_mpi;
  account.ns_[kFiles] += in_mpi_files;
  return account;
}

std::string Account::Text() const {
  std::string text;
  for (Part part : kParts) {
    if (share(part) >= 0.005)
      absl::StrAppend(&text, text.empty() ? "" : ", ", NamesOf(part).heading, " ",
                      FormatShare(share(part), 1));
  }
  return text;
}

ThreadTimes ThreadTimes::Of(const Figures& vitals, const Account& account) {
  ThreadTimes times;
  const double time = vitals.Number(kTime);
  times.all_ns = time + vitals.Number(kWorkerTime);
  times.outside_mpi_ns = std::max(time - account.ns(Account::kMpi) - vitals.Number(kIoTime), 0.0) *
                         times.all_ns / time;
  times.useful_ns = std::clamp(account.ns(Account::kCompute) - vitals.Number(kSpinningTime) +
                                   vitals.Number(kWorkerUsefulTime),
                               0.0, times.all_ns);
  times.serial_idle_ns = std::min(vitals.Number(kSerialIdleTime), times.outside_mpi_ns);
  times.uneven_idle_ns =
      std::min(vitals.Number(kUnevenIdleTime), times.outside_mpi_ns - times.serial_idle_ns);
  return times;
}

}  // namespace ranktap
