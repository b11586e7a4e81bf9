// The source of a rank's sleep between polls. It follows the ProcessSource, whose times it uses.

#pragma once

#include <algorithm>

#include "client/agent/sources/polling_time.h"
#include "client/agent/sources/source.h"

namespace ranktap::agent {

class PollingSource : public Source {
 public:
  explicit PollingSource(const segment::View& view) : view_(view) {}

  void Read(Figures& totals) override {
    const auto* main = view_.At<segment::Thread>(view_.header().main_thread);
    const uint64_t gaps = main == nullptr ? 0 : view_.Nanoseconds(main->between_polls.Read());
    // MPI spins while it waits, except for files.
    const uint64_t awake =
        totals[kCpuTime] + totals[kQueueTime] + totals[kSuspendedTime] + totals[kIoTime];
    totals.Set(kPollingTime, time_.Follow(gaps, totals[kTime] - std::min(totals[kTime], awake)));
  }

 private:
  const segment::View& view_;
  PollingTime time_;
};

}  // namespace ranktap::agent
