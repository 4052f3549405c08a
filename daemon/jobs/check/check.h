// A task of a job that checks its records. round.h describes the way.
#pragma once

#include "daemon/jobs/task.h"

enum task_state check_task(struct stint *stint);
