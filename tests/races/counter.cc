// Two threads add to one counter: under a lock or, with any argument, without. It shows that this
// build reports a race, and only a race.

#include <thread>

#include "absl/synchronization/mutex.h"

int main(int argc, char** /*argv*/) {
  absl::Mutex mutex;
  int count = 0;
  const auto add = [&] {
    const absl::MutexLockMaybe lock(argc == 1 ? &mutex : nullptr);
    ++count;
  };
  std::thread other(add);
  add();
  other.join();
  return count == 2 ? 0 : 1;
}
