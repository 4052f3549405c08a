// Fails each allocation, system call and CUDA call of the daemon in turn. The job must give the
// right result or one clear error, nothing may be left behind, and the next job must succeed.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/service/trial.h"
#include "tests/service/watch.h"
#include "tests/service/workload.h"

enum { CUDA_OUT_OF_MEMORY = 2 };

// An illegal address, a failed launch, a contained fault, a client of MPS that was ended, and a
// fault of another device.
static const int LASTING_ERRORS[] = {700, 719, 226, 810, 911};

// Enough for a feed, a ring and several chunks.
enum { INPUT_SIZE = 200000, CHUNK_SIZE = 50000 };

static bool client_try_workload(struct cleave_client *client, const struct workload *workload,
                                struct cleave_error *error) {
  return workload_try(workload, client, test_engine, error);
}

static bool client_try_questions(struct cleave_client *client, const struct workload *workload,
                                 struct cleave_error *error) {
  char *text = cleave_status(client, CLEAVE_STATUS_JSON, error);
  for (int view = 0; text && view <= CLEAVE_MACHINE_DOT; view++) {
    ck_assert_uint_gt(strlen(text), 10);
    free(text);
    text = cleave_machine(client, view, CLEAVE_OPTIONS(.machine = "csv-fields"), error);
  }
  bool answered = text != NULL;
  free(text);
  (void)workload;
  return answered;
}

typedef bool client_try_fn(struct cleave_client *client, const struct workload *workload,
                           struct cleave_error *error);

// Repeats the work until it meets no call that is still to be failed. Returns how many it failed.
static int work_fail_each_call(const struct watch *watch, struct fault_plan *plan, unsigned kinds,
                               client_try_fn *try, const struct workload *workload) {
  for (int trials = 0;; trials++) {
    struct cleave_error error = {0};
    trial_begin(plan, kinds);
    struct cleave_client *client = cleave_connect(watch->server.socket.text, &error);
    bool done = client && try(client, workload, &error);
    cleave_disconnect(client);
    const char *call = trial_end(plan);
    if (!call) {
      assert_done(&error);
      return trials;
    }
    ck_assert_msg(waitpid(watch->server.pid, NULL, WNOHANG) == 0, "it died when %s failed", call);
    ck_assert_msg(done || (error.message[0] && error.code != CLEAVE_ERROR_INPUT &&
                           error.code != CLEAVE_ERROR_USAGE),
                  "when %s failed, %s got the blame: %s", call, workload->name, error.message);
    assert_serves(&watch->server);
    watch_await_idle(watch);
    while (waitpid(-1, NULL, WNOHANG) > 0) continue;  // the writers of pipes
  }
}

START_TEST(each_failed_call_costs_one_job_at_most) {
  bool on_gpu = test_engine == CLEAVE_ENGINE_CUDA;
  unsigned kinds = on_gpu ? FAULT_CUDA : FAULT_MEMORY | FAULT_SYSTEM;
  struct fault_plan *plan = plan_create(2);
  plan->cuda_error = CUDA_OUT_OF_MEMORY;
  struct watch watch = watch_start(FAULTY_DAEMON, ARGUMENTS("--workers", "3"));
  int trials = work_fail_each_call(&watch, plan, kinds, client_try_questions,
                                   &(struct workload){.name = "a question"});
  for (int index = 0; index < WORKLOAD_COUNT; index++) {
    struct workload workload = workload_make(index, INPUT_SIZE);
    workload.options.chunk_size = CHUNK_SIZE;
    trials += work_fail_each_call(&watch, plan, kinds, client_try_workload, &workload);
  }
  printf("failed %d calls of the daemon\n", trials);
  fflush(stdout);
  ck_assert_int_gt(trials, on_gpu ? 20 : 100);
  watch_stop(&watch);
  ck_assert_int_eq(on_gpu ? plan->cuda_objects : plan->mapped_bytes, 0);
}
END_TEST

static bool process_is_over(pid_t pid) {
  siginfo_t info = {0};
  return waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid == pid;
}

