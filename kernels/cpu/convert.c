// Reads the cells of each tile, a column at a time.
#include <string.h>

#include "kernels/cpu/plain_cells.h"

struct row_tile {
  const struct chunk *chunk;
  const struct schema *schema;
  const struct grid *grid;
  struct conversion *conversion;
  size_t first, count;            // among the rows that are not skipped
  uint32_t rows[TILE_MOST_ROWS];  // their indexes among all
  uint8_t verdicts[TILE_MOST_ROWS];
  bool has_avx2, has_plain_nulls;
  bool is_utf8;  // so is each of its cells that is not decoded
};

// One column's part of a tile.
struct stripe {
  struct row_tile *tile;
  const struct column *column;
  struct column_tally *tally;
  struct cell *cells;
  size_t step;  // from one of them to the next
  uint64_t *words;
};

static void stripe_set_null(const struct stripe *stripe, size_t index) {
  size_t row = stripe->tile->first + index;
  grid_validity(stripe->tile->grid, stripe->column)[row / 8] &= ~(1 << row % 8);
  stripe->tally->null_count++;
}

// A parser wants doubled quotes undone, which is done in the cell's shadow.
static struct raw_cell cell_for_parser(const struct row_tile *tile, size_t index,
                                       struct cell cell) {
  const struct chunk *chunk = tile->chunk;
  struct slice text = {cell.at, cell.at + cell.size};
  if (cell_value_size(cell) == cell.size) return (struct raw_cell){text, cell.flags & CELL_QUOTED};
  const struct rows *rows = &tile->conversion->rows;
  uint8_t *to = tile->grid->shadow;
  to += tile->rows[index] == 0 && rows->first
            ? (size_t)(cell.at - rows->first)
            : chunk->position + (cell.at - chunk->data) - rows->spans[0];
  text_undouble(text, (uint8_t)tile->schema->syntax.quote, to, cell_value_size(cell));
  return raw_cell_of(to, cell_value_size(cell), true);
}

// Any cell, by the parsers that the GPU runs. Returns whether it has a value.
static bool stripe_read(const struct stripe *stripe, size_t index, struct cell_value *value) {
  struct row_tile *tile = stripe->tile;
  const struct column *column = stripe->column;
  const struct value_options *options = &tile->schema->options;
  struct raw_cell cell = cell_for_parser(tile, index, stripe->cells[index * stripe->step]);
  enum cell_result result = column_read_on_host(column, cell, options, &stripe->tally->fits, value);
  if (result == CELL_VALUE) return true;
  stripe_set_null(stripe, index);
  if (result == CELL_UNFIT) {
    stripe->tally->unfit_count++;
    tile->verdicts[index] |= column_blame(column, tile->schema);
  }
  return false;
}

// Only a roomy cell is taken for a plain value.
static void stripe_withhold_nulls(const struct stripe *stripe) {
  for (size_t i = 0; i < stripe->tile->count; i++) {
    struct cell *cell = &stripe->cells[i * stripe->step];
    if (null_is_given((struct slice){cell->at, cell->at + cell->size},
                      &stripe->tile->schema->options))
      cell->flags &= ~CELL_ROOMY;
  }
}

static void stripe_read_words(const struct stripe *stripe) {
  const struct row_tile *tile = stripe->tile;
  const struct value_options *options = &tile->schema->options;
  uint64_t *words = stripe->words + tile->first;
  uint8_t missed[TILE_MOST_ROWS];
  struct cell_list cells = {stripe->cells, stripe->step, tile->count};
  if (tile->has_plain_nulls) stripe_withhold_nulls(stripe);
  size_t count = plain_cells_read(stripe->column, options, tile->has_avx2, cells, words, missed);
  for (size_t i = 0; i < count; i++) {
    struct cell_value value;
    stripe_read(stripe, missed[i], &value);
    words[missed[i]] = value.low;
  }
}

// Whether a text that was given for null could be taken for a plain value.
static bool nulls_may_be_plain(const struct value_options *options) {
  for (uint32_t at = 0; at < options->nulls_size; at += 1 + options->nulls[at]) {
    struct slice text = {options->nulls + at + 1, options->nulls + at + 1 + options->nulls[at]};
    bool truth;
    if (bool_scan(text, &truth)) return true;
    slice_take(&text, '-');
    if (byte_is_digit(slice_peek(text)) && byte_is_digit(text.end[-1])) return true;
  }
  return false;
}

static void stripe_read_decimals(const struct stripe *stripe) {
  struct cell_value *values = (struct cell_value *)stripe->words + stripe->tile->first;
  for (size_t i = 0; i < stripe->tile->count; i++) stripe_read(stripe, i, &values[i]);
}

