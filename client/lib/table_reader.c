#include "client/lib/table_reader.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "client/lib/batch.h"
#include "client/lib/file_set.h"
#include "client/lib/gpu_block.h"

enum { MIN_DEFERRED_SIZE = 256 << 10 };  // a smaller copy is done before a helper is awake

static const uint64_t MAX_MESSAGE_SIZE = UINT64_C(1) << 40;  // so that no sum overflows

struct table_part {
  LIST_ENTRY(table_part) link;
  uint64_t inner_id, id;  // each file's job counts its own
  struct block *block;
  bool is_named;  // by a message that has been read
};

bool table_reader_open(struct cleave_job *job, const struct cleave_table_options *options,
                       struct cleave_error *error) {
  job->table = calloc(1, sizeof *job->table);
  if (!job->table) return error_no_memory(error);
  job->table->whole = options->whole;
  job->table->on_gpu = options->place == CLEAVE_ON_GPU;
  if (!options->whole || job->table->on_gpu) return true;
  job->table->copier = copier_create();
  return job->table->copier || error_no_memory(error);
}

struct block_pool *table_reader_pool_for(struct table_reader *reader,
                                         const struct cleave_batch *batch) {
  struct table_header header;
  if (!reader || !reader->copier || batch->stream != CLEAVE_STREAM_RESULT ||
      batch->data_size < sizeof header) {
    return NULL;
  }
  memcpy(&header, batch->data, sizeof header);
  return header.kind == TABLE_BATCH && header.size == batch->data_size ? &reader->pool : NULL;
}

static void part_remove(struct table_part *part) {
  LIST_REMOVE(part, link);
  block_drop(part->block);
  free(part);
}

// Parts come ahead of their messages, so those that none has named may be for after a new schema.
static void reader_void_rows(struct table_reader *reader, bool all_parts) {
  for (struct table_part *part = LIST_FIRST(&reader->parts), *next; part; part = next) {
    next = LIST_NEXT(part, link);
    if (all_parts || part->is_named) part_remove(part);
  }
  table_value_drop(reader->kept);
  reader->kept = NULL;
  block_pool_clear(&reader->pool);
}

static void reader_end_copier(struct table_reader *reader) {
  copier_finish(reader->copier);
  copier_close(reader->copier);
  reader->copier = NULL;
}

void table_reader_drop_rows(struct table_reader *reader) {
  reader_end_copier(reader);
  reader_void_rows(reader, true);
  free(reader->message.schema_bytes);
  table_rows_drop(reader->message.rows);
  reader->message = (struct table_message){0};
}

void table_reader_close(struct table_reader *reader) {
  if (!reader) return;
  copier_close(reader->copier);
  reader->copier = NULL;
  table_reader_drop_rows(reader);
  table_schema_drop(reader->schema);
  free(reader);
}

static bool reader_map_part(struct table_reader *reader, uint64_t inner_id, uint64_t id,
                            const struct gpu_export *memory, struct cleave_error *error) {
  struct table_part *part = malloc(sizeof *part);
  if (!part) return error_no_memory(error);
  *part =
      (struct table_part){.inner_id = inner_id, .id = id, .block = gpu_block_import(memory, error)};
  if (!part->block) {
    free(part);
    return false;
  }
  LIST_INSERT_HEAD(&reader->parts, part, link);
  return true;
}

void table_reader_add_part(struct cleave_job *job, uint64_t id, const struct gpu_export *memory,
                           uint64_t quota) {
  if (job->cancelled) return;
  struct cleave_job *set = job->owner;
  struct table_reader *reader = (set ? set : job)->table;
  struct cleave_error why;
  bool fits =
      !set || !reader->whole || file_set_count_part(set->files, job, memory->size, quota, &why);
  if (fits && reader_map_part(reader, set ? job->id : 0, id, memory, &why)) return;
  job_abandon(job, &why);
  if (set) job_end(job, &why);  // or the set would pass on batches that name the part
}

void table_reader_forget(const struct cleave_job *inner) {
  struct table_reader *reader = inner->owner->table;
  if (!reader || inner->has_moved_batch) return;
  for (struct table_part *part = LIST_FIRST(&reader->parts), *next; part; part = next) {
    next = LIST_NEXT(part, link);
    if (part->inner_id == inner->id) part_remove(part);
  }
}

static bool rows_place_on_gpu(struct cleave_job *job, const struct batch *batch,
                              struct cleave_error *error) {
  const struct table_header *header = &job->table->message.header;
  struct table_part *part;
  LIST_FOREACH(part, &job->table->parts, link) {
    if (part->inner_id == batch->inner_id && part->id == header->gpu_memory) break;
  }
  if (!part && job->error.code != CLEAVE_OK) return error_copy(error, &job->error);
  if (!part && job->cancelled)
    return error_set(error, CLEAVE_ERROR_CANCELLED, "the job was cancelled");
  if (!part || header->gpu_offset > part->block->size ||
      header->body_size > part->block->size - header->gpu_offset) {
    return table_refuse(error, "rows that lie outside its GPU memory");
  }
  struct table_rows *rows = job->table->message.rows;
  rows->block = block_retain(part->block);
  rows->body = part->block->bytes + header->gpu_offset;
  part->is_named = true;
  if (header->flags & TABLE_LAST_USE) part_remove(part);
  return true;
}

