#include "client/lib/table_value.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/lib/gpu_block.h"

struct table_value *table_value_create(struct table_schema *schema, bool on_gpu,
                                       struct cleave_error *error) {
  struct table_value *table = malloc(sizeof *table);
  if (!table) {
    error_no_memory(error);
    return NULL;
  }
  *table = (struct table_value){.column_count = schema->nodes[0].child_count,
                                .references = 1,
                                .schema = table_schema_retain(schema),
                                .on_gpu = on_gpu};
  return table;
}

bool table_value_add(struct table_value *table, struct table_rows *rows,
                     struct cleave_error *error) {
  if (table->batch_count == table->batch_room) {
    size_t room = 2 * table->batch_room + 1;
    void *batches = reallocarray((void *)table->batches, room, sizeof(void *));
    if (!batches) {
      table_rows_drop(rows);
      return error_no_memory(error);
    }
    table->batches = (struct table_rows **)batches;
    table->batch_room = room;
  }
  table->batches[table->batch_count++] = rows;
  table->length += rows->length;
  table->size += rows->body_size;
  return true;
}

struct table_value *table_value_retain(struct table_value *table) {
  atomic_fetch_add(&table->references, 1);
  return table;
}

void table_value_drop(struct table_value *table) {
  if (!table || atomic_fetch_sub(&table->references, 1) > 1) return;
  for (size_t i = 0; i < table->batch_count; i++) table_rows_drop(table->batches[i]);
  table_schema_drop(table->schema);
  free((void *)table->batches);
  free(table);
}

static struct block *pieces_gather_on_host(const struct gpu_piece *pieces, size_t count,
                                           size_t size, struct cleave_error *error) {
  struct block_pool pool = {0};
  uint8_t *to;
  struct block *block = block_take(&pool, size, &to, error);
  block_pool_clear(&pool);
  for (size_t i = 0; block && i < count; i++) {
    if (pieces[i].size > 0) to = mempcpy(to, pieces[i].bytes, pieces[i].size);
  }
  return block;
}

struct block *table_value_gather(const struct table_value *table, size_t column,
                                 struct cleave_error *error) {
  size_t node = table->schema->children[column], count = table->batch_count;
  const struct table_field *field = &table->schema->nodes[node];
  struct gpu_piece *pieces = calloc(count + 1, sizeof *pieces);
  if (!pieces) {
    error_no_memory(error);
    return NULL;
  }
  uint64_t null_count = 0, width = field->bits / 8;
  for (size_t i = 0; i < count; i++) {
    const struct table_rows *rows = table->batches[i];
    const struct table_array *array = &rows->arrays[node - 1];
    pieces[i] = (struct gpu_piece){rows->body + array->buffers[1].offset, array->length * width};
    null_count += array->null_count;
  }
  size_t size = table->length * width;
  struct block *block = NULL;
  if (null_count > 0) {
    error_set(error, CLEAVE_ERROR_INPUT,
              "column '%s' is null in %" PRIu64 " of %" PRIu64
              " rows, and a tensor has no nulls: read it through Arrow",
              field->name, null_count, table->length);
  } else if (table->on_gpu && size > 0) {
    block = gpu_block_gather(table->batches[0]->block, pieces, count, size, error);
  } else {
    block = pieces_gather_on_host(pieces, count, size, error);
  }
  free(pieces);
  return block;
}

static struct table_rows *rows_download(const struct table_rows *rows, struct block_pool *pool,
                                        struct cleave_error *error) {
  struct table_header header = {.field_count = rows->schema->node_count - 1,
                                .rows = rows->length,
                                .body_size = rows->body_size};
  struct table_rows *copy = table_rows_create(rows->schema, &header, error);
  if (!copy) return NULL;
  memcpy(copy->arrays, rows->arrays, header.field_count * sizeof *rows->arrays);
  copy->block = block_take(pool, rows->body_size, &copy->body, error);
  struct gpu_piece body = {rows->body, rows->body_size};
  if (copy->block && gpu_block_download(rows->block, body, copy->body, error)) return copy;
  table_rows_drop(copy);
  return NULL;
}

struct table_value *table_value_download(const struct table_value *table,
                                         struct cleave_error *error) {
  struct table_value *copy = table_value_create(table->schema, false, error);
  struct block_pool pool = {0};
  for (size_t i = 0; copy && i < table->batch_count; i++) {
    struct table_rows *rows = rows_download(table->batches[i], &pool, error);
    if (rows && table_value_add(copy, rows, error)) continue;
    table_value_drop(copy);
    copy = NULL;
  }
  block_pool_clear(&pool);
  return copy;
}
