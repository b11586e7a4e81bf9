// Preloaded, it refuses every file lock with the errno in LOCK_ERRNO, as Lustre and NFS may.

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int Refuse(void) {
  errno = atoi(getenv("LOCK_ERRNO"));
  return -1;
}

int flock(int file, int operation) { return Refuse(); }

int fcntl(int file, int command, ...) {
  va_list rest;
  va_start(rest, command);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  if (command == F_SETLK || command == F_SETLKW || command == F_GETLK) return Refuse();
  return (int)syscall(SYS_fcntl, file, command, argument);
}

int fcntl64(int file, int command, ...) __attribute__((alias("fcntl")));
