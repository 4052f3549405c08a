// Mixed jobs on every engine from several clients, each result checked, while the daemon's memory
// and descriptors are watched for growth. $CLEAVE_SOAK_SECONDS says for how long.
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/service/watch.h"
#include "tests/service/workload.h"
#include "tests/support/random.h"

enum {
  CLIENTS = 6,
  SIZES = 3,
  ROUNDS = 10,
  USUAL_SECONDS = 3,
  // A shorter run ends before the daemon's pools have reached their size.
  LEAST_SECONDS_TO_JUDGE = 60,
  REST_SECONDS = 13,  // in which an idle daemon gives back what its lanes held
};

struct tally {
  atomic_bool stopping;
  _Atomic uint64_t jobs[CLEAVE_ENGINE_CUDA + 1], bytes;
};

struct usage {
  uint64_t host_mib, pooled_mib, gpu_mib, fds;
};

static struct workload workloads[SIZES][WORKLOAD_COUNT];
static struct tally *tally;  // shared with the clients
static struct server server;
static bool has_gpu;

static unsigned soak_seconds(void) {
  const char *text = getenv("CLEAVE_SOAK_SECONDS");
  return text ? strtoul(text, NULL, 10) : USUAL_SECONDS;
}

static void client_abandon_job(struct cleave_client *client, struct random *random) {
  struct cleave_job *job = job_start_endless(client, random_percent(random, 30));
  const struct cleave_batch *batch;
  if (random_percent(random, 70)) cleave_next(job, CLEAVE_FOREVER, &batch, NULL);
  if (random_percent(random, 50)) cleave_job_close(job);  // else the disconnect ends it
}

static void client_run_job(struct cleave_client *client, struct random *random) {
  struct workload workload =
      workloads[random_below(random, SIZES)][random_below(random, WORKLOAD_COUNT)];
  if (random_percent(random, 30)) {
    workload.options.chunk_size = 64 + workload.input.size / random_between(random, 1, 50);
  }
  struct cleave_error error;
  if (!workload_try(&workload, client, test_engine, &error)) {
    ck_abort_msg("%s on engine %d: %s", workload.name, test_engine, error.message);
  }
  tally->jobs[test_engine]++;
  tally->bytes += workload.input.size;
}

static void client_run(uint64_t seed) {
  signal(SIGCHLD, SIG_IGN);  // the writers of pipes
  struct random random = {seed};
  while (!tally->stopping) {
    struct cleave_client *client = server_connect(&server);
    for (uint64_t left = random_between(&random, 1, 40); left > 0 && !tally->stopping; left--) {
      test_engine = random_below(&random, has_gpu ? 3 : 2);
      if (left == 1) client_abandon_job(client, &random);
      client_run_job(client, &random);
    }
    cleave_disconnect(client);
  }
}

// Of the whole card, since a container hides which process holds what.
static uint64_t gpu_used_mib(void) {
  if (!has_gpu) return 0;
  struct process query = process_start(
      "/usr/bin/env",
      ARGUMENTS("nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader"), -1, -1,
      -1);
  struct ending ending = process_finish(&query);
  ck_assert_msg(ending.status == 0, "nvidia-smi failed: %s", ending.errors.data);
  return strtoull(ending.output.data, NULL, 10);
}

// Busy lanes hold the scratch memory of whichever jobs they met. What stays after a rest compares.
static uint64_t gpu_rested_mib(void) {
  if (!has_gpu) return 0;
  sleep(REST_SECONDS);
  uint64_t used = gpu_used_mib();
  printf("GPU memory after a rest: %" PRIu64 " MiB\n", used);
  return used;
}

// The clients stop, so that two rounds compare whatever jobs each happened to end with.
static struct usage round_run(int round, unsigned seconds) {
  pid_t clients[CLIENTS];
  tally->stopping = false;
  for (int i = 0; i < CLIENTS; i++) {
    clients[i] = process_fork();
    if (clients[i] != 0) continue;
    client_run(test_seed() * 1000 + round * CLIENTS + i);
    _exit(0);
  }
  uint64_t peak = 0;
  for (unsigned look = 0; look < seconds * 100 / ROUNDS; look++) {
    usleep(10000);
    peak = MAX(peak, process_resident_size(server.pid));
  }
  tally->stopping = true;
  for (int i = 0; i < CLIENTS; i++) {
    if (process_wait(clients[i]) != 0) exit(EXIT_FAILURE);  // it has told Check why
  }
  // An abandoned job outlasts its connection while its chunks are on a GPU.
  AWAIT(server_figure(&server, "connections") == 1 && server_figure(&server, "jobs_running") == 0);
  usleep(seconds * 1000);  // memory is unmapped in the background

