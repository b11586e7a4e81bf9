// How the ranks' work was spread in each step of a job's history. It is read from the outlines, so
// its size does not grow with the ranks. The rules on slowness use it.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ranktap/v1/store.pb.h"
#include "server/store/steps.h"

namespace ranktap::diagnose {

// A load is the share of a rank's time that is useful (see UsefulTime()).
struct LoadStep {
  // Of a stored step.
  static LoadStep Of(const v1::Job& job, store::Piece piece, const v1::Outline& outline);
  // Takes in a later one.
  void Join(const LoadStep& later);

  bool AllCompute() const { return !has_calls && mean > 0.99; }
  // What balance would save, as a share of the time, or a little more.
  double Unevenness() const;

  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  std::vector<store::Piece> pieces;
  int ranks = 0;       // That reported.
  double seconds = 0;  // Of a mean rank.
  double mean = 0;
  std::vector<double> heaviest;  // For each band of ranks.
  double least_in_mpi = 0;       // No rank has a smaller share of its time there.
  double queued = 0;             // The greatest share of any rank's time without a core.
  double in_files = 0;           // The same in files.
  double suspended = 0;          // The mean share.
  bool has_calls = false;        // Some rank began an MPI call.
  bool all_call = false;         // Every rank did.
};

// The whole run, as store::FinestPieces() divides it.
std::vector<LoadStep> ReadLoads(store::Tables& tables, const v1::Job& job);

// All of them as one. There must be some.
LoadStep Joined(std::span<const LoadStep> steps);

// Leaves out the steps that say nothing of speed or balance: those that some ranks are missing
// from, and those of a suspension or of one of the `findings` of a hang.
void KeepComparable(std::vector<LoadStep>& steps, const v1::Job& job,
                    const google::protobuf::RepeatedPtrField<v1::Finding>& findings);

// Where one turn of the program's loop lasts many steps, ranks that come a little early wait for
// whole steps. So this joins those to the computing before them. A last turn that has only begun is
// left out.
std::vector<LoadStep> JoinedIntoTurns(std::span<const LoadStep> steps);

}  // namespace ranktap::diagnose
