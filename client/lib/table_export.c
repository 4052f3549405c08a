#include "client/lib/table_export.h"

#include <errno.h>
#include <stdlib.h>

#include "client/lib/table_reader.h"
#include "client/lib/whole_table.h"

struct stream {
  struct table_value *table;  // or NULL
  size_t given_count;         // of its batches
  struct table_schema *schema;
  struct table_source source;
  bool ended;
  struct cleave_error error;
};

static struct stream *stream_create(struct table_value *first, struct table_source source,
                                    struct cleave_error *error) {
  struct stream *stream = malloc(sizeof *stream);
  if (!stream) {
    error_no_memory(error);
    return NULL;
  }
  *stream = (struct stream){.source = source, .ended = !source.next};
  if (first) {
    stream->table = table_value_retain(first);
    stream->schema = table_schema_retain(first->schema);
  }
  return stream;
}

static void stream_destroy(struct stream *stream) {
  table_value_drop(stream->table);
  table_schema_drop(stream->schema);
  if (stream->source.close) stream->source.close(stream->source.context);
  free(stream);
}

static void stream_refill(struct stream *stream) {
  table_value_drop(stream->table);
  stream->table = NULL;
  stream->given_count = 0;
  // A source in Python may be interrupted before it says anything, and that must not be an end.
  error_set(&stream->error, CLEAVE_ERROR_CANCELLED, "the stream was interrupted");
  stream->source.next(stream->source.context, &stream->table, &stream->error);
  stream->ended = !stream->table;
  if (stream->ended) return;
  stream->error.code = CLEAVE_OK;
  if (!stream->schema) stream->schema = table_schema_retain(stream->table->schema);
}

static int stream_give_schema(struct stream *stream, struct ArrowSchema *out) {
  if (!stream->schema && !stream->ended) stream_refill(stream);
  if (!stream->schema) return error_to_errno(&stream->error);
  return table_schema_export(stream->schema, out, &stream->error) ? 0 : ENOMEM;
}

static bool stream_has_rows(const struct stream *stream) {
  return stream->table && stream->given_count < stream->table->batch_count;
}

static int stream_give_rows(struct stream *stream, struct ArrowDeviceArray *out) {
  *out = (struct ArrowDeviceArray){0};
  while (!stream_has_rows(stream) && !stream->ended) stream_refill(stream);
  if (!stream_has_rows(stream)) return error_to_errno(&stream->error);
  struct table_value *table = stream->table;
  if (!table_rows_export(table->batches[stream->given_count], out, &stream->error)) return ENOMEM;
  if (++stream->given_count == table->batch_count) {  // now only the consumer holds the rows
    table_value_drop(table);
    stream->table = NULL;
  }
  return 0;
}

static const char *stream_last_error(const struct stream *stream) {
  return stream->error.code == CLEAVE_OK ? NULL : stream->error.message;
}

static int host_get_schema(struct ArrowArrayStream *self, struct ArrowSchema *out) {
  return stream_give_schema(self->private_data, out);
}

static int host_get_next(struct ArrowArrayStream *self, struct ArrowArray *out) {
  struct ArrowDeviceArray rows;
  int result = stream_give_rows(self->private_data, &rows);
  *out = rows.array;
  return result;
}

static const char *host_get_last_error(struct ArrowArrayStream *self) {
  return stream_last_error(self->private_data);
}

static void host_release(struct ArrowArrayStream *self) {
  stream_destroy(self->private_data);
  self->release = NULL;
}

bool table_export_stream(struct table_value *first, struct table_source source,
                         struct ArrowArrayStream *out, struct cleave_error *error) {
  struct stream *stream = stream_create(first, source, error);
  if (!stream) return false;
  *out = (struct ArrowArrayStream){.get_schema = host_get_schema,
                                   .get_next = host_get_next,
                                   .get_last_error = host_get_last_error,
                                   .release = host_release,
                                   .private_data = stream};
  return true;
}

static int device_get_schema(struct ArrowDeviceArrayStream *self, struct ArrowSchema *out) {
  return stream_give_schema(self->private_data, out);
}

static int device_get_next(struct ArrowDeviceArrayStream *self, struct ArrowDeviceArray *out) {
  return stream_give_rows(self->private_data, out);
}

static const char *device_get_last_error(struct ArrowDeviceArrayStream *self) {
  return stream_last_error(self->private_data);
}

static void device_release(struct ArrowDeviceArrayStream *self) {
  stream_destroy(self->private_data);
  self->release = NULL;
}

