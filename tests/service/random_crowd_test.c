// Clients of several users run, stall and cancel jobs at random, on a daemon with little memory.
// Each job ends with its right result or names a limit, and the daemon stays within its bound.
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/service/watch.h"
#include "tests/service/workload.h"
#include "tests/socket/pack.h"
#include "tests/support/random.h"

enum { USERS = 3, CLIENTS = 6, STEPS = IS_SANITIZED ? 5 : 30, MOST_STALLED = 6 };

static const struct {
  int memory_mib;
  const char *workers, *running;
} DAEMONS[] = {{32, "2", "256"}, {48, "8", "5"}, {96, "4", "256"}};

struct member {
  struct cleave_client *client;
  struct random random;
  struct cleave_job *stalled[MOST_STALLED];
  int successes;
};

static void member_note_end(struct member *member, const struct cleave_error *error) {
  if (error->code != CLEAVE_OK) assert_error(error, CLEAVE_ERROR_LIMIT, "(cleaved --");
  member->successes += error->code == CLEAVE_OK;
}

static uint64_t member_pick_chunk_size(struct member *member) {
  static const uint64_t SIZES[] = {0, 0, 5000, 100000, 64 * MIB};
  return SIZES[random_below(&member->random, sizeof SIZES / sizeof *SIZES)];
}

static void member_run_workload(struct member *member) {
  int index = (int)random_below(&member->random, WORKLOAD_COUNT);
  struct workload workload = workload_make(index, random_between(&member->random, 2000, 300000));
  workload.options.chunk_size = member_pick_chunk_size(member);
  struct cleave_error error = {0};
  workload_try(&workload, member->client, test_engine, &error);
  member_note_end(member, &error);
  if (workload.file >= 0) close(workload.file);
}

// One long record, which may come through a large window, and may be held for its check.
static struct cleave_job *member_start_long_record(struct member *member, uint64_t size,
                                                   uint64_t deadline_ms) {
  struct random *random = &member->random;
  int file = random_percent(random, 50)
                 ? file_of_packed_run('x', size, (int)random_between(random, 20, 23))
                 : file_of_zeros(size);
  struct cleave_options options =
      *CLEAVE_OPTIONS(.result = CLEAVE_RECORDS, .deadline_ms = deadline_ms);
  options.chunk_size = member_pick_chunk_size(member);
  if (random_percent(random, 50)) options.invalid = CLEAVE_INVALID_SKIP;
  struct cleave_job *job = job_start(member->client, CLEAVE_FD(file), &options);
  close(file);
  return job;
}

static void member_run_long_record(struct member *member) {
  uint64_t size = random_between(&member->random, 1, 4 * MIB);
  struct outcome outcome = outcome_of(member_start_long_record(member, size, 0), CLEAVE_RECORDS);
  member_note_end(member, &outcome.error);
  if (outcome.error.code == CLEAVE_OK) ck_assert_uint_eq(outcome.data.size, size);
}

// Nothing is ever written to the pipe.
static struct cleave_job *member_start_unfed(struct member *member, uint64_t deadline_ms) {
  int ends[2];
  ck_assert_int_eq(pipe(ends), 0);
  struct cleave_job *job =
      job_start(member->client, CLEAVE_FD(ends[0]), CLEAVE_OPTIONS(.deadline_ms = deadline_ms));
  close(ends[0]);
  return job;
}

// Cancels one stalled job for another. A deadline ends it, so that few have to wait out a stall.
static void member_stall(struct member *member) {
  struct cleave_job **job = &member->stalled[random_below(&member->random, MOST_STALLED)];
  cleave_job_close(*job);
  uint64_t deadline_ms = random_between(&member->random, 1, 150);
  uint64_t kind = random_below(&member->random, 4);
  *job = kind == 0   ? job_start_endless(member->client, deadline_ms)
         : kind == 1 ? member_start_unfed(member, deadline_ms)
                     : member_start_long_record(member, 6 * MIB, deadline_ms);
}

// It ends as if it had crashed, with its stalled jobs open.
static void member_live(struct member *member) {
  for (int step = 0; step < STEPS; step++) {
    const void *mark = blobs_mark();
    while (random_percent(&member->random, 45)) member_stall(member);
    (random_percent(&member->random, 30) ? member_run_long_record : member_run_workload)(member);
    blobs_free_since(mark);
  }
  ck_assert_int_gt(member->successes, STEPS / 2);
}

// It begins when `gate` closes, so that all have connected while there was room.
static void member_start(const struct server *server, int user, uint64_t seed, const int gate[2]) {
  if (process_fork() != 0) return;
  struct member member = {server_connect_as(server, user), .random = {seed}};
  char byte;
  close(gate[1]);
  ck_assert_int_eq(read(gate[0], &byte, 1), 0);
  member_live(&member);
  _exit(0);
}

START_TEST(a_random_crowd_ends_every_job_within_the_bound) {
  char memory[16];
  snprintf(memory, sizeof memory, "%dM", DAEMONS[_i].memory_mib);
  struct watch watch =
      watch_start(daemon_path(), ARGUMENTS("--memory", memory, "--workers", DAEMONS[_i].workers,
                                           "--user-running", DAEMONS[_i].running));
  struct random seeds = {test_seed() * 100 + _i};
  int gate[2];
  ck_assert_int_eq(pipe(gate), 0);
  for (int i = 0; i < CLIENTS; i++)
    member_start(&watch.server, 1 + i % USERS, random_next(&seeds), gate);
  struct cleave_client *observer = server_connect(&watch.server);
  AWAIT(server_figure(&watch.server, "connections") >= CLIENTS + 2);
  close(gate[1]);

  for (int left = CLIENTS, status; left > 0; usleep(5000)) {
    // A request does not wait for the idle memory that it displaces to be freed.
    assert_charged_within(observer, (DAEMONS[_i].memory_mib + 1) * MIB);
    if (waitpid(-1, &status, WNOHANG) <= 0) continue;
    ck_assert_int_eq(status, 0);
    left--;
  }
  cleave_disconnect(observer);
  watch_stop_within_bound(&watch);
}
END_TEST

void random_crowd_add_tests(TCase *tests) {
  tcase_add_loop_test(tests, a_random_crowd_ends_every_job_within_the_bound, 0,
                      sizeof DAEMONS / sizeof *DAEMONS);
}