static void stripe_read_texts(const struct stripe *stripe) {
  const struct row_tile *tile = stripe->tile;
  struct cell *texts = (struct cell *)stripe->words + tile->first;
  const bool is_sound = tile->is_utf8 && tile->schema->options.nulls_size == 0;
  uint32_t size = 0;
  for (size_t i = 0; i < tile->count; i++) {
    struct cell cell = stripe->cells[i * stripe->step];
    struct cell_value none;
    bool is_text =
        is_sound && stripe->tally->fits == 0 && cell.size > 0 && !(cell.flags & CELL_DECODED);
    if (!is_text && !stripe_read(stripe, i, &none)) cell = (struct cell){.at = cell.at};
    size += cell_value_size(cell);
    texts[i] = cell;
  }
  stripe->tally->text_size += size;
}

static void tile_read_column(struct row_tile *tile, uint32_t place) {
  uint32_t field = tile->schema->chosen[place];
  const struct column *column = &tile->schema->fields[field];
  const struct stripe stripe = {tile,
                                column,
                                &tile->conversion->tallies[place],
                                tile->grid->cells + field,
                                tile->schema->field_count,
                                grid_track(tile->grid, column)};
  if (type_is_text(column->type)) {
    stripe_read_texts(&stripe);
  } else if (column->type.kind == TYPE_DECIMAL) {
    stripe_read_decimals(&stripe);
  } else {
    stripe_read_words(&stripe);
  }
}

// Cells are cut at the syntax's bytes, so if those are ASCII they cut no character.
static bool syntax_is_ascii(const struct row_syntax *syntax) {
  uint8_t any = 0;
  for (uint32_t i = 0; i < syntax->separator_size; i++) any |= syntax->separator[i];
  return any < 0x80 && syntax->quote < 0x80;
}

static bool text_is_utf8(struct slice text) {
  enum { STEP = 4 * sizeof(uint64_t) };
  while (slice_size(text) >= STEP + sizeof(uint32_t)) {
    uint64_t words[4];
    memcpy(words, text.at, STEP);
    const uint8_t *end = text.at + STEP;
    if (!((words[0] | words[1] | words[2] | words[3]) & EACH_BYTE(0x80))) text.at = end;
    while (text.at < end) {
      if (!slice_take_character(&text)) return false;
    }
  }
  return slice_is_utf8(text);
}

// Cuts the next rows from `row` on, and returns the one that follows them.
static size_t tile_cut(struct row_tile *tile, size_t row) {
  const struct conversion *conversion = tile->conversion;
  const struct rows *rows = &conversion->rows;
  const struct chunk *chunk = tile->chunk;
  struct slice all = {0};
  for (tile->count = 0; row < rows->count && tile->count < tile->grid->tile_rows; row++) {
    if (conversion->skips && (conversion->verdicts[row] & conversion->skips)) continue;
    const uint64_t *span = rows->spans + 2 * row;
    bool is_apart = row == 0 && rows->first;
    const uint8_t *at = is_apart ? rows->first : chunk->data + (span[0] - chunk->position);
    struct slice text = {at, at + (span[1] - span[0])};
    all = (struct slice){all.at ? all.at : at, text.end};
    tile->rows[tile->count] = (uint32_t)row;
    tile->verdicts[tile->count] =
        row_cut(tile->schema, text, is_apart ? text.end : chunk->data + chunk->size + chunk->after,
                tile->grid->shadow + (span[0] - rows->spans[0]),
                tile->grid->cells + tile->count * tile->schema->field_count);
    tile->count++;
    if (is_apart) {  // it is a tile of its own, so that a tile's text is in one piece
      row++;
      break;
    }
  }
  tile->is_utf8 =
      tile->schema->has_text && syntax_is_ascii(&tile->schema->syntax) && text_is_utf8(all);
  return row;
}

void cpu_convert(const struct chunk *chunk, const struct schema *schema, bool has_avx2,
                 struct conversion *conversion) {
  struct grid grid = grid_at(conversion->scratch, schema, &conversion->rows);
  memset(grid.validity, 0xff, schema->column_count * grid_bitmap_size(&grid));
  for (uint32_t place = 0; place < schema->column_count; place++) {
    conversion->tallies[place] =
        (struct column_tally){.fits = schema->fields[schema->chosen[place]].fits};
  }
  struct row_tile tile = {.chunk = chunk,
                          .schema = schema,
                          .grid = &grid,
                          .conversion = conversion,
                          .has_avx2 = has_avx2,
                          .has_plain_nulls = nulls_may_be_plain(&schema->options)};
  conversion->found = 0;
  for (size_t row = 0; row < conversion->rows.count; tile.first += tile.count) {
    row = tile_cut(&tile, row);
    for (uint32_t place = 0; place < schema->column_count; place++) tile_read_column(&tile, place);
    for (size_t i = 0; i < tile.count; i++) {
      conversion->found |= tile.verdicts[i];
      if (!conversion->skips) conversion->verdicts[tile.rows[i]] = tile.verdicts[i];
    }
  }
  conversion->row_count = (uint32_t)tile.first;
  for (uint32_t place = 0; place < schema->column_count; place++)
    conversion->tallies[place].length = conversion->row_count;
}
