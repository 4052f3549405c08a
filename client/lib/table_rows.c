#include "client/lib/table_rows.h"

#include <stdlib.h>
#include <sys/param.h>

enum { BUFFER_VALIDITY, BUFFER_VALUES, MAX_BUFFERS = 3, BUFFER_ALIGNMENT = 16 };

static const uint64_t MAX_LENGTH = UINT64_C(1) << 48;  // so that no count of bits overflows

struct table_rows *table_rows_create(struct table_schema *schema, const struct table_header *header,
                                     struct cleave_error *error) {
  struct table_rows *rows = malloc(sizeof *rows + header->field_count * sizeof *rows->arrays);
  if (!rows) {
    error_no_memory(error);
    return NULL;
  }
  *rows = (struct table_rows){.references = 1,
                              .schema = table_schema_retain(schema),
                              .length = header->rows,
                              .body_size = header->body_size};
  return rows;
}

static bool array_is_sound(const struct table_array *array, const struct table_field *field,
                           uint64_t body_size) {
  if (array->length > MAX_LENGTH || array->null_count > array->length) return false;
  for (size_t i = 0; i < field->buffer_count; i++) {
    struct table_buffer buffer = array->buffers[i];
    if (buffer.size == 0) continue;
    if (buffer.offset > body_size || buffer.size > body_size - buffer.offset) return false;
    if (buffer.offset % BUFFER_ALIGNMENT != 0) return false;
  }
  uint64_t validity_size = array->buffers[BUFFER_VALIDITY].size;
  if (array->null_count > 0 && validity_size < howmany(array->length, 8)) return false;
  uint64_t item_count = array->length > 0 ? array->length + field->has_offsets : 0;
  return array->buffers[BUFFER_VALUES].size >= howmany(item_count * field->bits, 8);
}

bool table_rows_are_sound(const struct table_rows *rows) {
  const struct table_field *nodes = rows->schema->nodes;
  for (size_t i = 1; i < rows->schema->node_count; i++) {
    const struct table_array *array = &rows->arrays[i - 1];
    size_t parent = nodes[i].parent;
    uint64_t parent_length = parent > 0 ? rows->arrays[parent - 1].length : rows->length;
    if (!nodes[parent].has_offsets && array->length != parent_length) return false;
    if (!array_is_sound(array, &nodes[i], rows->body_size)) return false;
  }
  return rows->length <= MAX_LENGTH;
}

void table_rows_drop(struct table_rows *rows) {
  if (!rows || atomic_fetch_sub(&rows->references, 1) > 1) return;
  block_drop(rows->block);
  table_schema_drop(rows->schema);
  free(rows);
}

// All nodes of one export. A consumer may move any out, so each holds a reference.
struct exported_rows {
  atomic_size_t references;
  struct table_rows *rows;
  struct exported_node {
    struct ArrowArray array;
    const void *buffers[MAX_BUFFERS];
  } nodes[];  // and behind them the pointers to children
};

static void array_release(struct ArrowArray *node) {
  struct exported_rows *exported = node->private_data;
  for (int64_t i = 0; i < node->n_children; i++) {
    if (node->children[i]->release) node->children[i]->release(node->children[i]);
  }
  node->release = NULL;
  if (atomic_fetch_sub(&exported->references, 1) > 1) return;
  table_rows_drop(exported->rows);
  free(exported);
}

static bool rows_are_on_gpu(const struct table_rows *rows) {
  return rows->block && rows->block->device != BLOCK_ON_HOST;
}

// Not every consumer takes NULL for an empty buffer, and some read an empty array's one offset.
static void node_set_buffers(struct exported_node *node, const struct table_rows *rows,
                             const struct table_array *array) {
  static const _Alignas(BLOCK_ALIGNMENT) uint8_t ZEROS[BLOCK_ALIGNMENT];
  const uint8_t *empty = rows_are_on_gpu(rows) ? rows->body : ZEROS;
  for (int64_t i = 0; i < node->array.n_buffers; i++) {
    node->buffers[i] = array->buffers[i].size > 0 ? rows->body + array->buffers[i].offset : empty;
  }
  if (array->null_count == 0) node->buffers[BUFFER_VALIDITY] = NULL;
}

bool table_rows_export(struct table_rows *rows, struct ArrowDeviceArray *out,
                       struct cleave_error *error) {
  const struct table_schema *schema = rows->schema;
  size_t count = schema->node_count;
  struct exported_rows *exported =
      malloc(sizeof *exported + count * (sizeof *exported->nodes + sizeof(void *)));
  if (!exported) return error_no_memory(error);
  atomic_fetch_add(&rows->references, 1);
  *exported = (struct exported_rows){count, rows};
  struct ArrowArray **children = (struct ArrowArray **)(exported->nodes + count);
  const struct table_array root = {.length = rows->length};
  for (size_t i = 0; i < count; i++) {
    const struct table_field *field = &schema->nodes[i];
    const struct table_array *array = i > 0 ? &rows->arrays[i - 1] : &root;
    struct exported_node *node = &exported->nodes[i];
    children[i] = &exported->nodes[schema->children[i]].array;
    node->array = (struct ArrowArray){.length = (int64_t)array->length,
                                      .null_count = (int64_t)array->null_count,
                                      .n_buffers = field->buffer_count,
                                      .n_children = (int64_t)field->child_count,
                                      .buffers = node->buffers,
                                      .children = children + field->first_child,
                                      .release = array_release,
                                      .private_data = exported};
    node_set_buffers(node, rows, array);
  }
  *out = (struct ArrowDeviceArray){
      .array = exported->nodes[0].array, .device_id = -1, .device_type = ARROW_DEVICE_CPU};
  if (rows_are_on_gpu(rows)) {
    out->device_type = ARROW_DEVICE_CUDA;
    out->device_id = rows->block->device;
    out->sync_event = (void *)&rows->block->event;
  }
  return true;
}
