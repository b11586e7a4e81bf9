// This is optimal partitioning (Jackson and others, 2005): the phases that leave the least squared
// error about their means, with a penalty for each phase.

#include "server/diagnose/phases.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ranktap::diagnose {
namespace {

constexpr size_t kMostPhases = 24;
// In seconds. A change of a tenth in one signal, for ten seconds, then just pays for its two ends.
constexpr double kLeastPenalty = 0.045;

// Of one second. The greatest differences are left out, since they are the changes themselves.
double VarianceOf(const Signal& signal, std::span<const double> seconds) {
  std::vector<double> squares;
  for (size_t i = 1; i < signal.size(); ++i)
    squares.push_back(std::pow(signal[i] - signal[i - 1], 2) /
                      (1 / seconds[i] + 1 / seconds[i - 1]));
  std::ranges::sort(squares);
  squares.resize(squares.size() - std::min(squares.size(), 4 + squares.size() / 20));
  return squares.empty()
             ? 0
             : std::reduce(squares.begin(), squares.end()) / static_cast<double>(squares.size());
}

// Sums over the steps before each, so that any stretch takes one subtraction.
class Sums {
 public:
  Sums(std::span<const Signal> signals, std::span<const double> seconds)
      : width_(signals.size()), seconds_(seconds.size() + 1), values_(seconds_.size() * width_) {
    for (size_t i = 0; i < seconds.size(); ++i) {
      seconds_[i + 1] = seconds_[i] + seconds[i];
      for (size_t s = 0; s < width_; ++s)
        values_[(i + 1) * width_ + s] = values_[i * width_ + s] + seconds[i] * signals[s][i];
    }
  }

  // How much of the signals' squares the phase's means account for.
  double Fit(Phase phase) const {
    double fit = 0;
    for (size_t s = 0; s < width_; ++s) {
      const double sum = values_[phase.end * width_ + s] - values_[phase.first * width_ + s];
      fit += sum * sum;
    }
    return fit / (seconds_[phase.end] - seconds_[phase.first]);
  }

 private:
  size_t width_;
  std::vector<double> seconds_;
  std::vector<double> values_;
};

std::vector<Phase> BestPhases(const Sums& sums, size_t steps, double penalty) {
  std::vector<double> best(steps + 1, -INFINITY);  // For the steps before each.
  std::vector<size_t> last_first(steps + 1);
  best[0] = 0;
  for (size_t end = 1; end <= steps; ++end) {
    for (size_t first = 0; first < end; ++first) {
      const double score = best[first] + sums.Fit({first, end}) - penalty;
      if (score > best[end]) best[end] = score, last_first[end] = first;
    }
  }
  std::vector<Phase> phases;
  for (size_t end = steps; end > 0; end = last_first[end]) phases.push_back({last_first[end], end});
  std::ranges::reverse(phases);
  return phases;
}

}  // namespace

std::vector<Phase> PhasesOf(std::span<const Signal> signals, std::span<const double> seconds) {
  double variance = 0;
  for (const Signal& signal : signals) variance += VarianceOf(signal, seconds);
  const Sums sums(signals, seconds);
  double penalty =
      std::max(kLeastPenalty, 3 * variance * std::log(static_cast<double>(seconds.size() + 1)));
  for (;; penalty *= 2) {
    std::vector<Phase> phases = BestPhases(sums, seconds.size(), penalty);
    if (phases.size() <= kMostPhases) return phases;
  }
}

}  // namespace ranktap::diagnose
