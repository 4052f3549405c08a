// Rows without Cleave: what the machine can do, and what other tools do.
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/bench/bench.h"
#include "tests/bench/gpu.h"
#include "tests/bench/process.h"

enum { UPLOAD_SIZE = 256 << 20, READ_SIZE = 256 << 10, READS_IN_TASK = 32 };

static inline __attribute__((always_inline)) size_t lines_count_plainly(const uint8_t *data,
                                                                        size_t size) {
  // Columns of byte counters, in a shape that the compiler turns into vectors.
  enum { COLUMNS = 32, DEPTH = 128 };
  size_t count = 0, at = 0;
  while (at + COLUMNS * DEPTH <= size) {
    uint8_t counters[COLUMNS] = {0};
    for (int row = 0; row < DEPTH; row++, at += COLUMNS) {
      for (size_t i = 0; i < COLUMNS; i++) counters[i] += data[at + i] == '\n';
    }
    for (size_t i = 0; i < COLUMNS; i++) count += counters[i];
  }
  for (; at < size; at++) count += data[at] == '\n';
  return count;
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static size_t lines_count_avx2(const uint8_t *data, size_t size) {
  return lines_count_plainly(data, size);
}
#endif

static size_t lines_count(const uint8_t *data, size_t size) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return lines_count_avx2(data, size);
#endif
  return lines_count_plainly(data, size);
}

// One core's counterpart of a limit of the GPU, for when the resident rows run on the CPU.
static bool core_time_limit(enum gpu_limit limit, const struct input *input, struct gpu_trial trial,
                            struct failure *failure) {
  struct answer right = reference_answer(&DELIMITED_STARTS, input);
  uint8_t *copy = limit == GPU_COPY ? pages_allocate(trial.size) : NULL;
  bool ok = true;
  for (int i = 0; ok && i <= trial.repeats; i++) {
    double start = seconds_now();
    if (copy) {
      memcpy(copy, trial.data, trial.size);
    } else {
      ok = answer_check_sizes(right, 0, lines_count(trial.data, trial.size), failure);
    }
    trial.seconds[i] = seconds_now() - start;
  }
  pages_free(copy, trial.size);
  return ok;
}

static bool limit_memory(struct bench *bench, const struct row *row, enum gpu_limit limit,
                         struct result *result, struct failure *failure) {
  const struct input *input = bench_memory(bench, row->job->content);
  double seconds[MAX_REPEATS + 1];
  struct gpu_trial trial = {input->data, input->size, bench->settings.repeats, seconds};
  bool ok = bench->settings.on_gpu ? gpu_time_limit(limit, trial, failure)
                                   : core_time_limit(limit, input, trial, failure);
  size_t moved = limit == GPU_COPY ? 2 * input->size : input->size;
  if (ok) result->value = median_rate(moved, seconds, trial.repeats);
  return ok;
}

bool limit_memory_read(struct bench *bench, const struct row *row, struct result *result,
                       struct failure *failure) {
  return limit_memory(bench, row, GPU_READ, result, failure);
}

bool limit_memory_copy(struct bench *bench, const struct row *row, struct result *result,
                       struct failure *failure) {
  return limit_memory(bench, row, GPU_COPY, result, failure);
}

bool limit_pcie(struct bench *bench, const struct row *row, struct result *result,
                struct failure *failure) {
  (void)row;
  if (!gpu_name()) return result_skip(result, "no GPU");
  double seconds[MAX_REPEATS + 1];
  struct gpu_trial trial = {NULL, UPLOAD_SIZE, bench->settings.repeats, seconds};
  if (!gpu_time_limit(GPU_UPLOAD, trial, failure)) return false;
  result->value = median_rate(trial.size, seconds, trial.repeats);
  return true;
}

bool baseline_select(struct bench *bench, const struct row *row, struct result *result,
                     struct failure *failure) {
  if (!bench->settings.on_gpu) return result_skip(result, "no GPU in use");
  const struct input *input = bench_memory(bench, row->job->content);
  struct answer right = reference_answer(row->job->reference, input);
  uint64_t *starts = pages_allocate(right.marks.size);
  double seconds[MAX_REPEATS + 1];
  struct gpu_trial trial = {input->data, input->size, bench->settings.repeats, seconds};
  bool ok = gpu_time_select(trial, starts, right.marks.size / sizeof *starts, failure);
  if (ok) {
    result->value = median_rate(input->size, seconds, trial.repeats);
    result->traffic += (double)right.marks.size / (double)input->size;
    struct answer given = {.marks = digest_on_all_cores(starts, right.marks.size)};
    ok = answer_check(right, given, failure);
  }
  pages_free(starts, right.marks.size);
  return ok;
}

