// Rows that run in Python, on the same file: Cleave's own package, and the readers that users would
// otherwise pick. The scripts do the timing, so that an interpreter's start is left out.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/bench/bench.h"
#include "tests/bench/gpu.h"
#include "tests/bench/process.h"

#define NOT_INSTALLED "its Python package is not installed"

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
  if (!printed[0]) return result_skip(result, NOT_INSTALLED);
  char *rest;
  uint64_t rows = strtoull(printed, &rest, 10);
  if (!answer_check_sizes(reference_answer(row->job->reference, file), 0, rows, failure)) {
    return false;
  }
  result->value = (double)file->size / 1e9 / strtod(rest, NULL);
  return true;
}

struct number_text {
  char text[24];
};

static struct number_text number_text(size_t number) {
  struct number_text made;
  snprintf(made.text, sizeof made.text, "%zu", number);
  return made;
}

// Has python_tables.py time `reader`, and sets the result. It gives hashes only for Cleave.
static bool python_time_table(struct bench *bench, const struct row *row, const char *reader,
                              struct result *result, struct table_digest *digest,
                              struct failure *failure) {
  const struct settings *settings = &bench->settings;
  const struct folder *folder = row->job->files ? bench_folder(bench, row->job, failure) : NULL;
  int fd = row->job->files ? -1 : bench_table_file(bench, row->job->table, failure);
  if ((!folder && fd < 0) || !daemon_prepare(bench, failure)) return false;
  struct number_text numbers[] = {number_text(settings->repeats), number_text(settings->seconds),
                                  number_text(settings->chunk_size),
                                  number_text(deadline_ms_for(bench->table.size))};
  const char *arguments[] = {settings->python,
                             "tests/bench/python_tables.py",
                             reader,
                             row->job->table->file_name,
                             daemon_socket(bench->daemon),
                             row->engine == CLEAVE_ENGINE_CPU ? "cpu" : "auto",
                             numbers[0].text,
                             numbers[1].text,
                             numbers[2].text,
                             numbers[3].text,
                             folder ? folder->path : NULL,
                             NULL};
  char printed[1024], *rest;
  if (!process_run((char *const *)arguments, fd, printed, sizeof printed, failure)) return false;
  if (!printed[0]) return result_skip(result, NOT_INSTALLED);
  result->value = (double)bench->table.size / 1e9 / strtod(printed, &rest);
  digest->rows = strtoull(rest, &rest, 10);
  for (size_t i = 0; i < MOST_COLUMNS; i++) digest->hashes[i] = strtoull(rest, &rest, 10);
  return true;
}

static bool python_checked_table(struct bench *bench, const struct row *row, const char *reader,
                                 struct result *result, struct failure *failure) {
  struct table_digest digest = {0};
  if (!python_time_table(bench, row, reader, result, &digest, failure)) return false;
  if (result->skipped) return true;
  daemon_note_memory(bench->daemon, result);
  return table_input_check(&bench->table, &digest, failure);
}

bool python_table(struct bench *bench, const struct row *row, struct result *result,
                  struct failure *failure) {
  return python_checked_table(bench, row, "cleave", result, failure);
}

bool python_dask(struct bench *bench, const struct row *row, struct result *result,
                 struct failure *failure) {
  return python_checked_table(bench, row, "cleave+dask", result, failure);
}

// The row's name ends with the package's.
bool python_peer(struct bench *bench, const struct row *row, struct result *result,
                 struct failure *failure) {
  struct table_digest digest = {0};
  return python_time_table(bench, row, strrchr(row->name, '-') + 1, result, &digest, failure) &&
         (result->skipped || table_input_check_rows(&bench->table, digest.rows, failure));
}
