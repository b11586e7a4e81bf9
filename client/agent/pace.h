// Finds a rank's rate of progress over the last few minutes, from what the program gives to
// ranktap_progress. Each Rank has one.

#pragma once

#include <optional>

#include "ranktap/v1/model.pb.h"

namespace ranktap::agent {

class Pace {
 public:
  // What the program said, and when, in seconds on any one clock.
  struct Point {
    double done;
    double at;
  };

  // `first` is the first that it ever said, and `latest` the last.
  v1::Progress Follow(Point first, Point latest, double total);

 private:
  // The rate is taken from the older. They move up in turn, so it spans one to two horizons.
  std::optional<Point> older_;
  Point newer_{};
  Point last_{};
};

}  // namespace ranktap::agent