struct line_count {
  int fd;
  atomic_size_t lines;
};

static void piece_count(void *context, size_t task) {
  struct line_count *count = context;
  _Alignas(64) uint8_t buffer[READ_SIZE];
  for (size_t i = task * READS_IN_TASK; i < (task + 1) * READS_IN_TASK; i++) {
    ssize_t size = pread(count->fd, buffer, READ_SIZE, (off_t)(i * READ_SIZE));
    if (size > 0) count->lines += lines_count(buffer, size);
  }
}

// Counts the cached file's lines on all cores.
bool limit_pread(struct bench *bench, const struct row *row, struct result *result,
                 struct failure *failure) {
  const struct input *file = bench_file(bench, row->job->content, failure);
  if (!file) return false;
  struct answer right = reference_answer(row->job->reference, file);
  double seconds[MAX_REPEATS + 1];
  for (int i = 0; i <= bench->settings.repeats; i++) {
    struct line_count count = {.fd = file->fd};
    double start = seconds_now();
    parallel_for(pieces_in(file->size, READ_SIZE * READS_IN_TASK), piece_count, &count);
    seconds[i] = seconds_now() - start;
    if (!answer_check_sizes(right, 0, count.lines, failure)) return false;
  }
  result->value = median_rate(file->size, seconds, bench->settings.repeats);
  return true;
}

bool limit_upload(struct bench *bench, const struct row *row, struct result *result,
                  struct failure *failure) {
  if (!gpu_name()) return result_skip(result, "no GPU");
  const struct input *file = bench_file(bench, row->job->content, failure);
  if (!file) return false;
  double seconds[MAX_REPEATS + 1];
  struct gpu_trial trial = {NULL, file->size, bench->settings.repeats, seconds};
  // The best size differs from host to host.
  for (size_t piece = 1 << 20; piece <= 4 << 20; piece *= 2) {
    if (!gpu_time_file(file->fd, piece, trial, failure)) return false;
    double rate = median_rate(file->size, seconds, trial.repeats);
    if (rate > result->value) result->value = rate;
  }
  return true;
}

// Two runs are enough: each takes about a second.
bool limit_inflate(struct bench *bench, const struct row *row, struct result *result,
                   struct failure *failure) {
  const struct input *packed = bench_packed(bench, row->job, bench->settings.table_size, failure);
  if (!packed) return false;
  double seconds[2];
  for (int i = 0; i < 2; i++) {
    double start = seconds_now();
    size_t size = bgzf_inflate_all(packed);
    seconds[i] = seconds_now() - start;
    if (size != bench->table.size) return fail(failure, FAILURE_INPUT, "the file does not inflate");
  }
  result->value = median_rate(bench->table.size, seconds, 1);
  return true;
}

bool baseline_zlib(struct bench *bench, const struct row *row, struct result *result,
                   struct failure *failure) {
  const struct input *packed = bench_packed_for_one_core(bench, row->job, failure);
  if (!packed) return false;
  struct runs runs = bench_runs(bench);
  while (!runs_are_over(&runs)) {
    double start = seconds_now();
    size_t size = gzip_inflate_with_zlib(packed);
    runs_add(&runs, seconds_now() - start);
    if (size != bench->table.size) return fail(failure, FAILURE_INPUT, "the file does not inflate");
  }
  result->value = runs_rate(&runs, bench->table.size);
  return true;
}

// One run is enough: it takes seconds, and the file is warm.
bool baseline_wc(struct bench *bench, const struct row *row, struct result *result,
                 struct failure *failure) {
  const struct input *file = bench_file(bench, row->job->content, failure);
  if (!file) return false;
  char printed[64];
  double start = seconds_now();
  if (!process_run((char *[]){"wc", "-l", NULL}, file->fd, printed, sizeof printed, failure)) {
    return false;
  }
  result->value = (double)file->size / 1e9 / (seconds_now() - start);
  struct answer right = reference_answer(row->job->reference, file);
  return answer_check_sizes(right, 0, strtoull(printed, NULL, 10), failure);
}
