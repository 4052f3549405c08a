// A test's side of fault injection. inject/plan.h says how calls are picked.
#pragma once

#include "tests/service/inject/plan.h"

#define FAULTY_DAEMON "tests/service/faulty_cleaved"
#define FAULTY_COMMAND "tests/service/faulty_cleave"

// The plan for the faulty programs that this test starts. It fails nothing yet.
struct fault_plan *plan_create(unsigned visits_to_fail);

void trial_begin(struct fault_plan *plan, unsigned kinds);

// The name of the call that failed, or NULL if the trial met none that was still to be failed.
const char *trial_end(struct fault_plan *plan);
