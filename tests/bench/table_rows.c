// Rows that read a table through libcleave. Every run's number of rows is checked, and in one run
// every cell.
#include <stdlib.h>

#include "client/include/cleave_table.h"
#include "tests/bench/bench.h"
#include "tests/bench/drain.h"
#include "tests/bench/gpu.h"
#include "tests/bench/process.h"

// With the header and the last row's end, the small table has about 4 KiB.
enum { SMALL_SIZE = 3840, ROUND_TRIPS = MAX_REPEATS, MOST_BORROWED = 64 };

// A job to run again and again. It points into itself.
struct trial {
  struct cleave_client *client;
  const struct table_input *table;
  const struct cleave_input *input;
  struct cleave_options options;
  struct cleave_table_options table_options;
  const char *types[2 * MOST_COLUMNS + 1], *columns[MOST_COLUMNS + 1];
};

static bool trial_open(struct trial *trial, struct bench *bench, const struct row *row,
                       const struct table_input *table, struct failure *failure) {
  *trial = (struct trial){.table = table, .table_options = *CLEAVE_TABLE_OPTIONS()};
  trial->options =
      *CLEAVE_OPTIONS(.result = CLEAVE_TABLE, .format = table->content->format,
                      .engine = row->engine, .chunk_size = bench->settings.chunk_size,
                      .deadline_ms = deadline_ms_for(table->size), .table = &trial->table_options);
  if (daemon_prepare(bench, failure)) trial->client = daemon_connect(bench->daemon, failure);
  return trial->client != NULL;
}

static void trial_close(struct trial *trial, struct bench *bench, struct result *result) {
  daemon_note_memory(bench->daemon, result);
  cleave_disconnect(trial->client);
}

// JSON's columns are listed too, or a pass would look for more keys.
static void trial_give_types(struct trial *trial) {
  const struct table_content *content = trial->table->content;
  for (size_t i = 0; content->columns[i].name; i++) {
    trial->types[2 * i] = trial->columns[i] = content->columns[i].name;
    trial->types[2 * i + 1] = content->columns[i].type;
  }
  if (!table_is_csv(content)) trial->table_options.columns = trial->columns;
  trial->table_options.types = trial->types;
}

struct whole_table {
  struct ArrowSchema schema;
  struct ArrowArray *batches;
  size_t count;
  uint64_t rows;
};

static void whole_table_add(struct whole_table *table, const struct ArrowArray *batch) {
  if ((table->count & (table->count - 1)) == 0) {
    table->batches = must_have(reallocarray(table->batches, 2 * table->count + 1, sizeof *batch));
  }
  table->batches[table->count++] = *batch;
  table->rows += batch->length;
}

static void whole_table_release(struct whole_table *table) {
  for (size_t i = 0; i < table->count; i++) table->batches[i].release(&table->batches[i]);
  if (table->schema.release) table->schema.release(&table->schema);
  free(table->batches);
}

static bool whole_table_read(const struct trial *trial, struct whole_table *table,
                             struct failure *failure) {
  struct cleave_error error;
  struct ArrowDeviceArrayStream stream;
  struct cleave_job *job = cleave_submit(trial->client, trial->input, &trial->options, &error);
  if (!job || !cleave_arrow_device_stream(job, &stream, &error)) {
    cleave_job_close(job);
    return fail_as_client(failure, &error);
  }
  int status = stream.get_schema(&stream, &table->schema);
  struct ArrowDeviceArray batch;
  while (status == 0 && (status = stream.get_next(&stream, &batch)) == 0 && batch.array.release) {
    whole_table_add(table, &batch.array);
  }
  if (status != 0) fail(failure, FAILURE_IO, "%s", stream.get_last_error(&stream));
  stream.release(&stream);
  return status == 0;
}

static bool whole_table_check(const struct trial *trial, const struct whole_table *table,
                              struct failure *failure) {
  download_fn *download = trial->table_options.place == CLEAVE_ON_GPU ? gpu_download : NULL;
  struct table_digest digest = {0};
  return table_digest_add_batches(&digest, &table->schema, table->batches, table->count, download,
                                  failure) &&
         table_input_check(trial->table, &digest, failure);
}

