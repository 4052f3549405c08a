// Puts a batch's arrays in the order of the set's columns, and adds those that no engine fills:
// nulls for a column that the file lacks, and the file's name.
#include <string.h>

#include "daemon/operators/table/format.h"

// It suits the GPU too.
enum { ALIGNMENT = 64, WIDEST_VALUE = 16 };

static uint32_t lineup_column_count(const struct table_reader *reader) {
  return reader->lineup ? reader->lineup_count : reader->schema.column_count;
}

uint32_t lineup_field_count(const struct table_reader *reader) {
  return lineup_column_count(reader) + (reader->options->source_column != NULL);
}

static uint64_t nulls_size(struct column_type type, uint64_t rows) {
  return ((rows + type_has_offsets(type)) * type_bits(type) + 7) / 8;
}

// All buffers of all missing columns are the same zeros.
static uint64_t lineup_zeros_size(const struct table_reader *reader, uint64_t rows) {
  return reader->lacks_columns ? round_up((rows + 1) * WIDEST_VALUE, ALIGNMENT) : 0;
}

static uint64_t offsets_size(uint64_t rows) {
  return (rows + 1) * sizeof(int32_t);
}

uint64_t lineup_body_size(const struct table_reader *reader, uint64_t rows) {
  const struct table_options *options = reader->options;
  uint64_t size = lineup_zeros_size(reader, rows);
  if (!options->source_column) return size;
  return size + round_up(offsets_size(rows), ALIGNMENT) +
         round_up(rows * options->source_name.size, ALIGNMENT);
}

static struct array_layout nulls_lay_out(struct column_type type, uint64_t rows, uint64_t zeros) {
  return (struct array_layout){
      rows, rows, {{zeros, (rows + 7) / 8}, {zeros, nulls_size(type, rows)}, {zeros, 0}}};
}

static struct array_layout names_lay_out(struct text name, uint64_t rows, uint64_t start) {
  uint64_t text = start + round_up(offsets_size(rows), ALIGNMENT);
  return (struct array_layout){
      rows, 0, {{start, 0}, {start, offsets_size(rows)}, {text, rows * name.size}}};
}

static bool body_write(const struct body *body, struct task *task, uint64_t offset,
                       const void *from, size_t size) {
  if (body->on_device) return task_copy(task, body->memory + offset, from, size);
  memcpy(body->memory + offset, from, size);
  return true;
}

// The text doubles, so that a GPU needs few copies.
static bool names_write(struct text name, const struct array_layout *array, const struct body *body,
                        struct task *task) {
  int32_t offsets[8192];
  for (uint64_t first = 0, count; first <= array->length; first += count) {
    count = smaller(array->length + 1 - first, sizeof offsets / sizeof *offsets);
    for (uint64_t i = 0; i < count; i++) offsets[i] = (int32_t)((first + i) * name.size);
    uint64_t offset = array->buffers[1].offset + first * sizeof *offsets;
    if (!body_write(body, task, offset, offsets, count * sizeof *offsets)) return false;
  }
  struct buffer_layout text = array->buffers[2];
  bool ok = text.size == 0 || body_write(body, task, text.offset, name.data, name.size);
  for (uint64_t done = name.size; ok && done < text.size; done *= 2) {
    ok = body_write(body, task, text.offset + done, body->memory + text.offset,
                    smaller(done, text.size - done));
  }
  return ok;
}

// GPU memory starts as zeros.
bool lineup_fill(const struct table_reader *reader, struct task *task, uint64_t rows,
                 const struct body *body, struct array_layout *arrays) {
  uint64_t added = lineup_body_size(reader, rows);
  if (added > 0 && !body->on_device) memset(body->memory + body->size, 0, added);
  for (uint32_t i = 0; reader->lineup && i < reader->lineup_count; i++) {
    const struct set_column *column = &reader->lineup[i];
    arrays[i] = column->place == NOT_CHOSEN ? nulls_lay_out(column->type, rows, body->size)
                                            : body->arrays[column->place];
  }
  if (!reader->options->source_column) return true;
  struct text name = reader->options->source_name;
  struct array_layout *names = &arrays[lineup_column_count(reader)];
  *names = names_lay_out(name, rows, body->size + lineup_zeros_size(reader, rows));
  return names_write(name, names, body, task);
}
