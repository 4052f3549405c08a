// Rows that run in Python, on the same file: Cleave's own package, and the readers that users would
// otherwise pick. python_rows.py does the timing, so that an interpreter's start is left out.
#include <stdio.h>
#include <stdlib.h>

#include "tests/bench/bench.h"
#include "tests/bench/gpu.h"
#include "tests/bench/process.h"

bool python_reader(struct bench *bench, const struct row *row, struct result *result,
                   struct failure *failure) {
  if (row->engine == CLEAVE_ENGINE_CUDA && !gpu_name()) return result_skip(result, "no GPU");
  const struct input *file = bench_file(bench, row->job->content, failure);
  if (!file || !daemon_prepare(bench, failure)) return false;

  char repeats[16], printed[128];
  snprintf(repeats, sizeof repeats, "%d", bench->settings.repeats);
  const char *arguments[] = {bench->settings.python,
                             "tests/bench/python_rows.py",
                             row->name,
                             daemon_socket(bench->daemon),
                             repeats,
                             NULL};
  if (!process_run((char *const *)arguments, file->fd, printed, sizeof printed, failure)) {
    return false;
  }
  if (!printed[0]) return result_skip(result, "its Python package is not installed");
  char *rest;
  uint64_t rows = strtoull(printed, &rest, 10);
  if (!answer_check_sizes(reference_answer(row->job->reference, file), 0, rows, failure)) {
    return false;
  }
  result->value = (double)file->size / 1e9 / strtod(rest, NULL);
  return true;
}