START_TEST(daemon_that_cannot_start_says_why) {
  struct fault_plan *plan = plan_create(2);
  int refusals = 0;
  for (const char *call = ""; call;) {
    struct server server = {.socket = temp_name("socket")};
    trial_begin(plan, FAULT_MEMORY | FAULT_SYSTEM);
    struct process daemon = process_start(
        FAULTY_DAEMON, ARGUMENTS("--no-gpu", "--socket", server.socket.text), -1, -1, -1);
    server.pid = daemon.pid;
    AWAIT(process_is_over(daemon.pid) || strstr(blob_of_file(daemon.errors.text).data, "listens"));
    call = trial_end(plan);
    if (!process_is_over(daemon.pid)) {
      assert_serves(&server);
      ck_assert_int_eq(server_stop(&server, SIGTERM), 0);
      continue;
    }
    struct ending ending = process_finish(&daemon);
    ck_assert_msg(call && ending.status == 3 && ending.errors.size > 0, "%s failed: exit %d: %s",
                  call, ending.status, ending.errors.data);
    refusals++;
  }
  ck_assert_int_gt(refusals, 5);
}
END_TEST

START_TEST(lost_context_fails_the_running_jobs_and_ends_the_daemon) {
  struct fault_plan *plan = plan_create(0);
  struct watch watch = watch_start(FAULTY_DAEMON, ARGUMENTS("--workers", "3"));
  struct cleave_client *clients[2];
  struct cleave_job *jobs[2];
  for (size_t i = 0; i < 2; i++) {
    const struct cleave_batch *batch;
    clients[i] = server_connect(&watch.server);
    jobs[i] = job_start_endless(clients[i], 0);
    ck_assert_int_eq(cleave_next(jobs[i], CLEAVE_FOREVER, &batch, NULL), CLEAVE_BATCH);
  }
  plan->lasting_error = LASTING_ERRORS[_i];
  char words[32];
  snprintf(words, sizeof words, "CUDA error %d", LASTING_ERRORS[_i]);
  for (size_t i = 0; i < 2; i++) {
    struct cleave_error error;
    ck_assert(!cleave_finish(jobs[i], &error));
    assert_error(&error, CLEAVE_ERROR_UNAVAILABLE, words);
  }
  ck_assert_int_eq(process_wait(watch.server.pid), 1);
  for (size_t i = 0; i < 2; i++) cleave_disconnect(clients[i]);
}
END_TEST

START_TEST(full_gpu_shows_in_the_status_while_the_cpu_serves) {
  plan_create(0)->lasting_error = CUDA_OUT_OF_MEMORY;
  struct server server = server_start_program(FAULTY_DAEMON, ARGUMENTS("--workers", "2"));
  AWAIT(server_status_has(&server, "out of memory"));
  struct workload workload = workload_make(0, INPUT_SIZE);
  struct cleave_client *client = server_connect(&server);
  struct cleave_error error;
  ck_assert(!workload_try(&workload, client, CLEAVE_ENGINE_CUDA, &error));
  assert_error(&error, CLEAVE_ERROR_UNAVAILABLE, "out of memory");
  ck_assert(workload_try(&workload, client, CLEAVE_ENGINE_AUTO, &error));
  cleave_disconnect(client);
  ck_assert_int_eq(server_stop(&server, SIGTERM), 0);
}
END_TEST

// A card that is named twice gets two engines, so one card stands in for several.
START_TEST(jobs_and_buffers_spread_over_the_named_gpus) {
  struct watch watch = watch_start(daemon_path(), ARGUMENTS("--gpu", "0,0,999"));
  AWAIT(server_figure(&watch.server, "gpus_ready") == 2);
  for (int index = 0; index < WORKLOAD_COUNT; index++) {
    struct workload workload = workload_make(index, INPUT_SIZE);
    for (int turn = 0; turn < 3; turn++) {
      struct cleave_error error = {0};
      struct cleave_client *client = server_connect(&watch.server);
      workload_try(&workload, client, CLEAVE_ENGINE_CUDA, &error);
      assert_done(&error);
      cleave_disconnect(client);
    }
  }
  watch_stop(&watch);
}
END_TEST

void fault_add_tests(TCase *tests) {
  tcase_add_test(tests, each_failed_call_costs_one_job_at_most);
}

void start_add_tests(TCase *tests) {
  tcase_add_test(tests, daemon_that_cannot_start_says_why);
}

void gpu_trouble_add_tests(TCase *tests) {
  tcase_add_loop_test(tests, lost_context_fails_the_running_jobs_and_ends_the_daemon, 0,
                      sizeof LASTING_ERRORS / sizeof *LASTING_ERRORS);
  tcase_add_test(tests, full_gpu_shows_in_the_status_while_the_cpu_serves);
  tcase_add_test(tests, jobs_and_buffers_spread_over_the_named_gpus);
}
