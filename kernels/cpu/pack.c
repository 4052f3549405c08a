// Copies a conversion's columns from the grid into a body.
#include <string.h>

#include "kernels/cpu/grid.h"

static void pack_bools(const uint64_t *words, size_t count, uint8_t *to) {
  for (size_t row = 0; row < count; row += 8) {
    uint8_t bits = 0;
    for (size_t i = 0; i < 8 && row + i < count; i++) bits |= words[row + i] << i;
    to[row / 8] = bits;
  }
}

void pack_values(const uint64_t *words, size_t count, uint32_t bits, uint8_t *to) {
  if (bits == 1) {
    pack_bools(words, count, to);
  } else if (bits == 8) {
    for (size_t i = 0; i < count; i++) to[i] = (uint8_t)words[i];
  } else if (bits == 16) {
    for (size_t i = 0; i < count; i++) ((uint16_t *)to)[i] = (uint16_t)words[i];
  } else if (bits == 32) {
    for (size_t i = 0; i < count; i++) ((uint32_t *)to)[i] = (uint32_t)words[i];
  } else {
    memcpy(to, words, count * (bits / 8));
  }
}

// From quote to quote. The input may have changed, so neither side is trusted to end with the
// other.
static void pack_doubled(struct cell cell, uint8_t quote, uint8_t *to) {
  struct slice text = {cell.at, cell.at + cell.size};
  size_t left = cell_value_size(cell);
  while (left > 0 && !slice_is_empty(text)) {
    size_t size = left < slice_size(text) ? left : slice_size(text);
    const uint8_t *found = memchr(text.at, quote, size);
    if (found) size = found + 1 - text.at;
    to = mempcpy(to, text.at, size);
    left -= size;
    text.at += size;
    if (found) slice_take(&text, quote);
  }
  memset(to, 0, left);
}

// A short cell is copied with the bytes behind it, which the next ones overwrite.
static void pack_texts(const struct cell *cells, size_t count, uint8_t quote, uint32_t *offsets,
                       uint8_t *to, uint32_t total) {
  uint32_t at = offsets[0] = 0;
  for (size_t i = 0; i < count; i++) {
    struct cell cell = cells[i];
    uint32_t size = cell_value_size(cell);
    if (size != cell.size) {
      pack_doubled(cell, quote, to + at);
    } else if (size <= CELL_ROOM && (cell.flags & CELL_ROOMY) && total - at >= CELL_ROOM) {
      memcpy(to + at, cell.at, CELL_ROOM);
    } else {
      memcpy(to + at, cell.at, size);
    }
    offsets[i + 1] = at += size;
  }
}

void pack_validity(const uint8_t *bits, const struct array_layout *array, uint8_t *body) {
  struct buffer_layout buffer = array->buffers[0];
  memcpy(body + buffer.offset, bits, buffer.size);
  if (buffer.size > 0 && array->length % 8 > 0)
    body[buffer.offset + buffer.size - 1] &= (1 << array->length % 8) - 1;
}

static void pack_column(const struct schema *schema, const struct grid *grid,
                        const struct column *column, const struct body *body) {
  const struct array_layout *array = &body->arrays[column->place];
  const struct buffer_layout *buffers = array->buffers;
  uint8_t *values = body->memory + buffers[1].offset;
  pack_validity(grid_validity(grid, column), array, body->memory);
  if (type_is_text(column->type)) {
    pack_texts((const struct cell *)grid_track(grid, column), array->length,
               (uint8_t)schema->syntax.quote, (uint32_t *)values, body->memory + buffers[2].offset,
               (uint32_t)buffers[2].size);
  } else {
    pack_values(grid_track(grid, column), array->length, column->bits, values);
  }
}

void body_zero_padding(const struct body *body, uint32_t column_count) {
  uint64_t end = 0;
  for (uint32_t place = 0; place < column_count; place++) {
    for (int i = 0; i < 3; i++) {
      struct buffer_layout buffer = body->arrays[place].buffers[i];
      memset(body->memory + end, 0, buffer.offset - end);
      end = buffer.offset + buffer.size;
    }
  }
  memset(body->memory + end, 0, body->size - end);
}

void cpu_pack(const struct schema *schema, const struct conversion *conversion,
              const struct body *body) {
  struct grid grid = grid_at(conversion->scratch, schema, &conversion->rows);
  for (uint32_t place = 0; place < schema->column_count; place++) {
    pack_column(schema, &grid, &schema->fields[schema->chosen[place]], body);
  }
  body_zero_padding(body, schema->column_count);
}
