// The row that loads a cached file into a buffer on the GPU. It is the job of Python's cleave.load,
// so the buffer is made once the daemon has told its size, and that is timed too.
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/include/cleave_gpu.h"
#include "tests/bench/bench.h"
#include "tests/bench/gpu.h"
#include "tests/bench/process.h"

// The daemon frees the last run's buffer in the background, which is not to be timed.
enum { PAUSE_MICROSECONDS = 30000, COMPARED_AT_ONCE = 4 << 20 };

struct loading {
  struct cleave_client *client;
  struct cleave_buffer *buffer;
  struct cleave_error error;  // of the buffer's creation
};

static bool buffer_supply(void *context, uint64_t data_size, uint64_t values_size,
                          struct cleave_output *output) {
  (void)values_size;
  struct loading *loading = context;
  loading->buffer =
      cleave_buffer_create(loading->client, data_size, CLEAVE_ON_GPU, &loading->error);
  output->data = loading->buffer;
  return loading->buffer != NULL;
}

static bool buffer_load(struct loading *loading, int fd, size_t size, size_t chunk_size,
                        struct failure *failure) {
  const struct cleave_options *options =
      CLEAVE_OPTIONS(.result = CLEAVE_OUTPUT_BYTES, .machine_text = CLEAVE_LITERAL("all any all $"),
                     .chunk_size = chunk_size, .deadline_ms = deadline_ms_for(size),
                     .supply = buffer_supply, .context = loading);
  struct cleave_error error;
  struct cleave_job *job = cleave_submit(loading->client, CLEAVE_FD(fd), options, &error);
  bool ok = job && cleave_finish(job, &error);
  ok = ok ? answer_check_sizes((struct answer){.bytes.size = size},
                               cleave_job_report(job)->data_size, 0, failure)
          : fail_as_client(failure, loading->error.code ? &loading->error : &error);
  cleave_job_close(job);
  return ok;
}

struct comparison {
  const struct cleave_gpu_view *view;
  int fd;
  atomic_bool differs;
};

static void piece_compare(void *context, size_t i) {
  struct comparison *comparison = context;
  size_t at = i * COMPARED_AT_ONCE, size = size_min(COMPARED_AT_ONCE, comparison->view->size - at);
  uint8_t *right = must_have(malloc(2 * size)), *given = right + size;
  if (pread(comparison->fd, right, size, (off_t)at) != (ssize_t)size ||
      !gpu_download(given, (const uint8_t *)comparison->view->data + at, size) ||
      memcmp(given, right, size) != 0) {
    comparison->differs = true;
  }
  free(right);
}

static bool buffer_check(struct cleave_buffer *buffer, int fd, struct failure *failure) {
  struct cleave_error error;
  struct comparison comparison = {.view = cleave_gpu_map(buffer, &error), .fd = fd};
  if (!comparison.view) return fail_as_client(failure, &error);
  parallel_for(pieces_in(comparison.view->size, COMPARED_AT_ONCE), piece_compare, &comparison);
  cleave_gpu_unmap(comparison.view);
  return !comparison.differs ||
         fail(failure, FAILURE_INPUT, "wrong result: the buffer does not hold the file");
}

bool load_into_buffer(struct bench *bench, const struct row *row, struct result *result,
                      struct failure *failure) {
  if (!gpu_name()) return result_skip(result, "no GPU");
  int fd = bench_table_file(bench, row->job->table, failure);
  if (fd < 0 || !daemon_prepare(bench, failure)) return false;
  struct cleave_client *client = daemon_connect(bench->daemon, failure);
  if (!client) return false;

  struct runs runs = bench_runs(bench);
  bool ok = true;
  while (ok && !runs_are_over(&runs)) {
    struct loading loading = {.client = client};
    double start = seconds_now();
    ok = buffer_load(&loading, fd, bench->table.size, bench->settings.chunk_size, failure);
    runs_add(&runs, seconds_now() - start);
    if (ok && runs_are_over(&runs)) ok = buffer_check(loading.buffer, fd, failure);
    cleave_buffer_close(loading.buffer);
    usleep(PAUSE_MICROSECONDS);
  }
  if (ok) result->value = runs_rate(&runs, bench->table.size);
  daemon_note_memory(bench->daemon, result);
  cleave_disconnect(client);
  return ok;
}