  struct usage usage = {process_resident_size(server.pid) / MIB,
                        server_figure(&server, "memory_bytes") / MIB, gpu_used_mib(),
                        process_fd_count(server.pid)};
  printf("%5d %9" PRIu64 " %9" PRIu64 " %9" PRIu64 " %8.1f %8" PRIu64 " %8" PRIu64 " %10" PRIu64
         " %7" PRIu64 " %4" PRIu64 "\n",
         round + 1, tally->jobs[CLEAVE_ENGINE_AUTO], tally->jobs[CLEAVE_ENGINE_CPU],
         tally->jobs[CLEAVE_ENGINE_CUDA], (double)tally->bytes / 1e9, peak / MIB, usage.host_mib,
         usage.pooled_mib, usage.gpu_mib, usage.fds);
  fflush(stdout);
  return usage;
}

// Pools swell and shrink, so even the least of the last rounds must pass the most of the first.
static void assert_host_memory_is_flat(const struct usage usages[ROUNDS]) {
  enum { SLACK_MIB = 32 };
  uint64_t early = 0, late = MIN(usages[ROUNDS - 2].host_mib, usages[ROUNDS - 1].host_mib);
  for (int i = 0; i < ROUNDS / 2; i++) early = MAX(early, usages[i].host_mib);
  ck_assert_msg(late <= early + SLACK_MIB, "it grew from %d to %d MiB", (int)early, (int)late);
}

START_TEST(mixed_jobs_are_right_and_nothing_grows) {
  unsigned seconds = soak_seconds();
  bool judges_memory = seconds >= LEAST_SECONDS_TO_JUDGE && !IS_SANITIZED;
  const size_t sizes[SIZES] = {3000, 300000, judges_memory ? 12 * MIB : MIB};
  for (int i = 0; i < SIZES * WORKLOAD_COUNT; i++) {
    workloads[i % SIZES][i / SIZES] = workload_make(i / SIZES, sizes[i % SIZES]);
  }
  tally = mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  ck_assert_ptr_ne(tally, MAP_FAILED);
  server = server_start((const char *const[]){NULL});
  has_gpu = server_has_cuda(&server, &(struct cleave_error){0});

  puts("round auto_jobs  cpu_jobs cuda_jobs input_GB peak_MiB host_MiB pooled_MiB gpu_MiB  fds");
  struct usage usages[ROUNDS];
  usages[0] = round_run(0, seconds);
  uint64_t first_rested = judges_memory ? gpu_rested_mib() : 0;
  for (int round = 1; round < ROUNDS; round++) usages[round] = round_run(round, seconds);
  ck_assert_uint_gt(tally->bytes, 0);
  uint64_t early_fds = 0;
  for (int i = 0; i < ROUNDS / 2; i++) early_fds = MAX(early_fds, usages[i].fds);
  AWAIT((uint64_t)process_fd_count(server.pid) <= early_fds + 2);  // closed in the background
  if (judges_memory) {
    assert_host_memory_is_flat(usages);
    uint64_t last_rested = gpu_rested_mib();
    ck_assert_uint_le(last_rested, first_rested);
    if (has_gpu) ck_assert_uint_lt(last_rested, usages[ROUNDS - 1].gpu_mib);
  }
  ck_assert_int_eq(server_stop(&server, SIGTERM), 0);
  if (!has_gpu) puts("no GPU: only the CPU engine ran");
}
END_TEST

Suite *test_suite(void) {
  TCase *tests = tcase_create("soak");
  tcase_set_timeout(tests, soak_seconds() + 240);
  tcase_add_test(tests, mixed_jobs_are_right_and_nothing_grows);
  Suite *suite = suite_create("soak");
  suite_add_tcase(suite, tests);
  return suite;
}