bool table_export_device_stream(struct table_value *first, struct table_source source, bool on_gpu,
                                struct ArrowDeviceArrayStream *out, struct cleave_error *error) {
  struct stream *stream = stream_create(first, source, error);
  if (!stream) return false;
  *out =
      (struct ArrowDeviceArrayStream){.device_type = on_gpu ? ARROW_DEVICE_CUDA : ARROW_DEVICE_CPU,
                                      .get_schema = device_get_schema,
                                      .get_next = device_get_next,
                                      .get_last_error = device_get_last_error,
                                      .release = device_release,
                                      .private_data = stream};
  return true;
}

// A job as a source.
struct job_source {
  struct cleave_job *job;  // NULL once it is closed
  bool is_over;            // its last rows have been given
};

static enum cleave_table_step job_keep_batch(const struct cleave_job *job,
                                             const struct cleave_batch *batch,
                                             struct cleave_error *error) {
  if (job->table->whole) return whole_table_add(batch, error);
  enum cleave_table_step read = table_reader_keep(batch, &(struct table_taking){0}, error);
  cleave_release(batch);
  return read;
}

// Reads up to the end of a message, or for a whole table up to the end of the job.
static enum cleave_step job_read_rows(struct cleave_job *job, struct cleave_error *error) {
  for (;;) {
    const struct cleave_batch *batch;
    enum cleave_step step = cleave_next(job, CLEAVE_FOREVER, &batch, error);
    if (step == CLEAVE_DONE && !table_reader_is_complete(job->table, error)) return CLEAVE_FAILED;
    if (step != CLEAVE_BATCH) return step;
    enum cleave_table_step read = job_keep_batch(job, batch, error);
    if (read == CLEAVE_TABLE_FAILED) return CLEAVE_FAILED;
    if (read != CLEAVE_TABLE_NOTHING && !job->table->whole) return CLEAVE_BATCH;
  }
}

static void job_source_next(void *context, struct table_value **table, struct cleave_error *error) {
  struct job_source *source = context;
  if (source->is_over) {
    error->code = CLEAVE_OK;
  } else if (!source->job) {
    error_set(error, CLEAVE_ERROR_USAGE, "the stream's job or client has been closed");
  } else {
    enum cleave_step step = job_read_rows(source->job, error);
    source->is_over = step == CLEAVE_DONE;
    if (step != CLEAVE_FAILED) *table = table_reader_take(source->job->table, error);
  }
}

static void job_source_close(void *context) {
  struct job_source *source = context;
  cleave_job_close(source->job);
  free(source);
}

static bool job_source_create(struct cleave_job *job, struct table_source *source,
                              struct cleave_error *error) {
  if (!job->gives_one_stream) {
    return error_set(error, CLEAVE_ERROR_USAGE,
                     "an Arrow stream has no place for rejects or explain: use cleave_table_read");
  }
  if (job->read_from || job->stream_link) {
    return error_set(error, CLEAVE_ERROR_USAGE, "Arrow needs a job that is not yet read from");
  }
  struct job_source *context = malloc(sizeof *context);
  if (!context) return error_no_memory(error);
  *context = (struct job_source){.job = job};
  *source = (struct table_source){job_source_next, job_source_close, context};
  job->stream_link = &context->job;
  return true;
}

// For a source that no stream has taken. The job stays the caller's.
static bool job_source_abandon(struct cleave_job *job, struct table_source source) {
  job->stream_link = NULL;
  free(source.context);
  return false;
}

bool table_export_job(struct cleave_job *job, struct ArrowArrayStream *out,
                      struct cleave_error *error) {
  if (job->table->on_gpu) {
    return error_set(error, CLEAVE_ERROR_USAGE,
                     "a table on the GPU needs cleave_arrow_device_stream");
  }
  struct table_source source = {0};
  if (!job_source_create(job, &source, error)) return false;
  return table_export_stream(NULL, source, out, error) || job_source_abandon(job, source);
}

bool cleave_arrow_device_stream(struct cleave_job *job, struct ArrowDeviceArrayStream *stream,
                                struct cleave_error *error) {
  if (!job || !stream) return error_set(error, CLEAVE_ERROR_USAGE, "the job or the stream is NULL");
  if (!job->table) {
    return error_set(error, CLEAVE_ERROR_USAGE, "a device stream needs a job for CLEAVE_TABLE");
  }
  struct table_source source = {0};
  if (!job_source_create(job, &source, error)) return false;
  return table_export_device_stream(NULL, source, job->table->on_gpu, stream, error) ||
         job_source_abandon(job, source);
}
