#include "core/os/log.h"

#include <cstdio>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_format.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "core/text/text.h"

namespace ranktap {

void Log(absl::string_view what, const absl::Status& why) {
  static absl::Mutex mutex(absl::kConstInit);
  static auto& said = *new absl::flat_hash_set<std::string>;
  static absl::Time forget_at = absl::InfinitePast();
  const absl::MutexLock lock(&mutex);
  const absl::Time now = absl::Now();
  if (now > forget_at) {
    said.clear();
    forget_at = now + absl::Hours(1);
  }
  const std::string line =
      Printable(absl::StrFormat("%s%s%s", what, why.ok() ? "" : ": ", why.message()));
  if (said.size() >= 1000 || !said.insert(line).second) return;
  absl::FPrintF(stderr, "%s %s\n",
                absl::FormatTime("%Y-%m-%d %H:%M:%S", now, absl::LocalTimeZone()), line);
}

}  // namespace ranktap
