// A rank that has no segment, as the Looker sees it: an estimate of its time in MPI, where it is,
// and whether it stands still. Such a rank is "only observed", and its Rank has one of these.

#pragma once

#include <optional>
#include <string>

#include "client/agent/io_watch.h"
#include "client/agent/stacks/looker.h"
#include "core/model/figures.h"
#include "ranktap/v1/model.pb.h"

namespace ranktap::agent {

class OutsideView {
 public:
  // Starts the looks. `looker` and `process` must outlive it.
  OutsideView(Looker& looker, int rank, const Process& process, bool expects_mpi);

  // Adds its estimates to `now`, which has the rank's time. `before` is from the last read.
  void Read(const Figures& before, Figures& now);
  // Ends the looks.
  void Stop() { looker_.Drop(rank_); }

  // The rest is as of the last read.
  v1::Place Place() const;
  // Once a period. Empty unless enough looks have found it in one place.
  std::optional<v1::Standing> Look();
  // Adds notices.
  void Describe(v1::Rank& rank) const;
  const std::string& mpi_library() const { return report_.mpi_library; }

 private:
  Looker& looker_;
  const int rank_;
  const Process& process_;
  Looker::Report report_;

  IoWatch io_;  // Over the stay that began with this move.
  uint64_t io_move_ = 0;
  uint64_t io_stay_ns_ = 0;
};

}  // namespace ranktap::agent