static bool rows_place_on_host(struct table_reader *reader, const struct cleave_batch *batch,
                               const struct table_taking *taking, struct cleave_error *error) {
  const struct table_message *message = &reader->message;
  struct table_rows *rows = message->rows;
  struct block *spool = ((const struct batch *)batch)->spool;
  if ((spool || taking->may_borrow) && batch->data_size == message->header.size) {
    rows->block = block_retain(spool ? spool : taking->lender);
    rows->body = (uint8_t *)batch->data + message->head_size;
    return true;
  }
  rows->block =
      block_take(reader->whole ? &reader->pool : NULL, rows->body_size, &rows->body, error);
  return rows->block != NULL;
}

static bool message_begin_rows(struct cleave_job *job, const struct cleave_batch *batch,
                               const struct table_taking *taking, struct cleave_error *error) {
  struct table_reader *reader = job->table;
  struct table_message *message = &reader->message;
  const struct table_header *header = &message->header;
  if (!reader->schema || header->field_count != reader->schema->node_count - 1) {
    return table_refuse(error, "rows that do not match their schema");
  }
  message->head_size = sizeof *header + header->field_count * sizeof(struct table_array);
  if (header->body_size > MAX_MESSAGE_SIZE ||
      header->size != message->head_size + (reader->on_gpu ? 0 : header->body_size)) {
    return table_refuse(error, "rows of the wrong size");
  }
  message->rows = table_rows_create(reader->schema, header, error);
  if (!message->rows) return false;
  if (reader->on_gpu) return rows_place_on_gpu(job, (const struct batch *)batch, error);
  return rows_place_on_host(reader, batch, taking, error);
}

static bool message_begin(struct cleave_job *job, const struct cleave_batch *batch,
                          const struct table_taking *taking, struct cleave_error *error) {
  struct table_message *message = &job->table->message;
  struct table_header *header = &message->header;
  if (batch->data_size < sizeof *header) return table_refuse(error, "a table's header in pieces");
  memcpy(header, batch->data, sizeof *header);
  if (header->size < sizeof *header || header->size > MAX_MESSAGE_SIZE) {
    return table_refuse(error, "a table's message of an impossible size");
  }
  if (header->kind == TABLE_BATCH) return message_begin_rows(job, batch, taking, error);
  if (header->kind != TABLE_SCHEMA)
    return table_refuse(error, "a table's message of no known kind");
  if (job->table->schema && !job->table->whole) return table_refuse(error, "a second schema");
  message->head_size = header->size;
  message->schema_bytes = malloc(header->size);
  if (!message->schema_bytes) return error_no_memory(error);
  memcpy(message->schema_bytes, header, sizeof *header);
  return true;
}

static void message_fill(struct table_reader *reader, const struct cleave_batch *batch,
                         struct table_taking *taking) {
  struct table_message *message = &reader->message;
  struct table_rows *rows = message->rows;
  uint64_t start = message->received, end = start + batch->data_size;
  message->received = end;

  uint64_t at = MAX(start, sizeof message->header), head_end = MIN(end, message->head_size);
  if (at < head_end) {
    uint8_t *to =
        rows ? (uint8_t *)rows->arrays + (at - sizeof message->header) : message->schema_bytes + at;
    memcpy(to, batch->data + (at - start), head_end - at);
    at = head_end;
  }
  if (!rows || at == end) return;
  uint8_t *to = rows->body + (at - message->head_size);
  const uint8_t *from = batch->data + (at - start);
  if (to == from) return;  // borrowed
  taking->is_deferred = taking->may_defer && reader->copier && end - at >= MIN_DEFERRED_SIZE &&
                        copier_add(reader->copier, batch, rows->block, to, from, end - at);
  if (!taking->is_deferred) memcpy(to, from, end - at);
}

static bool reader_set_schema(struct cleave_job *job, uint8_t *bytes, struct cleave_error *error) {
  struct table_reader *reader = job->table;
  struct table_schema *schema = table_schema_parse(bytes, error);
  if (!schema) return false;
  table_schema_drop(reader->schema);
  reader->schema = schema;
  reader_void_rows(reader, false);
  job_add_warning(job, schema->warning);
  return true;
}