// The last run is checked in full, since it gets memory that others have used.
static bool whole_table_measure(struct trial *trial, enum cleave_place place, struct runs *runs,
                                struct failure *failure) {
  trial->table_options.place = place;
  trial->table_options.whole = true;
  bool ok = true;
  while (ok && !runs_are_over(runs)) {
    struct whole_table table = {0};
    double start = seconds_now();
    ok = whole_table_read(trial, &table, failure);
    runs_add(runs, seconds_now() - start);
    ok = ok && table_input_check_rows(trial->table, table.rows, failure);
    if (ok && runs_are_over(runs)) ok = whole_table_check(trial, &table, failure);
    whole_table_release(&table);
  }
  return ok;
}

// NULL on failure. The client closes it.
static struct cleave_buffer *gpu_buffer_holding(const struct trial *trial,
                                                struct failure *failure) {
  struct cleave_error error;
  size_t size = trial->table->size;
  struct cleave_buffer *host = cleave_buffer_create(trial->client, size, CLEAVE_ON_HOST, &error);
  if (host) table_input_copy(trial->table, cleave_buffer_data(host));
  struct cleave_buffer *gpu =
      host ? cleave_buffer_create(trial->client, size, CLEAVE_ON_GPU, &error) : NULL;
  bool ok = gpu && cleave_buffer_copy(gpu, 0, host, 0, size, &error);
  cleave_buffer_close(host);
  if (!ok) fail_as_client(failure, &error);
  return ok ? gpu : NULL;
}

bool table_resident(struct bench *bench, const struct row *row, struct result *result,
                    struct failure *failure) {
  if (!gpu_name()) return result_skip(result, "no GPU");
  table_input_make(&bench->table, row->job->table, bench->settings.size);
  struct trial trial;
  if (!trial_open(&trial, bench, row, &bench->table, failure)) return false;
  trial_give_types(&trial);
  struct cleave_buffer *buffer = gpu_buffer_holding(&trial, failure);
  trial.input = CLEAVE_BUFFER(buffer, bench->table.size);
  struct runs runs = bench_runs(bench);
  bool ok = buffer && whole_table_measure(&trial, CLEAVE_ON_GPU, &runs, failure);
  if (ok) result->value = runs_rate(&runs, bench->table.size);
  trial_close(&trial, bench, result);
  return ok;
}

// The table stays where the row's engine is.
static bool table_load(struct bench *bench, const struct row *row, const struct cleave_input *input,
                       struct result *result, struct failure *failure) {
  struct trial trial;
  if (!trial_open(&trial, bench, row, &bench->table, failure)) return false;
  trial.input = input;
  struct runs runs = bench_runs(bench);
  enum cleave_place place = row->engine == CLEAVE_ENGINE_CUDA ? CLEAVE_ON_GPU : CLEAVE_ON_HOST;
  bool ok = whole_table_measure(&trial, place, &runs, failure);
  if (ok) result->value = runs_rate(&runs, bench->table.size);
  trial_close(&trial, bench, result);
  return ok;
}

bool table_load_on_gpu(struct bench *bench, const struct row *row, struct result *result,
                       struct failure *failure) {
  if (!gpu_name()) return result_skip(result, "no GPU");
  int fd = bench_table_file(bench, row->job->table, failure);
  return fd >= 0 && table_load(bench, row, CLEAVE_FD(fd), result, failure);
}

bool table_load_packed(struct bench *bench, const struct row *row, struct result *result,
                       struct failure *failure) {
  if (!gpu_name()) return result_skip(result, "no GPU");
  const struct input *packed = bench_packed(bench, row->job, bench->settings.table_size, failure);
  return packed && table_load(bench, row, CLEAVE_FD(packed->fd), result, failure);
}

bool table_load_shards(struct bench *bench, const struct row *row, struct result *result,
                       struct failure *failure) {
  if (row->engine == CLEAVE_ENGINE_CUDA && !gpu_name()) return result_skip(result, "no GPU");
  const struct folder *folder = bench_folder(bench, row->job, failure);
  if (!folder) return false;
  const char *const *paths = (const char *const *)folder->files;
  return table_load(bench, row, CLEAVE_FILES(paths, folder->count), result, failure);
}

bool table_small(struct bench *bench, const struct row *row, struct result *result,
                 struct failure *failure) {
  table_input_make(&bench->table, row->job->table, SMALL_SIZE);
  uint8_t text[SMALL_SIZE + LONGEST_ROW];
  table_input_copy(&bench->table, text);
  struct trial trial;
  if (!trial_open(&trial, bench, row, &bench->table, failure)) return false;
  trial.input = CLEAVE_MEMORY(text, bench->table.size);
  struct runs runs = bench_runs(bench);
  runs.repeats = ROUND_TRIPS;
  bool ok = whole_table_measure(&trial, CLEAVE_ON_HOST, &runs, failure);
  if (ok) result->value = runs_median(&runs) * 1e6;
  trial_close(&trial, bench, result);
  return ok;
}

