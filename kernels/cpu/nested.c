// The CPU engine's conversion of JSON records, a node at a time, and its pack. See tree.h.
#include <string.h>

#include "kernels/columns/tree.h"
#include "kernels/cpu/grid.h"

struct nest {
  const struct schema *schema;
  struct json_grid grid;
  uint8_t *validity;  // a bit for each cell
  uint64_t record_cells, list_room, list_cells;
  size_t size;
};

static struct nest nest_at(void *scratch, const struct schema *schema, const struct rows *rows) {
  const struct json_tree *tree = &schema->tree;
  struct nest nest = {schema, .record_cells = tree_record_cells(tree, rows->count),
                      .list_room = tree_list_room(tree, *rows)};
  uint64_t cells = nest.record_cells + nest.list_room;
  uintptr_t next = (uintptr_t)scratch;
  nest.grid.scopes = carve(&next, tree->scope_count * sizeof *nest.grid.scopes);
  nest.grid.cells = carve(&next, cells * sizeof *nest.grid.cells);
  nest.validity = carve(&next, cells / 8);
  nest.grid.shadow = carve(&next, rows_size(*rows));
  nest.size = next - (uintptr_t)scratch;
  return nest;
}

size_t nested_scratch_size(const struct schema *schema, const struct rows *rows) {
  return nest_at(NULL, schema, rows).size;
}

static bool row_is_skipped(const struct conversion *conversion, size_t row) {
  return conversion->skips && (conversion->verdicts[row] & conversion->skips);
}

static struct nest nest_open(const struct chunk *chunk, const struct schema *schema,
                             const struct conversion *conversion) {
  const struct rows *rows = &conversion->rows;
  struct nest nest = nest_at(conversion->scratch, schema, rows);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie in front of the chunk
  nest.grid.text = (const uint8_t *)((uintptr_t)chunk->data + rows->spans[0] - chunk->position);
  nest.grid.first = row_is_skipped(conversion, 0) ? NULL : rows->first;
  return nest;
}

static void conversion_note(struct conversion *conversion, uint32_t row, uint8_t verdict) {
  conversion->found |= verdict;
  if (!conversion->skips) conversion->verdicts[row] |= verdict;
}

static void nest_split_records(struct nest *nest, struct conversion *conversion) {
  const struct rows *rows = &conversion->rows;
  uint32_t count = 0;
  for (size_t row = 0; row < rows->count; row++) count += !row_is_skipped(conversion, row);
  conversion->row_count = count;
  memset(nest->grid.scopes, 0, nest->schema->tree.scope_count * sizeof *nest->grid.scopes);
  memset(nest->grid.cells, 0, nest->record_cells * sizeof *nest->grid.cells);
  if (!conversion->skips) memset(conversion->verdicts, 0, rows->count);
  nest->grid.scopes[0] = scope_of(0, count);
  for (uint32_t row = 0, slot = 0; row < rows->count; row++) {
    if (row_is_skipped(conversion, row)) continue;
    const uint64_t *span = rows->spans + 2 * (size_t)row;
    conversion_note(conversion, row,
                    tree_split_record(&nest->schema->tree, &nest->grid, slot++,
                                      span[0] - rows->spans[0], span[1] - rows->spans[0]));
  }
}

// Values of one word close up, over the cells that have been read.
static void track_store(struct json_cell *cells, uint32_t slot, const struct column *column,
                        struct cell_value value) {
  if (column->bits > 64) {
    memcpy(cells + slot, &value, sizeof value);
  } else {
    memcpy((uint64_t *)cells + slot, &value.low, sizeof value.low);
  }
}

static struct column_tally nest_read_node(struct nest *nest, uint32_t index,
                                          struct conversion *conversion) {
  const struct schema *schema = nest->schema;
  const struct json_node node = schema->tree.nodes[index];
  const struct column column = schema->fields[index];
  const uint32_t first = node_first_cell(&node, &nest->grid);
  const bool is_parsed = !type_is_text(column.type) && !type_is_nested(column.type);
  struct json_cell *cells = nest->grid.cells + first;
  struct column_tally tally = {.length = nest->grid.scopes[node.scope].length};
  memset(nest->validity + first / 8, 0xff, (tally.length + 7) / 8);
  for (uint32_t slot = 0; slot < tally.length; slot++) {
    struct json_cell cell = cells[slot];
    struct json_reading reading =
        node_read(&schema->tree, &node, &column, &nest->grid, slot, &cell);
    struct cell_value value = {0};
    uint32_t fits = column.fits;
    if (reading.result == CELL_UNDECIDED)
      reading.result = column_read_on_host(&column, reading.raw, &schema->options, &fits, &value);
    if (is_parsed) track_store(cells, slot, &column, value);
    if (!is_parsed) cells[slot] = cell;
    tally.text_size += cell.amount;
    conversion->half_count += reading.halves;
    uint8_t verdict = node_judge(&node, &column, reading, fits);
    if (verdict) conversion_note(conversion, cell.row, verdict);
    if (reading.result == CELL_VALUE) continue;
    nest->validity[(first + slot) / 8] &= ~(1 << slot % 8);
    tally.null_count++;
    tally.unfit_count += reading.result == CELL_UNFIT;
  }
  return tally;
}

