// The account: the time of a rank's main thread, or of several ranks', in parts that sum to it. The
// verdict, findings, reports and exports all take it from here. docs/account.md gives the method.

#pragma once

#include <array>
#include <optional>
#include <string>

#include "core/model/figures.h"

namespace ranktap {

// How the notice of a rank that could not be sampled begins.
inline constexpr char kCoarseAccountNotice[] = "Its account is coarse";

class Account {
 public:
  enum Part : uint8_t { kCompute, kMpi, kFiles, kGpuWait, kSleep, kNoCore };
  static constexpr std::array kParts = {kCompute, kMpi, kFiles, kGpuWait, kSleep, kNoCore};

  struct Names {
    const char* field;    // Of exports.
    const char* heading;  // Of tables.
    const char* doing;    // After "mostly".
  };
  static const Names& NamesOf(Part part);

  // Nothing from an older agent, or where the time in MPI is not known.
  static std::optional<Account> Of(const Figures& vitals);

  double ns(Part part) const { return ns_[part]; }
  double share(Part part) const { return ns_[part] / all_ns_; }
  // "computing 60%, MPI 38%, files 2%": those that reach half a per cent.
  std::string Text() const;

 private:
  std::array<double, kParts.size()> ns_ = {};
  double all_ns_ = 0;
};

// The time of all the threads that share ranks' work, the main ones among them.
struct ThreadTimes {
  static ThreadTimes Of(const Figures& vitals, const Account& account);

  double all_ns = 0;
  double outside_mpi_ns = 0;
  double useful_ns = 0;
  double serial_idle_ns = 0;
  double uneven_idle_ns = 0;
};

// Whether a main thread's sleep is mostly a wait for its other threads, which work meanwhile.
inline bool SleepsBesideWorkers(const Figures& vitals) {
  return vitals[kWorkerUsefulTime] > vitals[kSleepTime] / 2 + vitals[kComputeTime];
}

}  // namespace ranktap
