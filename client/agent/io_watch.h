// Tells whether a rank that stands still is writing a checkpoint, printing a log, or doing neither.
// The ProgressWatch has one for each standstill.

#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace ranktap::agent {

class IoWatch {
 public:
  // The bytes that have been read and written so far.
  struct Reading {
    uint64_t by_first_thread = 0;
    uint64_t by_all = 0;
  };

  // `stood_ns` is the time since the last look. `may_await_thread` is false if no other thread's
  // work could wake the first.
  void Look(Reading now, uint64_t stood_ns, bool may_await_thread) {
    const Reading before = last_.value_or(now);
    last_ = now;
    const auto since = [](uint64_t later, uint64_t earlier) {
      return later - std::min(later, earlier);
    };
    const uint64_t own = since(now.by_first_thread, before.by_first_thread);
    const uint64_t counted = may_await_thread ? since(now.by_all, before.by_all) : own;
    const double seconds = std::max(static_cast<double>(stood_ns) / 1e9, kLeastSeconds);
    const bool is_bulk = static_cast<double>(counted) >= kBulkBytesPerSecond * seconds;
    idle_ns_ = is_bulk ? 0 : idle_ns_ + stood_ns;
    silent_ns_ = own > 0 ? 0 : silent_ns_ + stood_ns;
  }

  bool has_looked() const { return last_.has_value(); }
  // See v1::Standing.
  uint64_t idle_ns() const { return idle_ns_; }
  uint64_t silent_ns() const { return silent_ns_; }

 private:
  // Some hundreds of lines a second.
  static constexpr double kBulkBytesPerSecond = 32 << 10;
  // A single line may count as a whole page.
  static constexpr double kLeastSeconds = 0.25;

  std::optional<Reading> last_;
  uint64_t idle_ns_ = 0;
  uint64_t silent_ns_ = 0;
};

}  // namespace ranktap::agent
