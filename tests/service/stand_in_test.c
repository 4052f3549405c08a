// Jobs share a card's lanes, however few it has room for. The CPU engine stands in for the card.
#include <unistd.h>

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

START_TEST(a_file_is_loaded_from_pages_that_are_staged_for_a_card) {
  test_engine = CLEAVE_ENGINE_CUDA;
  struct fault_plan *plan = plan_create(0);
  plan->stand_in_lanes = 16;
  struct watch watch = watch_start(FAULTY_DAEMON, ARGUMENTS("--workers", "4", "--gpu", "0"));
  struct cleave_client *client = server_connect(&watch.server);
  struct blob text = blob_repeat("0123456\n", INPUT_SIZE / 8);
  struct cleave_buffer *buffer = cleave_buffer_create(client, text.size, CLEAVE_ON_HOST, NULL);
  int file = file_holding(text);
  uint64_t size;
  struct cleave_error error;
  const struct cleave_options *options =
      CLEAVE_OPTIONS(.engine = CLEAVE_ENGINE_CUDA, .chunk_size = CHUNK_SIZE + 1);
  if (!cleave_buffer_load(buffer, CLEAVE_FD(file), options, &size, &error)) assert_done(&error);
  blob_assert_equal(blob_of(cleave_buffer_data(buffer), size), text, "the buffer");
  close(file);
  cleave_disconnect(client);
  watch_stop(&watch);
}
END_TEST

// Either may come first: reads that hang, or the closes of the files of refused jobs.
START_TEST(a_user_whose_files_hang_leaves_a_worker_and_a_lane) {
  enum { WORKERS = 2, JOBS = 4 };
  if (!host_has_other_users()) SKIP("only root can be two users");
  test_engine = CLEAVE_ENGINE_CUDA;
  struct fault_plan *plan = plan_create(0);
  plan->stand_in_lanes = 2;
  plan->reads_hang_from = 16 * MIB;
  plan->closes_hang = true;
  struct watch watch = watch_start(
      FAULTY_DAEMON, ARGUMENTS("--workers", "2", "--gpu", "0", "--gpu-chunk-size", "256K"));
  struct cleave_client *stuck = server_connect_as(&watch.server, 1);
  int file = file_of_zeros(64 * MIB);
  for (int round = 0; round < 2; round++) {
    const char *format = round == _i ? "lines" : "no such format";
    for (int i = 0; i < JOBS; i++) {
      job_start(stuck, CLEAVE_FD(file), CLEAVE_OPTIONS(.result = CLEAVE_COUNT, .format = format));
    }
    AWAIT(plan->hanging_calls == WORKERS + 1);
  }
  cleave_disconnect(stuck);

  struct cleave_client *client = server_connect(&watch.server);
  struct workload workload = workload_make(0, INPUT_SIZE);
  workload.options.chunk_size = CHUNK_SIZE;
  uint64_t since = server_figure(&watch.server, "uptime_seconds");
  do {  // past a tick, which is when the daemon lends workers
    struct cleave_error error = {0};
    workload_try(&workload, client, test_engine, &error);
    assert_done(&error);
    usleep(100000);
  } while (server_figure(&watch.server, "uptime_seconds") == since);
  ck_assert_int_eq(plan->hanging_calls, WORKERS + 1);
  plan->reads_hang_from = 0;
  cleave_disconnect(client);
  watch_stop(&watch);
}
END_TEST

void stand_in_add_tests(TCase *tests) {
  tcase_add_test(tests, a_file_is_loaded_from_pages_that_are_staged_for_a_card);
  tcase_add_loop_test(tests, a_user_whose_files_hang_leaves_a_worker_and_a_lane, 0, 2);
  tcase_add_loop_test(tests, jobs_share_the_lanes_that_a_card_has_room_for, 0, LANES_TRIED);
}
