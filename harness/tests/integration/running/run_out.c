// Preloaded into rlit and its children. In each test, it makes one request for a resource fail: the
// one whose number is in RUN_OUT_AT, and with RUN_OUT_STAYS all later ones too. It then makes the
// folder TEST.hit. Only rlit's workers and rlit's own tools count.
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct { pid_t runner; int requests; char hit[1024]; } *shared;
static int at, stays, is_rlit;

__attribute__((constructor)) static void start(void) {
  char program[1024] = "";
  is_rlit = readlink("/proc/self/exe", program, sizeof program - 1) > 0 && !strcmp(basename(program), "rlit");
  if (!is_rlit) return;
  at = atoi(getenv("RUN_OUT_AT"));
  stays = atoi(getenv("RUN_OUT_STAYS"));
  int file = syscall(SYS_openat, AT_FDCWD, getenv("RUN_OUT_STATE"), O_RDWR);
  shared = mmap(0, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (!shared->runner) shared->runner = getpid();
}

static int runs_out(int error) {
  if (!shared || !shared->hit[0] || syscall(SYS_gettid) == shared->runner) return 0;
  int number = __atomic_add_fetch(&shared->requests, 1, __ATOMIC_SEQ_CST);
  if (number < at || (number > at && !stays)) return 0;
  syscall(SYS_mkdirat, AT_FDCWD, shared->hit, 0777);
  errno = error;
  return 1;
}

// Every argument of these functions fits a register.
#define FAILING(name, condition, failure)                                    \
  long failing_##name(long a, long b, long c, long d) __asm__(#name);        \
  long failing_##name(long a, long b, long c, long d) {                      \
    long (*real)(long, long, long, long) = dlsym(RTLD_NEXT, #name);          \
    return (condition) ? (failure) : real(a, b, c, d);                       \
  }

// The count starts when a worker opens the next test.
static int starts_test(const char *path) {
  const char *suffix = strrchr(path, '.');
  if (!shared || !suffix || strcmp(suffix, ".test") || syscall(SYS_gettid) == shared->runner) return 0;
  shared->requests = 0;
  return snprintf(shared->hit, sizeof shared->hit, "%s.hit", path);
}

FAILING(open64, !starts_test((char *)a) && runs_out(EMFILE), -1)
FAILING(openat64, runs_out(EMFILE), -1)
FAILING(openat, runs_out(EMFILE), -1)
FAILING(opendir, runs_out(EMFILE), 0)
FAILING(pipe2, runs_out(ENFILE), -1)
FAILING(fcntl, (int)b == F_DUPFD_CLOEXEC && runs_out(EMFILE), -1)
FAILING(mkdir, runs_out(ENOSPC), -1)
FAILING(write, runs_out(ENOSPC), -1)
FAILING(read, runs_out(ENOMEM), -1)
FAILING(fork, runs_out(EAGAIN), -1)
FAILING(clone, runs_out(EAGAIN), -1)
FAILING(pthread_create, runs_out(EAGAIN), EAGAIN)

// The runner itself cannot outlive a failed allocation, so it keeps large work in other processes.
void *__libc_malloc(size_t);
void *malloc(size_t size) {
  return size > 2048 && shared && getpid() != shared->runner && runs_out(ENOMEM) ? 0 : __libc_malloc(size);
}
