// Preloaded into weir by the fixture `shim`.
//   FAULT_KILL_AT=n   SIGKILL at the nth moment, counting one before and one after each sync,
//                     link and rename.
//   FAULT_FULL_FLAG   While this file exists, writes to files below FAULT_FULL_BELOW fail.
//   FAULT_LATER_FLAG  While this file exists, the time of day is 61 minutes later.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static void pass_moment(void) {
  static atomic_long passed;
  const char* fatal = getenv("FAULT_KILL_AT");
  if (fatal && ++passed == atol(fatal)) raise(SIGKILL);
}

static int then_pass_moment(int result) {
  const int reason = errno;
  pass_moment();
  errno = reason;
  return result;
}

static int is_full(int descriptor) {
  const char* flag = getenv("FAULT_FULL_FLAG");
  const char* below = getenv("FAULT_FULL_BELOW");
  char link[64];
  char path[4096] = "";
  if (!flag || !below || access(flag, F_OK) != 0) return 0;
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  if (readlink(link, path, sizeof path - 1) < 0 || strncmp(path, below, strlen(below)) != 0)
    return 0;
  errno = ENOSPC;
  return 1;
}

#define FATAL(name, parameters, arguments)         \
  int name parameters {                            \
    pass_moment();                                 \
    return then_pass_moment(REAL(name) arguments); \
  }

FATAL(fsync, (int file), (file))
FATAL(syncfs, (int file), (file))
FATAL(fdatasync, (int file), (file))
FATAL(rename, (const char* from, const char* to), (from, to))
FATAL(renameat2, (int a, const char* from, int b, const char* to, unsigned flags),
      (a, from, b, to, flags))
FATAL(link, (const char* from, const char* to), (from, to))
FATAL(linkat, (int a, const char* from, int b, const char* to, int flags), (a, from, b, to, flags))

int clock_gettime(clockid_t clock, struct timespec* time) {
  const int result = REAL(clock_gettime)(clock, time);
  const char* flag = getenv("FAULT_LATER_FLAG");
  if (clock == CLOCK_REALTIME && flag && access(flag, F_OK) == 0) time->tv_sec += 61 * 60;
  return result;
}

ssize_t write(int file, const void* bytes, size_t size) {
  return is_full(file) ? -1 : REAL(write)(file, bytes, size);
}

ssize_t pwrite(int file, const void* bytes, size_t size, off_t offset) {
  return is_full(file) ? -1 : REAL(pwrite)(file, bytes, size, offset);
}

ssize_t pwrite64(int file, const void* bytes, size_t size, off64_t offset) {
  return is_full(file) ? -1 : REAL(pwrite64)(file, bytes, size, offset);
}
