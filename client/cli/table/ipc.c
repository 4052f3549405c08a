// The tables, their fields and the structs are those of Arrow's Message.fbs and File.fbs.
#include "client/cli/table/ipc.h"

#include <stdlib.h>

#include "client/cli/table/arrow_type.h"
#include "client/cli/table/ipc_schema.h"

enum { MESSAGE_VERSION, MESSAGE_KIND, MESSAGE_HEADER, MESSAGE_BODY_SIZE, MESSAGE_SIZE };
enum { BATCH_ROWS, BATCH_NODES, BATCH_BUFFERS, BATCH_SIZE };
enum { FOOTER_VERSION, FOOTER_SCHEMA, FOOTER_DICTIONARIES, FOOTER_BATCHES, FOOTER_SIZE };

enum { VERSION_5 = 4 };
enum { KIND_SCHEMA = 1, KIND_BATCH = 3 };

struct ipc_node {
  int64_t length, null_count;
};

struct ipc_buffer {
  int64_t offset, size;
};

struct ipc_block {
  int64_t position;
  int64_t head_size;  // of all in front of the body; 32 bits and their padding
  int64_t body_size;
};

static const char SIGNATURE[] = "ARROW1";
static const int32_t MARKER = -1;

// The format asks for 8. Readers in Rust copy a decimal's buffer unless it lies at a multiple
// of 16.
enum { ALIGNMENT = 16 };