// Rows that still lie in the ring.
struct borrowed {
  const struct cleave_batch *batches[MOST_BORROWED];
  struct ArrowArray rows[MOST_BORROWED];
  size_t count;
};

// Takes the batches that have come. The job may be waiting for one that is held here, so it blocks
// only while there is none.
static enum cleave_step borrowed_fill(struct borrowed *borrowed, struct cleave_job *job,
                                      struct cleave_error *error) {
  for (borrowed->count = 0; borrowed->count < MOST_BORROWED;) {
    const struct cleave_batch *batch;
    enum cleave_step step = cleave_next(job, borrowed->count ? 0 : CLEAVE_FOREVER, &batch, error);
    if (step != CLEAVE_BATCH) return step;
    struct ArrowDeviceArray rows;
    enum cleave_table_step read = cleave_table_read(batch, CLEAVE_TABLE_BORROW, &rows, error);
    if (read == CLEAVE_TABLE_ROWS) {
      borrowed->batches[borrowed->count] = batch;
      borrowed->rows[borrowed->count++] = rows.array;
    } else {
      cleave_release(batch);
    }
    if (read == CLEAVE_TABLE_FAILED) return CLEAVE_FAILED;
  }
  return CLEAVE_AGAIN;
}

static bool borrowed_digest(const struct borrowed *borrowed, const struct cleave_job *job,
                            struct table_digest *digest, struct failure *failure) {
  struct cleave_error error;
  struct ArrowSchema schema;
  if (!cleave_table_schema(job, &schema, &error)) return fail_as_client(failure, &error);
  bool ok =
      table_digest_add_batches(digest, &schema, borrowed->rows, borrowed->count, NULL, failure);
  schema.release(&schema);
  return ok;
}

static bool scan_check(const struct trial *trial, struct failure *failure) {
  struct cleave_error error;
  struct cleave_job *job = cleave_submit(trial->client, trial->input, &trial->options, &error);
  struct table_digest digest = {0};
  bool ok = job || fail_as_client(failure, &error);
  for (enum cleave_step step = CLEAVE_AGAIN; ok && step != CLEAVE_DONE;) {
    struct borrowed borrowed;
    step = borrowed_fill(&borrowed, job, &error);
    ok = step == CLEAVE_FAILED ? fail_as_client(failure, &error)
                               : borrowed_digest(&borrowed, job, &digest, failure);
    for (size_t i = 0; i < borrowed.count; i++) {
      borrowed.rows[i].release(&borrowed.rows[i]);
      cleave_release(borrowed.batches[i]);
    }
  }
  cleave_job_close(job);
  return ok && table_input_check(trial->table, &digest, failure);
}

// A batch is gone once it is released, so the warm-up is the run that is checked in full.
static bool scan_measure(const struct trial *trial, struct runs *runs, struct failure *failure) {
  bool ok = scan_check(trial, failure);
  runs_add(runs, 0);
  while (ok && !runs_are_over(runs)) {
    struct cleave_error error;
    struct answer read;
    double start = seconds_now();
    struct cleave_job *job = cleave_submit(trial->client, trial->input, &trial->options, &error);
    ok = job_drain(job, SIZES_ALONE, &read, &error);
    runs_add(runs, seconds_now() - start);
    ok = ok ? table_input_check_rows(trial->table, cleave_job_report(job)->count, failure)
            : fail_as_client(failure, &error);
    cleave_job_close(job);
  }
  return ok;
}

bool table_scan(struct bench *bench, const struct row *row, struct result *result,
                struct failure *failure) {
  int fd = bench_table_file(bench, row->job->table, failure);
  struct trial trial;
  if (fd < 0 || !trial_open(&trial, bench, row, &bench->table, failure)) return false;
  trial_give_types(&trial);
  trial.input = CLEAVE_FD(fd);
  struct runs runs = bench_runs(bench);
  bool ok = scan_measure(&trial, &runs, failure);
  if (ok) result->value = runs_rate(&runs, bench->table.size);
  trial_close(&trial, bench, result);
  return ok;
}
