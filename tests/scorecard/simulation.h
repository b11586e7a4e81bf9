// A job of the scorecard, as its agents would report it. In each turn of its loop every rank works,
// waits for the last, and communicates.

#pragma once

#include <random>
#include <vector>

#include "core/wire/window.h"
#include "tests/scorecard/cases.h"

namespace ranktap::scorecard {

inline constexpr char kJobId[] = "0123456789ab";

class Simulation {
 public:
  Simulation(const Case& played, const Circumstances& job);

  // A delivery from each node. In the last, the ranks finish, unless they hang.
  std::vector<v1::Delivery> NextPeriod();
  bool has_ended() const { return now_ >= job_.length; }
  double now() const { return now_; }

  // When the fault really began and ended, which is with a turn. The end is zero if it has not.
  Circumstances::Stretch truth() const { return truth_; }

 private:
  struct Rank {
    Case::Rank part;
    double work_left = 0;  // In this turn.
    Figures period;
    Figures totals;
  };

  bool hangs() const { return played_.hang != Hang::kNone && truth_.begin > 0; }
  void BeginTurn();
  void Run(double seconds);
  void AddRank(int number, Window& window, v1::Delivery& delivery);
  void AddHeartbeats(std::vector<v1::Delivery>& deliveries) const;

  const Case& played_;
  const Circumstances job_;
  std::mt19937_64 random_;
  std::vector<Rank> ranks_;
  double now_ = 0;
  // Short turns are played several at a time.
  int turns_at_once_;
  double turn_left_ = 0;
  double stood_ = 0;
  Circumstances::Stretch truth_;
};

}  // namespace ranktap::scorecard
