#include "client/cli/table/writer.h"

#include <unistd.h>

#include "client/cli/table/arrow_type.h"

struct table_writer table_writer_for(const struct cleave_job *job, struct sink *sink,
                                     bool only_schema) {
  enum table_form form = isatty(sink->fd) ? TABLE_AS_PREVIEW : TABLE_AS_IPC;
  return (struct table_writer){
      .form = only_schema ? TABLE_AS_SCHEMA : form,
      .sink = sink,
      .job = job,
      .ipc = {.sink = sink, .is_file = sink_is_atomic(sink)},
  };
}

static bool writer_take_schema(struct table_writer *writer, struct cleave_error *error) {
  struct ArrowSchema *schema = &writer->schema;
  if (schema->release)
    return error_set(error, CLEAVE_ERROR_PROTOCOL, "the daemon sent two schemas");
  if (!cleave_table_schema(writer->job, schema, error)) return false;
  if (writer->form == TABLE_AS_SCHEMA) return true;
  if (!arrow_schema_check(schema, error)) return false;
  if (writer->form == TABLE_AS_IPC) return ipc_writer_begin(&writer->ipc, schema, error);
  return preview_begin(&writer->preview, writer->job, schema, writer->sink->fd, error);
}

bool table_writer_add(struct table_writer *writer, const struct cleave_batch *batch,
                      struct cleave_error *error) {
  struct ArrowDeviceArray rows;
  enum cleave_table_step step = cleave_table_read(batch, CLEAVE_TABLE_BORROW, &rows, error);
  if (step == CLEAVE_TABLE_SCHEMA) return writer_take_schema(writer, error);
  if (step != CLEAVE_TABLE_ROWS) return step != CLEAVE_TABLE_FAILED;
  if (writer->form == TABLE_AS_PREVIEW) preview_add(&writer->preview, &rows.array);
  bool done = writer->form != TABLE_AS_IPC || ipc_writer_add(&writer->ipc, &rows.array, error);
  rows.array.release(&rows.array);
  return done;
}

bool table_writer_is_full(const struct table_writer *writer) {
  return writer->preview.has_more_rows;
}

static void writer_put_schema(struct table_writer *writer) {
  for (int64_t i = 0; i < writer->schema.n_children; i++) {
    sink_write_escaped(writer->sink, writer->schema.children[i]->name, '\t');
    sink_write_escaped(writer->sink, cleave_table_type(writer->job, (size_t)i), '\n');
  }
}

static void writer_destroy(struct table_writer *writer) {
  ipc_writer_destroy(&writer->ipc);
  preview_destroy(&writer->preview);
  if (writer->schema.release) writer->schema.release(&writer->schema);
}

bool table_writer_end(struct table_writer *writer, struct cleave_error *error) {
  bool done = true;
  if (!writer->schema.release) {
    done = error_set(error, CLEAVE_ERROR_PROTOCOL, "the daemon sent no schema");
  } else if (writer->form == TABLE_AS_SCHEMA) {
    writer_put_schema(writer);
  } else if (writer->form == TABLE_AS_PREVIEW) {
    preview_write(&writer->preview, writer->sink, true);
  } else {
    done = ipc_writer_end(&writer->ipc, error);
  }
  writer_destroy(writer);
  return done;
}

// A stream is left without its end, and so reads as cut short.
void table_writer_abandon(struct table_writer *writer) {
  if (writer->preview.row_count > 0) preview_write(&writer->preview, writer->sink, false);
  writer_destroy(writer);
}