static int64_t aligned(int64_t size) {
  return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static void writer_put(struct ipc_writer *writer, const void *bytes, size_t size) {
  sink_write(writer->sink, bytes, size);
  writer->position += (int64_t)size;
}

static void writer_pad_to(struct ipc_writer *writer, int64_t position) {
  static const char ZEROS[ALIGNMENT];
  writer_put(writer, ZEROS, (size_t)(position - writer->position));
}

// Returns the link for the message's header.
static size_t writer_begin_message(struct ipc_writer *writer, int kind, int64_t body_size) {
  int64_t fields[] = {
      [MESSAGE_VERSION] = VERSION_5,
      [MESSAGE_KIND] = kind,
      [MESSAGE_HEADER] = FLATBUFFER_LINK,
      [MESSAGE_BODY_SIZE] = body_size,
  };
  size_t root = flatbuffer_begin(&writer->metadata);
  size_t message = flatbuffer_add_table(&writer->metadata, root, fields, MESSAGE_SIZE);
  return flatbuffer_field(message, MESSAGE_HEADER);
}

// Writes what lies between the marker and the body.
static bool writer_put_metadata(struct ipc_writer *writer, struct cleave_error *error) {
  struct flatbuffer *metadata = &writer->metadata;
  if (!flatbuffer_end(metadata)) return error_no_memory(error);
  int64_t start = writer->position + (int64_t)sizeof(int32_t);
  int64_t end = aligned(start + (int64_t)metadata->size);
  writer_put(writer, &(int32_t){(int32_t)(end - start)}, sizeof(int32_t));
  writer_put(writer, metadata->bytes, metadata->size);
  writer_pad_to(writer, end);
  return true;
}

bool ipc_writer_begin(struct ipc_writer *writer, const struct ArrowSchema *schema,
                      struct cleave_error *error) {
  writer->schema = schema;
  if (writer->is_file) {
    writer_put(writer, SIGNATURE, sizeof SIGNATURE - 1);
    writer_pad_to(writer, FLATBUFFER_ALIGNMENT);
  }
  writer_put(writer, &MARKER, sizeof MARKER);
  ipc_schema_add(&writer->metadata, writer_begin_message(writer, KIND_SCHEMA, 0), schema);
  if (!writer_put_metadata(writer, error)) return false;
  writer_put(writer, &MARKER, sizeof MARKER);
  return true;
}

// The C data interface leaves a buffer's size to be worked out.
static int64_t buffer_size(const struct ArrowArray *array, struct arrow_type type, int64_t index) {
  if (array->length == 0 || !array->buffers[index]) return 0;
  if (index == ARROW_VALIDITY) return (array->length + 7) / 8;
  if (index == ARROW_BYTES) return ((const int32_t *)array->buffers[ARROW_VALUES])[array->length];
  bool has_offsets =
      type.kind == ARROW_STRING || type.kind == ARROW_BINARY || type.kind == ARROW_LIST;
  return ((array->length + has_offsets) * type.bits + 7) / 8;
}

// A batch's arrays and buffers, each array in front of its children. While the lists are NULL, they
// are only counted.
struct body {
  struct ipc_node *nodes;
  struct ipc_buffer *buffers;
  const void **contents;  // of each buffer
  size_t node_count, buffer_count;
  int64_t size;
};

static void body_add_buffer(struct body *body, const void *content, int64_t size) {
  if (body->buffers) {
    body->buffers[body->buffer_count] = (struct ipc_buffer){body->size, size};
    body->contents[body->buffer_count] = content;
  }
  body->buffer_count++;
  body->size += aligned(size);
}

static void body_add_children(struct body *body, const struct ArrowSchema *schema,
                              const struct ArrowArray *parent) {
  for (int64_t i = 0; i < parent->n_children; i++) {
    const struct ArrowArray *array = parent->children[i];
    struct arrow_type type = arrow_type_of(schema->children[i]);
    if (body->nodes) {
      body->nodes[body->node_count] = (struct ipc_node){array->length, array->null_count};
    }
    body->node_count++;
    for (int64_t j = 0; j < array->n_buffers; j++) {
      body_add_buffer(body, array->buffers[j], buffer_size(array, type, j));
    }
    body_add_children(body, schema->children[i], array);
  }
}

// The caller frees the lists, even after a failure.
static bool body_lay_out(struct body *body, const struct ArrowSchema *schema,
                         const struct ArrowArray *batch) {
  struct body counts = {0};
  body_add_children(&counts, schema, batch);
  *body = (struct body){
      .nodes = calloc(counts.node_count + 1, sizeof *body->nodes),
      .buffers = calloc(counts.buffer_count + 1, sizeof *body->buffers),
      .contents = calloc(counts.buffer_count + 1, sizeof *body->contents),
  };
  if (!body->nodes || !body->buffers || !body->contents) return false;
  body_add_children(body, schema, batch);
  return true;
}

static void writer_describe_batch(struct ipc_writer *writer, int64_t rows,
                                  const struct body *body) {
  struct flatbuffer *metadata = &writer->metadata;
  int64_t fields[] = {
      [BATCH_ROWS] = rows, [BATCH_NODES] = FLATBUFFER_LINK, [BATCH_BUFFERS] = FLATBUFFER_LINK};
  size_t header = writer_begin_message(writer, KIND_BATCH, body->size);
  size_t table = flatbuffer_add_table(metadata, header, fields, BATCH_SIZE);
  flatbuffer_add_vector(metadata, flatbuffer_field(table, BATCH_NODES), body->nodes,
                        body->node_count, sizeof *body->nodes);
  flatbuffer_add_vector(metadata, flatbuffer_field(table, BATCH_BUFFERS), body->buffers,
                        body->buffer_count, sizeof *body->buffers);
}

static bool writer_note_block(struct ipc_writer *writer, struct ipc_block block,
                              struct cleave_error *error) {
  if (writer->block_count == writer->block_capacity) {
    size_t capacity = 2 * writer->block_capacity + 1;
    struct ipc_block *blocks = reallocarray(writer->blocks, capacity, sizeof block);
    if (!blocks) return error_no_memory(error);
    writer->blocks = blocks;
    writer->block_capacity = capacity;
  }
  writer->blocks[writer->block_count++] = block;
  return true;
}

static bool writer_put_batch(struct ipc_writer *writer, int64_t rows, const struct body *body,
                             struct cleave_error *error) {
  struct ipc_block block = {.position = writer->position - (int64_t)sizeof MARKER,
                            .body_size = body->size};
  writer_describe_batch(writer, rows, body);
  if (!writer_put_metadata(writer, error)) return false;
  block.head_size = writer->position - block.position;
  for (size_t i = 0; i < body->buffer_count; i++) {
    writer_put(writer, body->contents[i], (size_t)body->buffers[i].size);
    writer_pad_to(writer, aligned(writer->position));
  }
  writer_put(writer, &MARKER, sizeof MARKER);
  return !writer->is_file || writer_note_block(writer, block, error);
}

bool ipc_writer_add(struct ipc_writer *writer, const struct ArrowArray *batch,
                    struct cleave_error *error) {
  struct body body;
  bool done = body_lay_out(&body, writer->schema, batch)
                  ? writer_put_batch(writer, batch->length, &body, error)
                  : error_no_memory(error);
  free(body.nodes);
  free(body.buffers);
  free(body.contents);
  return done;
}

static bool writer_put_footer(struct ipc_writer *writer, struct cleave_error *error) {
  struct flatbuffer *footer = &writer->metadata;
  int64_t fields[] = {
      [FOOTER_VERSION] = VERSION_5,
      [FOOTER_SCHEMA] = FLATBUFFER_LINK,
      [FOOTER_DICTIONARIES] = FLATBUFFER_ABSENT,
      [FOOTER_BATCHES] = FLATBUFFER_LINK,
  };
  size_t table = flatbuffer_add_table(footer, flatbuffer_begin(footer), fields, FOOTER_SIZE);
  ipc_schema_add(footer, flatbuffer_field(table, FOOTER_SCHEMA), writer->schema);
  flatbuffer_add_vector(footer, flatbuffer_field(table, FOOTER_BATCHES), writer->blocks,
                        writer->block_count, sizeof *writer->blocks);
  if (!flatbuffer_end(footer)) return error_no_memory(error);
  writer_put(writer, footer->bytes, footer->size);
  writer_put(writer, &(int32_t){(int32_t)footer->size}, sizeof(int32_t));
  writer_put(writer, SIGNATURE, sizeof SIGNATURE - 1);
  return true;
}

bool ipc_writer_end(struct ipc_writer *writer, struct cleave_error *error) {
  writer_put(writer, &(int32_t){0}, sizeof(int32_t));  // the empty message's size
  return !writer->is_file || writer_put_footer(writer, error);
}

void ipc_writer_destroy(struct ipc_writer *writer) {
  free(writer->metadata.bytes);
  free(writer->blocks);
}
