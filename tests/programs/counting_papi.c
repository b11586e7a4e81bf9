// A stand-in for PAPI on a machine that has counters, held to PAPI's own header. Each reading finds
// 1,000 more operations and 500 more loads and stores.

#include <papi.h>
#include <string.h>

static long long steps[2];
static int events;
static long long readings;

int PAPI_library_init(int version) { return version == PAPI_VER_CURRENT ? version : PAPI_EINVAL; }
int PAPI_thread_init(unsigned long (*id)(void)) { return id() != 0 ? PAPI_OK : PAPI_EINVAL; }
int PAPI_unregister_thread(void) { return PAPI_OK; }
int PAPI_create_eventset(int* set) { return *set == PAPI_NULL ? (*set = 0) : PAPI_EINVAL; }
int PAPI_cleanup_eventset(int set) { return set; }
int PAPI_destroy_eventset(int* set) { return *set; }
int PAPI_start(int set) { return set; }
int PAPI_stop(int set, long long* counts) { return PAPI_read(set, counts); }

int PAPI_add_named_event(int set, const char* name) {
  if (strcmp(name, "PAPI_DP_OPS") != 0 && strcmp(name, "PAPI_LST_INS") != 0) return PAPI_ENOEVNT;
  steps[events++] = strcmp(name, "PAPI_DP_OPS") == 0 ? 1000 : 500;
  return set;
}

int PAPI_read(int set, long long* counts) {
  ++readings;
  for (int i = 0; i < events; ++i) counts[i] = readings * steps[i];
  return set;
}
