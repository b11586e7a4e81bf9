// The source of a rank's account, and of the files and threads behind it. It follows the
// PollingSource, since sleep between polls counts as MPI.

#pragma once

#include <memory>
#include <optional>

#include "client/agent/account/account_watch.h"
#include "client/agent/account/ledger.h"
#include "client/agent/account/thread_ledger.h"
#include "client/agent/sources/source.h"

namespace ranktap::agent {

class AccountSource : public Source {
 public:
  explicit AccountSource(const Subject& rank);

  void Read(Figures& totals) override;
  void Describe(v1::Rank& rank) const override;
  void AddRows(const PathNamer& name, Profile& rows) const override;
  void End() override { watched_.reset(); }

 private:
  const Subject& rank_;
  ThreadFiles main_;
  KernelFile io_;
  const IoCounts io_at_start_;
  std::shared_ptr<AccountWatch::Watched> watched_;
  std::string obstacle_;
  // From the first reading on.
  Clocks first_, last_;
  std::optional<Ledger> ledger_;
  std::optional<ThreadLedger> threads_;
};

}  // namespace ranktap::agent
