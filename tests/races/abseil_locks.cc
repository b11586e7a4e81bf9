// Tells ThreadSanitizer of Abseil's locks. The system's Abseil is built without it, so it would see
// none of them. These definitions come before the shared library's, for gRPC's calls too.

#include <dlfcn.h>
#include <sanitizer/tsan_interface.h>

#include "absl/synchronization/mutex.h"

extern "C" void AnnotateIgnoreReadsBegin(const char* file, int line);
extern "C" void AnnotateIgnoreReadsEnd(const char* file, int line);

namespace {

// The library's definition of the function that calls this.
[[gnu::noinline]] void* Original() {
  Dl_info caller{};
  dladdr(__builtin_return_address(0), &caller);
  return dlsym(RTLD_NEXT, caller.dli_sname);
}

enum Effect { kReleases = 1, kAcquires = 2 };

// Abseil tests other threads' conditions inside these calls, in order but out of sight.
template <class Result, class... Arguments>
Result Call(void* original, int effect, absl::Mutex* mutex, Arguments... arguments) {
  struct Around {
    ~Around() {
      AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
      if ((effect & kAcquires) != 0) __tsan_acquire(mutex);
    }

    int effect;
    absl::Mutex* mutex;
  };
  if ((effect & kReleases) != 0) __tsan_release(mutex);
  AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
  const Around around{effect, mutex};
  return reinterpret_cast<Result (*)(Arguments...)>(original)(arguments...);
}

}  // namespace

// Each keeps its own address of the original.
#define FORWARD(Result, ...)                \
  static void* const original = Original(); \
  return Call<Result>(original, __VA_ARGS__)

void absl::Mutex::Lock() { FORWARD(void, kAcquires, this, this); }
void absl::Mutex::Unlock() { FORWARD(void, kReleases, this, this); }
void absl::Mutex::ReaderLock() { FORWARD(void, kAcquires, this, this); }
void absl::Mutex::ReaderUnlock() { FORWARD(void, kReleases, this, this); }
void absl::Mutex::LockWhen(const Condition& cond) { FORWARD(void, kAcquires, this, this, &cond); }
void absl::Mutex::Await(const Condition& cond) {
  FORWARD(void, kReleases | kAcquires, this, this, &cond);
}
bool absl::Mutex::AwaitWithTimeout(const Condition& cond, Duration timeout) {
  FORWARD(bool, kReleases | kAcquires, this, this, &cond, timeout);
}
void absl::CondVar::Wait(Mutex* mu) { FORWARD(void, kReleases | kAcquires, mu, this, mu); }
bool absl::CondVar::WaitWithDeadline(Mutex* mu, Time deadline) {
  FORWARD(bool, kReleases | kAcquires, mu, this, mu, deadline);
}
