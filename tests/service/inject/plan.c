// Maps the plan, and decides which call fails.
#include "tests/service/inject/plan.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

enum { SITE_DEPTH = 5 };  // two of these frames are this folder's own

extern const char __executable_start[], etext[];
int __real_main(int argc, char **argv);
void *__real_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset);

static struct fault_plan no_plan;
struct fault_plan *fault_plan = &no_plan;

// Not before main, since the CUDA runtime's constructors do not survive a failed allocation.
int __wrap_main(int argc, char **argv) {
  const char *path = getenv("CLEAVE_FAULT_PLAN");
  int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
  if (fd < 0) abort();
  fault_plan = __real_mmap(NULL, sizeof *fault_plan, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (fault_plan == MAP_FAILED) abort();
  close(fd);
  return __real_main(argc, argv);
}

struct walk {
  uint64_t key;
  int depth;
};

// Addresses count from the program's start, so that a site has the same key in every run.
static _Unwind_Reason_Code walk_step(struct _Unwind_Context *frame, void *argument) {
  struct walk *walk = argument;
  uintptr_t address = _Unwind_GetIP(frame), start = (uintptr_t)__executable_start;
  if (address < start || address >= (uintptr_t)etext) return _URC_END_OF_STACK;
  walk->key = (walk->key + address - start) * 0x9e3779b97f4a7c15;
  return ++walk->depth < SITE_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static struct fault_site *site_find(uint64_t key) {
  for (uint64_t i = key >> 32;; i++) {
    struct fault_site *site = &fault_plan->sites[i % FAULT_SITES];
    uint64_t found = 0;
    if (atomic_compare_exchange_strong(&site->key, &found, key) || found == key) return site;
  }
}

bool fault_strikes(enum fault_kind kind, const char *call) {
  if (!(fault_plan->kinds & kind)) return false;
  struct walk walk = {0};
  _Unwind_Backtrace(walk_step, &walk);
  struct fault_site *site = site_find(walk.key | 1);
  unsigned visit = site->visits++;
  if (visit != site->failures || visit >= fault_plan->visits_to_fail) return false;
  if (!atomic_exchange(&fault_plan->kinds, 0)) return false;  // another thread was first
  site->failures++;
  snprintf(fault_plan->failed_call, sizeof fault_plan->failed_call, "%s", call);
  fault_plan->has_failed = true;
  return true;
}
