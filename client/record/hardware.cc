#include "client/record/hardware.h"

#include <dlfcn.h>
#include <pthread.h>

#include <array>
#include <cstdio>
#include <initializer_list>

namespace ranktap::record {
namespace {

// PAPI's functions return zero on success.
constinit struct {
  int (*create_eventset)(int* set);
  int (*add_named_event)(int set, const char* name);
  int (*start)(int set);
  int (*read)(int set, long long* counts);
  int (*stop)(int set, long long* counts);
  int (*cleanup_eventset)(int set);
  int (*destroy_eventset)(int* set);
  int (*unregister_thread)();
  bool is_open;
} papi{};

template <class Function>
bool Bind(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
  return function != nullptr;
}

bool Initialize(void* library) {
  int (*library_init)(int version) = nullptr;
  int (*thread_init)(pthread_t(*id)()) = nullptr;
  if (!Bind(library, "PAPI_library_init", library_init) ||
      !Bind(library, "PAPI_thread_init", thread_init) ||
      !Bind(library, "PAPI_create_eventset", papi.create_eventset) ||
      !Bind(library, "PAPI_add_named_event", papi.add_named_event) ||
      !Bind(library, "PAPI_start", papi.start) || !Bind(library, "PAPI_read", papi.read) ||
      !Bind(library, "PAPI_stop", papi.stop) ||
      !Bind(library, "PAPI_cleanup_eventset", papi.cleanup_eventset) ||
      !Bind(library, "PAPI_destroy_eventset", papi.destroy_eventset) ||
      !Bind(library, "PAPI_unregister_thread", papi.unregister_thread))
    return false;
  // It accepts only its own major and minor version, and answers any other with PAPI_EINVAL.
  constexpr int kWrongVersion = -1;
  for (int major = 5; major < 10; ++major) {
    for (int minor = 0; minor < 10; ++minor) {
      const int version = major << 24 | minor << 16;
      if (const int answer = library_init(version); answer != kWrongVersion)
        return answer == version && thread_init(pthread_self) == 0;
    }
  }
  return false;
}

void OpenPapi() {
  void* library = nullptr;
  for (const char* version : {"", ".7.2", ".7.1", ".7.0", ".6.0", ".5"}) {
    char name[32];
    std::snprintf(name, sizeof name, "libpapi.so%s", version);
    if (library == nullptr) library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
  }
  papi.is_open = library != nullptr && Initialize(library);
  dlerror();  // Leaves nothing for the program's.
}

struct EventSet {
  // Adds the first of `events` that the machine has. Returns its place, or -1.
  int Add(std::initializer_list<const char*> events) {
    for (const char* event : events) {
      if (papi.add_named_event(id, event) == 0) return size++;
    }
    return -1;
  }

  bool was_tried = false;
  bool is_running = false;
  int id = -1;
  int size = 0;
  int flops = -1;
  int accesses = -1;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local EventSet t_events;

void StartCounting() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, OpenPapi);
  t_events.was_tried = true;
  if (!papi.is_open || papi.create_eventset(&t_events.id) != 0) return;
  t_events.flops = t_events.Add({"PAPI_FP_OPS", "PAPI_DP_OPS"});
  t_events.accesses = t_events.Add({"PAPI_LST_INS", "PAPI_L1_DCA"});
  t_events.is_running = t_events.size > 0 && papi.start(t_events.id) == 0;
}

}  // namespace

HardwareCounts ReadHardwareCounts() {
  if (!t_events.was_tried) StartCounting();
  std::array<long long, 2> counts{};
  if (!t_events.is_running || papi.read(t_events.id, counts.data()) != 0) return {};
  const auto count_at = [&](int place) {
    return place < 0 ? std::nullopt : std::optional<double>(counts[place]);
  };
  return {count_at(t_events.flops), count_at(t_events.accesses)};
}

void StopHardwareCounters() {
  if (t_events.id < 0) return;
  std::array<long long, 2> counts{};
  if (t_events.is_running) papi.stop(t_events.id, counts.data());
  papi.cleanup_eventset(t_events.id);
  papi.destroy_eventset(&t_events.id);
  papi.unregister_thread();
  t_events = {};
}

}  // namespace ranktap::record
