// One client's bytes never reach another, and a client that changes shared memory harms only
// itself.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/service/watch.h"
#include "tests/service/workload.h"

static const char MARK[] = "~secret~";

// Whether the mark is anywhere in the daemon's memory that this process maps, in a batch or not.
static bool shared_memory_has_mark(void) {
  FILE *maps = fopen("/proc/self/maps", "re");
  ck_assert_ptr_nonnull(maps);
  bool found = false;
  for (char line[512]; !found && fgets(line, sizeof line, maps);) {
    if (!strstr(line, "memfd:cleave")) continue;
    char *dash;
    uintptr_t begin = strtoull(line, &dash, 16), end = strtoull(dash + 1, NULL, 16);
    found = memmem((const void *)begin, end - begin, MARK, strlen(MARK)) != NULL;
  }
  fclose(maps);
  return found;
}

static enum cleave_place engine_place(void) {
  return test_engine == CLEAVE_ENGINE_CUDA ? CLEAVE_ON_GPU : CLEAVE_ON_HOST;
}

// Each job is stopped after a few batches, while later chunks are being read and copied.
static void marked_job_abandon(struct blob marked, int file, int turn) {
  struct cleave_client *client = server_connect(&shared_server);
  struct cleave_buffer *buffer = cleave_buffer_create(client, 2 * MIB, engine_place(), NULL);
  uint64_t size;
  ck_assert(cleave_buffer_load(buffer, CLEAVE_MEMORY(marked.data, 2 * MIB), NULL, &size, NULL));
  struct cleave_job *job =
      job_start(client, turn % 3 ? CLEAVE_FD(file) : CLEAVE_MEMORY(marked.data, marked.size),
                turn % 2 ? CLEAVE_OPTIONS(.result = CLEAVE_RECORDS, .strip = true)
                         : CLEAVE_OPTIONS(.result = CLEAVE_OUTPUT_BYTES, .machine = "newlines"));
  for (int i = 0; i <= turn % 4; i++) {
    const struct cleave_batch *batch;
    ck_assert_int_eq(cleave_next(job, CLEAVE_FOREVER, &batch, NULL), CLEAVE_BATCH);
  }
  ck_assert(shared_memory_has_mark());  // so the search works
  if (turn % 5) cleave_cancel(job);
  cleave_disconnect(client);
}

static void assert_new_buffer_is_zeros(struct cleave_client *client) {
  static const char ZEROS[1 << 20];
  struct cleave_buffer *fresh = cleave_buffer_create(client, sizeof ZEROS, engine_place(), NULL);
  struct cleave_buffer *copy = cleave_buffer_create(client, sizeof ZEROS, CLEAVE_ON_HOST, NULL);
  ck_assert(cleave_buffer_copy(copy, 0, fresh, 0, sizeof ZEROS, NULL));
  ck_assert(memcmp(cleave_buffer_data(copy), ZEROS, sizeof ZEROS) == 0);
}

START_TEST(cancelled_jobs_bytes_reach_no_other_client) {
  struct blob marked = blob_repeat("~secret~~secret~\r\n", 32 * MIB / 18);
  int file = file_holding(marked);
  for (int index = 0; index < WORKLOAD_COUNT; index++) {
    struct workload workload = workload_make(index, 150001 + 777 * index);
    struct cleave_client *other = server_connect(&shared_server);
    marked_job_abandon(marked, file, index);
    struct cleave_error error;
    if (!workload_try(&workload, other, test_engine, &error)) assert_done(&error);
    assert_new_buffer_is_zeros(other);
    ck_assert_msg(!shared_memory_has_mark(), "the mark showed after %s", workload.name);
    cleave_disconnect(other);
  }
}
END_TEST

enum { SHARED_SIZE = 3 << 20 };

// Each filling gives another amount of output, from none to the most.
static pid_t scribbler_start(char *shared) {
  static const char FILLINGS[] = "\nx\"[,\n]\r \xff";
  pid_t pid = process_fork();
  if (pid != 0) return pid;
  for (size_t turn = 0;; turn++) {
    memset(shared, FILLINGS[turn % (sizeof FILLINGS - 1)], SHARED_SIZE);
  }
}

static bool supply_exactly(void *context, uint64_t data_size, uint64_t values_size,
                           struct cleave_output *output) {
  if (data_size) output->data = buffer_create(data_size, CLEAVE_ON_HOST);
  if (values_size) output->values = buffer_create(values_size, CLEAVE_ON_HOST);
  *(struct cleave_output *)context = *output;
  return true;
}

static void job_run_on_changing(struct cleave_buffer *input, struct cleave_options options) {
  struct cleave_output output = {0};
  options.struct_size = sizeof options;
  options.context = &output;
  struct cleave_job *job = job_start(test_client, CLEAVE_BUFFER(input, SHARED_SIZE), &options);
  struct cleave_error error = {0};
  for (const struct cleave_batch *batch;
       cleave_next(job, CLEAVE_FOREVER, &batch, &error) == CLEAVE_BATCH; cleave_release(batch)) {
    if (batch->data_size > SHARED_SIZE * 16) ck_abort_msg("a batch is larger than any can be");
  }
  ck_assert_msg(error.code != CLEAVE_ERROR_UNAVAILABLE && error.code != CLEAVE_ERROR_PROTOCOL, "%s",
                error.message);
  cleave_job_close(job);
  cleave_buffer_close(output.data);
  cleave_buffer_close(output.values);
}

// The results mean nothing. The daemon must live, and under ASan touch nothing that it should not.
START_TEST(input_changes_during_a_job) {
  static const struct cleave_options JOBS[] = {
      {.result = CLEAVE_OFFSETS},
      {.result = CLEAVE_RECORDS, .strip = true, .delimiter = {"\n\n", 2}},
      {.result = CLEAVE_SPANS, .format = "csv"},
      {.result = CLEAVE_RECORDS, .format = "lines", .starts_with = {"x", 1}},
      {.result = CLEAVE_PARTS, .format = "json", .parts = 5},
      {.result = CLEAVE_OUTPUT_BYTES_AND_INDEXES, .machine = "jsonl-tokens"},
      {.result = CLEAVE_OUTPUT_BYTES, .machine = "csv-to-tsv"},
      {.result = CLEAVE_CHECK, .format = "jsonl"},
      {.result = CLEAVE_RECORDS,
       .format = "jsonl",
       .invalid = CLEAVE_INVALID_SKIP,
       .rejects = true},
  };
  struct cleave_buffer *input = buffer_create(SHARED_SIZE, CLEAVE_ON_HOST);
  pid_t scribbler = scribbler_start(cleave_buffer_data(input));
  for (size_t turn = 0; turn < 6; turn++) {
    for (size_t i = 0; i < sizeof JOBS / sizeof *JOBS; i++) {
      struct cleave_options options = JOBS[i];
      options.supply = turn % 2 ? supply_exactly : NULL;
      options.chunk_size = turn % 3 ? 0 : 100000;
      job_run_on_changing(input, options);
    }
  }
  kill(scribbler, SIGKILL);
  ck_assert_int_eq(process_wait(scribbler), 128 + SIGKILL);
  assert_serves(&shared_server);
}
END_TEST

void isolation_add_tests(TCase *tests) {
  tcase_add_test(tests, cancelled_jobs_bytes_reach_no_other_client);
  tcase_add_test(tests, input_changes_during_a_job);
}