static void nest_split_list(struct nest *nest, const struct json_node *node, uint32_t length) {
  struct json_grid *grid = &nest->grid;
  struct json_scope scope = scope_of(nest->record_cells + nest->list_cells, length);
  uint64_t size = (uint64_t)scope.stride * node->inner_width;
  if ((nest->list_cells += size) > nest->list_room) return;
  grid->scopes[node->inner_scope] = scope;
  memset(grid->cells + scope.first_cell, 0, size * sizeof *grid->cells);
  const struct json_cell *cell = grid->cells + node_first_cell(node, grid);
  for (uint32_t first = 0; first < length; first += cell++->amount)
    node_split_array(node, grid, *cell, first);
}

__attribute__((flatten)) void nested_convert(const struct chunk *chunk, const struct schema *schema,
                                             struct conversion *conversion) {
  struct nest nest = nest_open(chunk, schema, conversion);
  conversion->found = conversion->half_count = 0;
  nest_split_records(&nest, conversion);
  for (uint32_t index = 1; index < schema->field_count; index++) {
    const struct column *column = &schema->fields[index];
    struct column_tally tally = nest_read_node(&nest, index, conversion);
    if (column->place != NOT_CHOSEN) conversion->tallies[column->place] = tally;
    if (column->type.kind == TYPE_LIST)
      nest_split_list(&nest, &schema->tree.nodes[index], tally.text_size);
  }
  conversion->list_cells = tree_cells_unrounded(&schema->tree, nest.list_cells);
}

// From escape to escape. The input may have changed, so neither side is trusted to end with the
// other.
static void pack_escaped(struct slice text, uint8_t *to, uint32_t size) {
  for (const uint8_t *end = to + size, *escape; to < end;) {
    size_t most = slice_size(text) < end - to ? slice_size(text) : (size_t)(end - to);
    escape = memchr(text.at, '\\', most);
    size_t plain = escape ? (size_t)(escape - text.at) : most;
    to = mempcpy(to, text.at, plain);
    text.at += plain;
    if (!escape) {
      memset(to, 0, end - to);
      return;
    }
    to = code_write(json_take_code(&text), to, end);
  }
}

static void pack_offsets(const struct nest *nest, const struct json_cell *cells, size_t count,
                         uint32_t *offsets, uint8_t *text) {
  uint32_t at = offsets[0] = 0;
  for (size_t i = 0; i < count; i++) {
    struct json_cell cell = cells[i];
    if (text && cell.amount > 0) {
      struct slice written = cell_value_of(&nest->grid, cell).text;
      if (cell.amount == cell.size) memcpy(text + at, written.at, cell.size);
      if (cell.amount != cell.size) pack_escaped(written, text + at, cell.amount);
    }
    offsets[i + 1] = at += cell.amount;
  }
}

void nested_pack(const struct chunk *chunk, const struct schema *schema,
                 const struct conversion *conversion, const struct body *body) {
  struct nest nest = nest_open(chunk, schema, conversion);
  for (uint32_t place = 0; place < schema->column_count; place++) {
    const struct column *column = &schema->fields[schema->chosen[place]];
    const struct array_layout *array = &body->arrays[place];
    uint32_t first = node_first_cell(&schema->tree.nodes[schema->chosen[place]], &nest.grid);
    const struct json_cell *cells = nest.grid.cells + first;
    uint8_t *values = body->memory + array->buffers[1].offset;
    uint8_t *text = type_is_text(column->type) ? body->memory + array->buffers[2].offset : NULL;
    pack_validity(nest.validity + first / 8, array, body->memory);
    if (type_has_offsets(column->type)) {
      pack_offsets(&nest, cells, array->length, (uint32_t *)values, text);
    } else {
      pack_values((const uint64_t *)cells, array->length, column->bits, values);
    }
  }
  body_zero_padding(body, schema->column_count);
}
