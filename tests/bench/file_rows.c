// Rows that hand a cached file to a real daemon, timed from the submission until all of the output
// has reached the client.
#include <stdlib.h>
#include <string.h>

#include "tests/bench/bench.h"
#include "tests/bench/drain.h"
#include "tests/bench/gpu.h"
#include "tests/bench/process.h"

static enum cleave_result job_result(const struct job *job) {
  if (job->check) return CLEAVE_CHECK;
  return job->builtin ? CLEAVE_OUTPUT_BYTES : CLEAVE_OFFSETS;
}

// What a file holds, as it is or compressed.
struct expected {
  size_t size;
  struct answer answer;
};

static struct expected expected_of_input(const struct row *row, const struct input *plain) {
  return (struct expected){plain->size, reference_client_answer(row->job->reference, plain)};
}

// The offsets of a table of JSON Lines: 0, and the end of each line.
static struct expected expected_of_lines(const struct table_input *table) {
  uint64_t *offsets = must_have(calloc(table->digest.rows + 1, sizeof *offsets));
  size_t count = 1;
  for (size_t i = 0, position = 0; i < table->piece_count; i++) {
    const struct piece *piece = &table->distinct[i % MOST_DISTINCT_PIECES];
    for (const char *at = piece->text, *end = at + piece->size; at < end;) {
      at = (const char *)memchr(at, '\n', end - at) + 1;
      offsets[count++] = position + (at - piece->text);
    }
    position += piece->size;
  }
  struct answer answer = {.marks = digest_of(offsets, count * sizeof *offsets)};
  free(offsets);
  return (struct expected){table->size, answer};
}

static bool run_check(struct answer right, struct answer given, bool has_crcs,
                      struct failure *failure) {
  return has_crcs ? answer_check(right, given, failure)
                  : answer_check_sizes(right, given.bytes.size, given.marks.size / sizeof(uint64_t),
                                       failure);
}

static bool file_measure(struct bench *bench, const struct row *row, struct expected expected,
                         int fd, struct result *result, struct failure *failure) {
  const struct cleave_options *options =
      CLEAVE_OPTIONS(.result = job_result(row->job), .format = row->job->format,
                     .machine = row->job->builtin, .engine = row->engine,
                     .chunk_size = bench->settings.chunk_size);
  if (!daemon_prepare(bench, failure)) return false;
  struct cleave_client *client = daemon_connect(bench->daemon, failure);
  if (!client) return false;

  double seconds[MAX_REPEATS + 1];
  bool ok = true;
  for (int i = 0; ok && i <= bench->settings.repeats; i++) {
    struct cleave_error error;
    struct answer given;
    double start = seconds_now();
    struct cleave_job *job = cleave_submit(client, CLEAVE_FD(fd), options, &error);
    ok = job_drain(job, i == 0 ? WITH_CRCS : SIZES_ALONE, &given, &error);
    seconds[i] = seconds_now() - start;
    cleave_job_close(job);
    ok = ok ? run_check(expected.answer, given, i == 0, failure) : fail_as_client(failure, &error);
  }
  if (ok) result->value = median_rate(expected.size, seconds, bench->settings.repeats);
  daemon_note_memory(bench->daemon, result);
  cleave_disconnect(client);
  return ok;
}

bool file_plain(struct bench *bench, const struct row *row, struct result *result,
                struct failure *failure) {
  if (row->engine == CLEAVE_ENGINE_CUDA && !gpu_name()) return result_skip(result, "no GPU");
  const struct input *file = bench_file(bench, row->job->content, failure);
  return file && file_measure(bench, row, expected_of_input(row, file), file->fd, result, failure);
}

bool file_packed(struct bench *bench, const struct row *row, struct result *result,
                 struct failure *failure) {
  bool is_on_gpu = row->engine == CLEAVE_ENGINE_CUDA;
  if (is_on_gpu && !gpu_name()) return result_skip(result, "no GPU");
  const struct input *packed =
      is_on_gpu || row->job->packing == AS_BGZF
          ? bench_packed(bench, row->job, bench->settings.table_size, failure)
          : bench_packed_for_one_core(bench, row->job, failure);
  return packed &&
         file_measure(bench, row, expected_of_lines(&bench->table), packed->fd, result, failure);
}
