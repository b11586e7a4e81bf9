// Compares the ranks' work over one stretch of the run, and says who holds the others up. It is
// judged by time outside MPI, which sees waiting in any kind of call. balance.cc picks the
// stretches, and words the findings.

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/model/roles.h"
#include "server/diagnose/job_facts.h"

namespace ranktap::diagnose {

// What each rank did in some steps of the history.
class RankTimes {
 public:
  // Of a large job, only the longest of the stored steps are read.
  static RankTimes In(const JobFacts& known, const LoadStep& stretch);
  void Add(const RankTimes& other);

  // Its useful share of its time; negative if it was not there for nearly all of the stretch.
  double LoadOf(int rank) const;
  // By how much chance may have raised the greatest of the loads that are estimated from looks.
  double DoubtOf(int rank) const;
  // Its shares of its time in MPI's file calls, and in files of any sort.
  double MpiFilesOf(int rank) const { return by_rank_[rank].mpi_files / by_rank_[rank].all; }
  double FilesOf(int rank) const { return by_rank_[rank].files / by_rank_[rank].all; }
  // All its vitals in the steps that were read, less suspensions.
  Figures VitalsOf(const JobFacts& known, int rank) const;
  double seconds() const { return seconds_; }

 private:
  struct Times {
    double useful = 0;
    double all = 0;
    double looks = 0;
    double mpi_files = 0;
    double files = 0;
  };

  std::vector<Times> by_rank_;
  std::vector<store::Piece> pieces_;
  double seconds_ = 0;
};

// Every rank that has reported is in one. The largest comes first.
std::vector<Role> RolesOf(const JobFacts& known);

struct Unevenness {
  enum class Shape : uint8_t {
    kOutliers,  // A few of one role stand apart.
    kSpread,    // Within one role, and none stands apart.
    kRole,      // A whole role is heavier than the others.
  };

  Shape shape{};
  std::vector<int> blamed;  // In order.
  const Role* role = nullptr;
  // One of the blamed, and one to compare it with.
  int heavy_rank = 0;
  int usual_rank = 0;
  double heavy_load = 0;
  double usual_load = 0;
  double lost_share = 0;  // What balance would save, of the stretch's time.
};

// Those that lose at least a tenth of the time. `roles` must outlive them.
std::vector<Unevenness> Judge(const JobFacts& known, std::span<const Role> roles,
                              const RankTimes& times);

// The nodes that `ranks` fill, or none unless they fill all that they are on.
std::vector<std::string> WholeNodes(const JobFacts& known, const std::vector<int>& ranks);

}  // namespace ranktap::diagnose