static enum cleave_table_step message_end(struct cleave_job *job, struct table_rows **rows,
                                          struct cleave_error *error) {
  struct table_message message = job->table->message;
  job->table->message = (struct table_message){0};
  if (!message.rows) {
    return reader_set_schema(job, message.schema_bytes, error) ? CLEAVE_TABLE_SCHEMA
                                                               : CLEAVE_TABLE_FAILED;
  }
  if (!table_rows_are_sound(message.rows)) {
    table_rows_drop(message.rows);
    table_refuse(error, "rows whose buffers do not fit");
    return CLEAVE_TABLE_FAILED;
  }
  *rows = message.rows;
  return CLEAVE_TABLE_ROWS;
}

// Sets the reader's error if it fails.
static enum cleave_table_step reader_read(struct cleave_job *job, const struct cleave_batch *batch,
                                          struct table_taking *taking, struct table_rows **rows) {
  struct table_reader *reader = job->table;
  struct table_message *message = &reader->message;
  if (reader->error.code != CLEAVE_OK) return CLEAVE_TABLE_FAILED;
  if (batch->stream != CLEAVE_STREAM_RESULT || batch->data_size == 0) return CLEAVE_TABLE_NOTHING;
  if (message->received == 0 && !message_begin(job, batch, taking, &reader->error)) {
    return CLEAVE_TABLE_FAILED;
  }
  if (batch->data_size > message->header.size - message->received) {
    table_refuse(&reader->error, "a batch that goes past its table's message");
    return CLEAVE_TABLE_FAILED;
  }
  message_fill(reader, batch, taking);
  if (message->received < message->header.size) return CLEAVE_TABLE_NOTHING;
  return message_end(job, rows, &reader->error);
}

static enum cleave_table_step reader_fail(struct cleave_job *job, struct cleave_error *error) {
  if (client_is_ours(job->client, NULL)) {
    job_abandon(job, &job->table->error);
    poller_update(job->client);
  }
  error_copy(error, &job->table->error);
  return CLEAVE_TABLE_FAILED;
}

enum cleave_table_step cleave_table_read(const struct cleave_batch *batch,
                                         enum cleave_table_memory memory,
                                         struct ArrowDeviceArray *rows,
                                         struct cleave_error *error) {
  struct cleave_job *job = batch ? ((const struct batch *)batch)->job : NULL;
  if (!job || !job->table || !rows) {
    error_set(error, CLEAVE_ERROR_USAGE, "cleave_table_read needs a table's batch, and a place");
    return CLEAVE_TABLE_FAILED;
  }
  *rows = (struct ArrowDeviceArray){0};
  struct table_taking taking = {.may_borrow = memory == CLEAVE_TABLE_BORROW};
  struct table_rows *read = NULL;
  enum cleave_table_step step = reader_read(job, batch, &taking, &read);
  if (read && !table_rows_export(read, rows, &job->table->error)) step = CLEAVE_TABLE_FAILED;
  table_rows_drop(read);
  return step == CLEAVE_TABLE_FAILED ? reader_fail(job, error) : step;
}

static bool reader_has_table(struct table_reader *reader, struct cleave_error *error) {
  if (!reader->kept) reader->kept = table_value_create(reader->schema, reader->on_gpu, error);
  return reader->kept != NULL;
}

enum cleave_table_step table_reader_keep(const struct cleave_batch *batch,
                                         struct table_taking *taking, struct cleave_error *error) {
  struct cleave_job *job = ((const struct batch *)batch)->job;
  struct table_reader *reader = job->table;
  struct table_rows *rows = NULL;
  enum cleave_table_step step = reader_read(job, batch, taking, &rows);
  if (rows && !reader_has_table(reader, &reader->error)) {
    table_rows_drop(rows);
    step = CLEAVE_TABLE_FAILED;
  } else if (rows && !table_value_add(reader->kept, rows, &reader->error)) {
    step = CLEAVE_TABLE_FAILED;
  }
  return step == CLEAVE_TABLE_FAILED ? reader_fail(job, error) : step;
}

struct table_value *table_reader_take(struct table_reader *reader, struct cleave_error *error) {
  reader_end_copier(reader);
  if (!reader_has_table(reader, error)) return NULL;
  struct table_value *table = reader->kept;
  reader->kept = NULL;
  return table;
}

bool table_reader_is_complete(const struct table_reader *reader, struct cleave_error *error) {
  return (reader->schema && reader->message.received == 0) ||
         table_refuse(error, "a table that is cut short");
}

bool cleave_table_schema(const struct cleave_job *job, struct ArrowSchema *schema,
                         struct cleave_error *error) {
  if (!job || !schema) return error_set(error, CLEAVE_ERROR_USAGE, "the job or the schema is NULL");
  if (!job->table || !job->table->schema) {
    return error_set(error, CLEAVE_ERROR_USAGE, "no schema has been read from the job");
  }
  return table_schema_export(job->table->schema, schema, error);
}

const char *cleave_table_type(const struct cleave_job *job, size_t column) {
  if (!job || !job->table || !job->table->schema) return NULL;
  const struct table_field *field = table_schema_column(job->table->schema, column);
  return field ? field->type : NULL;
}
