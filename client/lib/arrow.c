// Arrow's C Data and C Stream interfaces, over a job's records.
//
// A consumer may move any of these structs, and may move a child out of its parent, so each one's
// memory is reached through its own `private_data`.
#include <errno.h>
#include <stdlib.h>

#include "client/include/cleave_arrow.h"
#include "client/lib/column.h"
#include "client/lib/job.h"
#include "client/lib/table_export.h"

enum { BUFFER_VALIDITY, BUFFER_OFFSETS, BUFFER_DATA, BINARY_BUFFERS };

struct binary_array {
  const void *buffers[BINARY_BUFFERS];
  struct column column;
};

struct wrapped_array {
  const void *validity;
  struct ArrowArray *children[1];
  struct ArrowArray records;
};

struct wrapped_schema {
  struct ArrowSchema *children[1];
  struct ArrowSchema records;
};

struct stream {
  struct cleave_job *job;  // NULL once it is closed
  struct column column;
  bool ended;
  struct cleave_error error;  // given after the records in front of it
};

static void schema_release(struct ArrowSchema *schema) {
  for (int64_t i = 0; i < schema->n_children; i++) {
    if (schema->children[i]->release) schema->children[i]->release(schema->children[i]);
  }
  free(schema->private_data);
  schema->release = NULL;
}

static struct ArrowSchema binary_schema(void) {
  return (struct ArrowSchema){.format = "Z", .name = "record", .release = schema_release};
}

static void binary_release(struct ArrowArray *array) {
  struct binary_array *binary = array->private_data;
  column_destroy(&binary->column);
  free(binary);
  array->release = NULL;
}

// Moves the column's records into an array.
static bool binary_export(struct column *column, struct ArrowArray *array,
                          struct cleave_error *error) {
  if (!column_reserve(column, 0, 0, error)) return false;
  struct binary_array *binary = calloc(1, sizeof *binary);
  if (!binary) return error_no_memory(error);
  binary->column = *column;
  *column = (struct column){0};
  binary->buffers[BUFFER_OFFSETS] = binary->column.offsets;
  binary->buffers[BUFFER_DATA] = binary->column.data;
  *array = (struct ArrowArray){.length = (int64_t)binary->column.count,
                               .n_buffers = BINARY_BUFFERS,
                               .buffers = binary->buffers,
                               .release = binary_release,
                               .private_data = binary};
  return true;
}

static void table_release(struct ArrowArray *array) {
  struct wrapped_array *table = array->private_data;
  if (table->records.release) table->records.release(&table->records);
  free(table);
  array->release = NULL;
}

static bool table_export(struct column *column, struct ArrowArray *array,
                         struct cleave_error *error) {
  struct wrapped_array *table = calloc(1, sizeof *table);
  if (!table) return error_no_memory(error);
  if (!binary_export(column, &table->records, error)) {
    free(table);
    return false;
  }
  table->children[0] = &table->records;
  *array = (struct ArrowArray){.length = table->records.length,
                               .n_buffers = 1,
                               .n_children = 1,
                               .buffers = &table->validity,
                               .children = table->children,
                               .release = table_release,
                               .private_data = table};
  return true;
}

static bool job_suits_arrow(const struct cleave_job *job, struct cleave_error *error) {
  if (job->result != CLEAVE_RECORDS || !job->gives_one_stream) {
    return error_set(error, CLEAVE_ERROR_USAGE,
                     "Arrow needs a job for CLEAVE_RECORDS in batches, without rejects or explain");
  }
  if (job->read_from || job->stream_link) {
    return error_set(error, CLEAVE_ERROR_USAGE, "Arrow needs a job that is not yet read from");
  }
  return true;
}

// Waits for the job's next batch, and adds it to the column.
static enum cleave_step job_read_into(struct cleave_job *job, struct column *column,
                                      struct cleave_error *error) {
  const struct cleave_batch *batch;
  enum cleave_step step = cleave_next(job, CLEAVE_FOREVER, &batch, error);
  if (step != CLEAVE_BATCH) return step;
  bool joined = cleave_join(batch, 0, error);
  bool added = column_add(column, batch, error);
  cleave_release(batch);
  if (joined && added) return CLEAVE_BATCH;
  cleave_cancel(job);
  return CLEAVE_FAILED;
}

bool cleave_arrow_array(struct cleave_job *job, struct ArrowSchema *schema,
                        struct ArrowArray *array, struct cleave_error *error) {
  if (!job || !schema || !array) {
    return error_set(error, CLEAVE_ERROR_USAGE, "the job, the schema or the array is NULL");
  }
  if (!job_suits_arrow(job, error)) return false;
  struct column column = {0};
  enum cleave_step step = CLEAVE_BATCH;
  while (step == CLEAVE_BATCH) step = job_read_into(job, &column, error);
  bool done = step == CLEAVE_DONE && binary_export(&column, array, error);
  column_destroy(&column);
  if (done) *schema = binary_schema();
  return done;
}

static int stream_get_schema(struct ArrowArrayStream *self, struct ArrowSchema *schema) {
  struct wrapped_schema *table = malloc(sizeof *table);
  if (!table) {
    error_no_memory(&((struct stream *)self->private_data)->error);
    return ENOMEM;
  }
  *table = (struct wrapped_schema){.children = {&table->records}, .records = binary_schema()};
  *schema = (struct ArrowSchema){.format = "+s",
                                 .name = "",
                                 .n_children = 1,
                                 .children = table->children,
                                 .release = schema_release,
                                 .private_data = table};
  return 0;
}

static int stream_get_next(struct ArrowArrayStream *self, struct ArrowArray *array) {
  struct stream *stream = self->private_data;
  *array = (struct ArrowArray){0};
  if (!stream->job && !stream->ended) {
    error_set(&stream->error, CLEAVE_ERROR_USAGE, "the stream's job or client has been closed");
    stream->ended = true;
  }
  while (!stream->ended && stream->column.count == 0) {
    stream->ended = job_read_into(stream->job, &stream->column, &stream->error) != CLEAVE_BATCH;
  }
  if (stream->column.count == 0) return error_to_errno(&stream->error);
  return table_export(&stream->column, array, &stream->error) ? 0 : ENOMEM;
}

static const char *stream_get_last_error(struct ArrowArrayStream *self) {
  const struct stream *stream = self->private_data;
  return stream->error.code == CLEAVE_OK ? NULL : stream->error.message;
}

static void stream_release(struct ArrowArrayStream *self) {
  struct stream *stream = self->private_data;
  cleave_job_close(stream->job);
  column_destroy(&stream->column);
  free(stream);
  self->release = NULL;
}

bool cleave_arrow_stream(struct cleave_job *job, struct ArrowArrayStream *stream,
                         struct cleave_error *error) {
  if (!job || !stream) return error_set(error, CLEAVE_ERROR_USAGE, "the job or the stream is NULL");
  if (job->table) return table_export_job(job, stream, error);
  if (!job_suits_arrow(job, error)) return false;
  struct stream *state = malloc(sizeof *state);
  if (!state) return error_no_memory(error);
  *state = (struct stream){.job = job};
  job->stream_link = &state->job;
  *stream = (struct ArrowArrayStream){.get_schema = stream_get_schema,
                                      .get_next = stream_get_next,
                                      .get_last_error = stream_get_last_error,
                                      .release = stream_release,
                                      .private_data = state};
  return true;
}
