#include "tests/service/trial.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/temp.h"
#include "tests/support/test.h"

struct fault_plan *plan_create(unsigned visits_to_fail) {
  struct temp_path path = temp_file("", 0);
  int fd = open(path.text, O_RDWR | O_CLOEXEC);
  ck_assert_int_eq(ftruncate(fd, sizeof(struct fault_plan)), 0);
  struct fault_plan *plan = mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  ck_assert_ptr_ne(plan, MAP_FAILED);
  close(fd);
  setenv("CLEAVE_FAULT_PLAN", path.text, 1);
  plan->visits_to_fail = visits_to_fail;
  return plan;
}

void trial_begin(struct fault_plan *plan, unsigned kinds) {
  for (size_t i = 0; i < FAULT_SITES; i++) {
    if (plan->sites[i].key) plan->sites[i].visits = 0;
  }
  plan->has_failed = false;
  plan->kinds = kinds;
}

const char *trial_end(struct fault_plan *plan) {
  if (atomic_exchange(&plan->kinds, 0)) return NULL;
  while (!plan->has_failed) usleep(100);  // it is still writing the name
  return plan->failed_call;
}
