// Lists the topics. CK_RUN_CASE=fault-cpu runs one of them.
#include "tests/socket/suite.h"

void activation_add_tests(TCase *tests);
void lifecycle_add_tests(TCase *tests);
void start_add_tests(TCase *tests);
void output_add_tests(TCase *tests);
void fault_add_tests(TCase *tests);
void crowd_add_tests(TCase *tests);
void isolation_add_tests(TCase *tests);
void shares_add_tests(TCase *tests);
void bound_add_tests(TCase *tests);
void progress_add_tests(TCase *tests);
void random_crowd_add_tests(TCase *tests);
void stand_in_add_tests(TCase *tests);
void huge_add_tests(TCase *tests);
void gpu_trouble_add_tests(TCase *tests);

static const struct topic TOPICS[] = {
    {"activation", NULL, activation_add_tests},
    {"lifecycle", NULL, lifecycle_add_tests},
    {"start", NULL, start_add_tests},
    {"output", NULL, output_add_tests},
    {"shares", NULL, shares_add_tests},
    {"bound", NULL, bound_add_tests},
    {"progress", NULL, progress_add_tests},
    {"random-crowd", NULL, random_crowd_add_tests},
    {"stand-in", NULL, stand_in_add_tests},
    {"fault-cpu", "fault-cuda", fault_add_tests},
    {"crowd-cpu", "crowd-cuda", crowd_add_tests},
    {"isolation-cpu", "isolation-cuda", isolation_add_tests},
    {"huge-cpu", "huge-cuda", huge_add_tests},
    {NULL, "trouble-cuda", gpu_trouble_add_tests},
};

Suite *test_suite(void) {
  return suite_of_topics("service", TOPICS, sizeof TOPICS / sizeof *TOPICS);
}
