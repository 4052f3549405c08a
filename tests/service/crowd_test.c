// Clients that behave badly, in great numbers, hold up no one and leave nothing behind.
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/service/watch.h"
#include "tests/service/workload.h"

enum habit {
  NEVER_GREETS,
  STOPS_IN_MID_FRAME,
  NEVER_READS,
  NEVER_FEEDS,
  CRASHES,
  FORKS,  // and the child keeps the connection after the parent has gone
  HABITS,
};

enum { CLIENTS_PER_HABIT = 84, BUDGET_MIB = 512 };

static void client_misbehave(const struct server *server, enum habit habit) {
  static const char HELLO_AND_HALF_A_FRAME[] = "\4\0\0\0\0\0\0\0\x12\2\x08\1\0\1\0\0\0\0\0\0\x08";
  if (habit == NEVER_GREETS) {
    server_open_socket(server);
  } else if (habit == STOPS_IN_MID_FRAME) {
    size_t size = sizeof HELLO_AND_HALF_A_FRAME - 1;
    ck_assert_int_eq(write(server_open_socket(server), HELLO_AND_HALF_A_FRAME, size), size);
  } else if (habit == NEVER_FEEDS) {
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    job_start(server_connect(server), CLEAVE_FD(ends[0]), CLEAVE_OPTIONS());
    close(ends[0]);
  } else {
    struct cleave_client *client = server_connect(server);
    if (habit == CRASHES) ck_assert(cleave_buffer_create(client, MIB, CLEAVE_ON_HOST, NULL));
    struct cleave_job *job = job_start_endless(client, 0);
    if (habit == FORKS) cleave_cancel(job);  // or these would be all of the user's running jobs
  }
}

// Returns once one process has all the clients of this habit. They last until `leash` closes.
static pid_t gang_start(const struct server *server, enum habit habit, const int leash[2]) {
  int ready[2];
  char byte;
  ck_assert_int_eq(pipe(ready), 0);
  pid_t pid = process_fork();
  if (pid == 0) {
    close(leash[1]);
    for (int i = 0; i < CLIENTS_PER_HABIT; i++) client_misbehave(server, habit);
    if (habit == FORKS && fork() != 0) _exit(0);
    _exit(write(ready[1], "", 1) != 1 || read(leash[0], &byte, 1) != 0);
  }
  close(ready[1]);
  ck_assert_int_eq(read(ready[0], &byte, 1), 1);
  close(ready[0]);
  return pid;
}

static void assert_small_jobs_go_on(struct watch *watch) {
  struct cleave_client *client = server_connect(&watch->server);
  for (int index = 0; index < WORKLOAD_COUNT; index++) {
    struct workload workload = workload_make(index, index % 2 ? 4000 : 200000);
    struct cleave_error error;
    if (!workload_try(&workload, client, test_engine, &error)) assert_done(&error);
    ck_assert_uint_le(server_figure(&watch->server, "memory_bytes"), BUDGET_MIB * MIB);
    watch_sample(watch);
  }
  cleave_disconnect(client);
}

START_TEST(five_hundred_clients_stall_crash_or_fork) {
  struct watch watch =
      watch_start(daemon_path(), ARGUMENTS("--workers", "4", "--memory", "512M", "--hello-timeout",
                                           "10m", "--frame-timeout", "10m"));
  int leash[2];
  ck_assert_int_eq(pipe(leash), 0);
  pid_t gangs[HABITS];
  for (enum habit habit = 0; habit < HABITS; habit++) {
    gangs[habit] = gang_start(&watch.server, habit, leash);
  }
  AWAIT(server_figure(&watch.server, "connections") > HABITS * CLIENTS_PER_HABIT);
  assert_small_jobs_go_on(&watch);
  kill(gangs[CRASHES], SIGKILL);
  assert_small_jobs_go_on(&watch);
  // The driver's own memory grows with each lane and kernel that it first uses.
  watch_assert_growth(&watch, (BUDGET_MIB + (test_engine == CLEAVE_ENGINE_CUDA ? 256 : 64)) * MIB);

  close(leash[1]);
  for (enum habit habit = 0; habit < HABITS; habit++) {
    ck_assert_int_eq(process_wait(gangs[habit]), habit == CRASHES ? 128 + SIGKILL : 0);
  }
  watch_stop(&watch);
}
END_TEST

// The output is as large as the input, so the one thread must feed and read by turns.
START_TEST(one_thread_feeds_a_gibibyte_beside_an_unread_job) {
  enum { RECORD_SIZE = 1 << 20 };
  uint8_t *input = mmap(NULL, GIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ck_assert_ptr_ne(input, MAP_FAILED);
  madvise(input, GIB, MADV_NOHUGEPAGE);  // so that nearly all of it takes no memory
  for (size_t end = RECORD_SIZE; end <= GIB; end += RECORD_SIZE) input[end - 1] = '\n';
  job_start_endless(test_client, 0);
  struct cleave_job *job =
      job_start(test_client, CLEAVE_MEMORY(input, GIB), CLEAVE_OPTIONS(.result = CLEAVE_RECORDS));

  struct cleave_error error = {0};
  size_t done = 0;
  for (const struct cleave_batch *batch;
       cleave_next(job, CLEAVE_FOREVER, &batch, &error) == CLEAVE_BATCH; cleave_release(batch)) {
    if (batch->data_size == 0) continue;
    if (batch->data_size > GIB - done || memcmp(batch->data, input + done, batch->data_size) != 0) {
      ck_abort_msg("the records differ after byte %zu", done);
    }
    done += batch->data_size;
  }
  assert_done(&error);
  ck_assert_uint_eq(done, GIB);
  ck_assert_uint_eq(cleave_job_report(job)->count, GIB / RECORD_SIZE);
  munmap(input, GIB);
}
END_TEST

void crowd_add_tests(TCase *tests) {
  tcase_add_test(tests, five_hundred_clients_stall_crash_or_fork);
  tcase_add_test(tests, one_thread_feeds_a_gibibyte_beside_an_unread_job);
}
