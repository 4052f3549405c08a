// Jobs share a card's lanes, however few it has room for. The CPU engine stands in for the card.
#include "tests/service/trial.h"
#include "tests/service/watch.h"
#include "tests/service/workload.h"

enum { INPUT_SIZE = 600000, CHUNK_SIZE = 20000, LANES_TRIED = 3 };

static const int ROOM_FOR_LANES[LANES_TRIED] = {1, 2, 16};

// An endless job runs beside each, and is cancelled with its chunks in every state.
static void workloads_run(struct cleave_client *client) {
  for (int index = 0; index < WORKLOAD_COUNT; index++) {
    struct workload workload = workload_make(index, INPUT_SIZE);
    if (workload.counts_first || workload.route == FROM_GPU_BUFFER) continue;  // need GPU memory
    workload.options.chunk_size = CHUNK_SIZE;
    struct cleave_job *endless = job_start_endless(client, 0);
    struct cleave_error error = {0};
    workload_try(&workload, client, test_engine, &error);
    assert_done(&error);
    cleave_job_close(endless);
  }
}

START_TEST(jobs_share_the_lanes_that_a_card_has_room_for) {
  test_engine = CLEAVE_ENGINE_CUDA;
  struct fault_plan *plan = plan_create(0);
  plan->stand_in_lanes = ROOM_FOR_LANES[_i];
  struct watch watch = watch_start(FAULTY_DAEMON, ARGUMENTS("--workers", "4", "--gpu", "0"));
  struct cleave_client *client = server_connect(&watch.server);
  workloads_run(client);
  cleave_disconnect(client);
  watch_stop(&watch);
  if (plan->stand_in_lanes == 1) ck_assert_int_eq(plan->parked_lanes, 0);
  if (plan->stand_in_lanes == 16) ck_assert_int_gt(plan->parked_lanes, 0);
}
END_TEST

void stand_in_add_tests(TCase *tests) {
  tcase_add_loop_test(tests, jobs_share_the_lanes_that_a_card_has_room_for, 0, LANES_TRIED);
}
