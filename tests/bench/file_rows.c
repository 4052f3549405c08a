// Rows that hand a cached file to a real daemon, timed from the submission until all of the output
// has been read.
#include "tests/bench/bench.h"
#include "tests/bench/gpu.h"
#include "tests/bench/process.h"
#include "tests/bench/readers.h"

static enum cleave_result job_result(const struct job *job) {
  if (job->check) return CLEAVE_CHECK;
  return job->builtin ? CLEAVE_OUTPUT_BYTES : CLEAVE_OFFSETS;
}

// Runs the row on the file `fd`, which holds `plain` as it is or compressed.
static bool file_measure(struct bench *bench, const struct row *row, const struct input *plain,
                         int fd, struct result *result, struct failure *failure) {
  struct answer right = reference_client_answer(row->job->reference, plain);
  const struct cleave_options *options =
      CLEAVE_OPTIONS(.result = job_result(row->job), .format = row->job->format,
                     .machine = row->job->builtin, .engine = row->engine,
                     .chunk_size = bench->settings.chunk_size);
  if (!daemon_prepare(bench, failure)) return false;
  struct cleave_client *client = daemon_connect(bench->daemon, failure);
  if (!client) return false;

  struct readers *readers = readers_start();
  double seconds[MAX_REPEATS + 1];
  bool ok = true;
  for (int i = 0; ok && i <= bench->settings.repeats; i++) {
    struct cleave_error error;
    struct answer given;
    double start = seconds_now();
    struct cleave_job *job = cleave_submit(client, CLEAVE_FD(fd), options, &error);
    ok = job && readers_read(readers, job, &given, &error);
    seconds[i] = seconds_now() - start;
    cleave_job_close(job);
    ok = ok ? answer_check(right, given, failure) : fail_as_client(failure, &error);
  }
  if (ok) result->value = median_rate(plain->size, seconds, bench->settings.repeats);
  daemon_note_memory(bench->daemon, result);
  readers_stop(readers);
  cleave_disconnect(client);
  return ok;
}

bool file_plain(struct bench *bench, const struct row *row, struct result *result,
                struct failure *failure) {
  if (row->engine == CLEAVE_ENGINE_CUDA && !gpu_name()) return result_skip(result, "no GPU");
  const struct input *file = bench_file(bench, row->job->content, failure);
  return file && file_measure(bench, row, file, file->fd, result, failure);
}

bool file_bgzf(struct bench *bench, const struct row *row, struct result *result,
               struct failure *failure) {
  const struct input *packed = bench_packed(bench, row->job->content, failure);
  return packed && file_measure(bench, row, &bench->file, packed->fd, result, failure);
}
