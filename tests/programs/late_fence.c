// To preload. Rank 0 learns half a second late that Open MPI's first fence has ended, as a rank on
// a busy node may.

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef void (*Callback)(int status, void* data);
typedef int (*Fence)(void*, size_t, void*, size_t, Callback, void*);

static Callback held;
static int held_status;

static void* CallLate(void* data) {
  usleep(500000);
  held(held_status, data);
  return NULL;
}

static void Hold(int status, void* data) {
  pthread_t thread;
  held_status = status;
  pthread_create(&thread, NULL, CallLate, data);
}

int PMIx_Fence_nb(void* processes, size_t count, void* infos, size_t info_count, Callback callback,
                  void* data) {
  const Fence fence = (Fence)dlsym(dlopen("libpmix.so.2", RTLD_LAZY), "PMIx_Fence_nb");
  if (held == NULL && strcmp(getenv("SLURM_PROCID"), "0") == 0) {
    held = callback;
    callback = Hold;
  }
  return fence(processes, count, infos, info_count, callback, data);
}
