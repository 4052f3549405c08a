// Puts a batch's arrays in the order of the set's columns, and adds those that no engine fills:
// nulls for a column that the file lacks, and the file's name.
#include <string.h>

#include "daemon/operators/table/format.h"

enum { ALIGNMENT = 16, WIDEST_VALUE = 16 };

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
  return reader->lacks_columns ? (rows + 1) * WIDEST_VALUE : 0;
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

static struct array_layout names_write(struct text name, uint64_t rows, uint8_t *body,
                                       uint64_t start) {
  uint64_t text = start + round_up(offsets_size(rows), ALIGNMENT);
  int32_t *offsets = (int32_t *)(body + start);
  for (uint64_t row = 0; row <= rows; row++) offsets[row] = (int32_t)(row * name.size);
  for (uint64_t row = 0; name.size > 0 && row < rows; row++)
    memcpy(body + text + row * name.size, name.data, name.size);
  return (struct array_layout){
      rows, 0, {{start, 0}, {start, offsets_size(rows)}, {text, rows * name.size}}};
}

void lineup_fill(const struct table_reader *reader, uint64_t rows, const struct array_layout *own,
                 struct array_layout *arrays, uint8_t *body, uint64_t size) {
  uint64_t added = lineup_body_size(reader, rows);
  if (added > 0) memset(body + size, 0, added);
  for (uint32_t i = 0; reader->lineup && i < reader->lineup_count; i++) {
    const struct set_column *column = &reader->lineup[i];
    arrays[i] =
        column->place == NOT_CHOSEN ? nulls_lay_out(column->type, rows, size) : own[column->place];
  }
  if (reader->options->source_column) {
    arrays[lineup_column_count(reader)] = names_write(reader->options->source_name, rows, body,
                                                      size + lineup_zeros_size(reader, rows));
  }
}
