// How an engine turns JSON records into nested columns, a depth at a time.
//
// A schema for JSON is a tree of nodes. Each node has a track of cells, and a cell says where one
// value is written. The first step checks each record, and splits it into the cells of the root's
// children. Each later step reads the cells of one depth: it splits objects and arrays into the
// cells of the next, and converts the rest in place. So neighbouring threads do the same work on
// the same kind of value, and the last of a repeated key wins by overwriting a cell.
//
// A scope is the records, or the elements of one list; all its tracks have its length. That is
// known only once the list's cells have been read, so scopes are laid out on the way, in the room
// that the caller has guessed.
//
// An engine does not infer. It marks the records that have news for the host, which does.
#pragma once

#include "kernels/columns/json_value.h"
#include "kernels/columns/schema.h"

// Scopes start and end at multiples of this, so that a word of a bitmap belongs to one track.
enum { BAND = 32 };

// Sorted by size, and then by bytes.
struct json_key {
  uint32_t offset, size;  // in the tree's `key_text`
  uint32_t node, track;
};

// Node i is read as field i of the schema.
struct json_node {
  uint32_t scope, track;
  uint32_t first_key, key_count;
  uint32_t element, inner_scope, inner_width;  // of a list. Its element has the first track
  uint32_t twin;  // 0, or a node that gets the same cells, as a column and a path through it do
  uint8_t known;  // the kinds of value that are no news
  uint8_t fitting;
  uint8_t blame;   // the verdict on a record whose value does not fit
  bool is_strict;  // a key that it lacks does not fit
};

struct __attribute__((aligned(16))) json_cell {
  uint32_t start, size;  // from the first record's start; no size if there is no value
  uint32_t amount;       // as in json_value; once it is read, of the text or list that it gives
  uint32_t row : 31, has_halves : 1;
};

struct json_scope {
  uint32_t first_cell, stride, length;
};

// An engine's memory. It starts as zeros, but for the scope of the records.
struct json_grid {
  const uint8_t *text;   // where offset 0 would be in the chunk
  const uint8_t *first;  // the bytes of row 0, if they are not there
  uint8_t *shadow;
  struct json_cell *cells;
  struct json_scope *scopes;
};

PARSER struct json_scope scope_of(uint32_t first_cell, uint32_t length) {
  struct json_scope scope = {first_cell, (length + BAND - 1) / BAND * BAND, length};
  return scope;
}

// The records' scope comes first.
PARSER uint64_t tree_record_cells(const struct json_tree *tree, size_t row_count) {
  return (uint64_t)tree->record_width * scope_of(0, (uint32_t)row_count).stride;
}

// Lists have their room, and what rounding their scopes up may take.
PARSER uint64_t tree_list_room(const struct json_tree *tree, struct rows rows) {
  return rows.list_cells + (uint64_t)tree->inner_width * BAND;
}

// What a conversion reports, when its lists have taken so many cells.
PARSER uint64_t tree_cells_unrounded(const struct json_tree *tree, uint64_t list_cells) {
  uint64_t rounding = (uint64_t)tree->inner_width * BAND;
  return list_cells > rounding ? list_cells - rounding : 0;
}

PARSER uint32_t node_first_cell(const struct json_node *node, const struct json_grid *grid) {
  const struct json_scope *scope = &grid->scopes[node->scope];
  return scope->first_cell + node->track * scope->stride;
}

PARSER const uint8_t *grid_row_base(const struct json_grid *grid, uint32_t row) {
  return row == 0 && grid->first ? grid->first : grid->text;
}

PARSER struct json_value cell_value_of(const struct json_grid *grid, struct json_cell cell) {
  const uint8_t *at = grid_row_base(grid, cell.row) + cell.start;
  struct json_value value = {{at, at + cell.size}, cell.amount, (bool)cell.has_halves};
  return value;
}

PARSER struct json_cell cell_of_value(struct json_value value, const uint8_t *base, uint32_t row) {
  struct json_cell cell = {(uint32_t)(value.text.at - base), slice_size(value.text), value.amount,
                           row, value.has_halves};
  return cell;
}

PARSER int key_compare(struct slice key, const uint8_t *other, uint32_t other_size) {
  if (slice_size(key) != other_size) return slice_size(key) < other_size ? -1 : 1;
  for (; !slice_is_empty(key); key.at++, other++) {
    if (*key.at != *other) return *key.at - *other;
  }
  return 0;
}

// A binary search, which no choice of keys can make slow.
PARSER const struct json_key *node_find_key(const struct json_tree *tree,
                                            const struct json_node *node, struct slice key) {
  const struct json_key *keys = tree->keys + node->first_key;
  for (uint32_t low = 0, high = node->key_count; low < high;) {
    uint32_t middle = (low + high) / 2;
    int order = key_compare(key, tree->key_text + keys[middle].offset, keys[middle].size);
    if (order == 0) return &keys[middle];
    low = order > 0 ? middle + 1 : low;
    high = order < 0 ? middle : high;
  }
  return NULL;
}

// Returns the bits of a verdict.
PARSER uint8_t node_split_object(const struct json_tree *tree, const struct json_node *node,
                                 const struct json_grid *grid, uint32_t slot, uint32_t row,
                                 struct json_items *members) {
  const struct json_scope scope = grid->scopes[node->scope];
  const uint8_t *base = grid_row_base(grid, row);
  bool has_stranger = false;
  while (json_next(members)) {
    struct slice text =
        json_string_text(members->key, grid->shadow + (members->key.text.at - base));
    const struct json_key *key = node_find_key(tree, node, text);
    has_stranger |= !key;
    if (key)
      grid->cells[scope.first_cell + key->track * scope.stride + slot] =
          cell_of_value(members->value, base, row);
  }
  return has_stranger && node->is_strict ? ROW_NEWS | ROW_SURPRISE : 0;
}

PARSER uint8_t json_fault_verdict(enum json_fault fault, struct slice rest) {
  if (fault == JSON_NO_UTF8) return ROW_NOT_UTF8;
  json_peek(&rest);
  return slice_is_empty(rest) ? ROW_CUT_SHORT : ROW_MALFORMED;
}

// The first step, for the record from offset `start` to `end`. Returns its verdict so far.
PARSER uint8_t tree_split_record(const struct json_tree *tree, const struct json_grid *grid,
                                 uint32_t row, uint32_t start, uint32_t end) {
  struct slice text = {grid_row_base(grid, row) + start, grid_row_base(grid, row) + end};
  text = json_record_trim(text);
  if (slice_is_empty(text)) return ROW_DROPPED;
  if (*text.at != '{') {
    struct json_value value;
    enum json_fault fault = json_take_record(&text, grid->shadow + start, &value);
    if (!fault) return ROW_NO_OBJECT;
    return json_fault_verdict(fault, text);
  }
  struct json_items members = json_items_of(text, true, grid->shadow + start);
  uint8_t verdict = node_split_object(tree, tree->nodes, grid, row, row, &members);
  enum json_fault fault = members.fault ? members.fault : json_take_end(&members.rest);
  if (!fault) return verdict;
  const struct json_cell none = {0, 0, 0, 0, 0};
  for (uint32_t track = 0; track < tree->record_width; track++)
    grid->cells[track * grid->scopes[0].stride + row] = none;
  return json_fault_verdict(fault, members.rest);
}

// `cell` has been read, and its elements are the scope's from `first` on.
PARSER void node_split_array(const struct json_node *node, const struct json_grid *grid,
                             struct json_cell cell, uint32_t first) {
  const struct json_scope scope = grid->scopes[node->inner_scope];
  if (cell.amount == 0 || scope.length == 0) return;
  struct json_items elements = json_items_of(cell_value_of(grid, cell).text, false, NULL);
  for (uint32_t i = 0; i < cell.amount && json_next(&elements); i++) {
    grid->cells[scope.first_cell + first + i] =
        cell_of_value(elements.value, grid_row_base(grid, cell.row), cell.row);
  }
}

// The reading of one cell. A parser has to finish it if its result is CELL_UNDECIDED.
struct json_reading {
  enum cell_result result;
  uint8_t verdict;
  uint32_t halves;
  struct raw_cell raw;
};

// A string gives its text, and any other value is taken as written.
PARSER void cell_read_text(const struct column *column, struct json_value value,
                           struct json_cell *cell, struct json_reading *reading) {
  cell->amount = cell->size;
  if (column->type.kind == TYPE_JSON || json_kind_of(value) != JSON_STRING) return;
  if (value.has_halves) reading->halves = json_count_halves(json_string_inside(value.text));
  cell->start++;
  cell->size -= 2;
  cell->amount = value.amount;
}

// Leaves in the cell what the pack needs of a text or a list.
PARSER struct json_reading node_read(const struct json_tree *tree, const struct json_node *node,
                                     const struct column *column, const struct json_grid *grid,
                                     uint32_t slot, struct json_cell *cell) {
  struct json_reading reading = {CELL_NULL, 0, 0, {{NULL, NULL}, false}};
  if (cell->size == 0) return reading;
  if (node->twin) grid->cells[node_first_cell(&tree->nodes[node->twin], grid) + slot] = *cell;
  struct json_value value = cell_value_of(grid, *cell);
  uint8_t kind = json_kind_of(value);
  reading.verdict = kind & ~node->known ? ROW_NEWS : 0;
  reading.result = kind == JSON_NULL ? CELL_NULL : kind & ~node->fitting ? CELL_UNFIT : CELL_VALUE;
  if (reading.result != CELL_VALUE) {
    cell->size = cell->amount = 0;
  } else if (type_is_text(column->type)) {
    cell_read_text(column, value, cell, &reading);
  } else if (column->type.kind == TYPE_STRUCT) {
    struct json_items members = json_items_of(value.text, true, NULL);
    if (kind & JSON_MEMBERS)
      reading.verdict |= node_split_object(tree, node, grid, slot, cell->row, &members);
  } else if (column->type.kind != TYPE_LIST) {
    reading.result = CELL_UNDECIDED;
    reading.raw.quoted = kind == JSON_STRING;
    reading.raw.text =
        reading.raw.quoted ? json_string_text(value, grid->shadow + cell->start) : value.text;
  }
  return reading;
}

// The verdict of a finished reading. `fits` is the column's mask, as a parser has left it.
PARSER uint8_t node_judge(const struct json_node *node, const struct column *column,
                          struct json_reading reading, uint32_t fits) {
  uint8_t news = column->fits & ~fits & FITS_NUMBER ? ROW_NEWS : 0;
  return reading.verdict | news | (reading.result == CELL_UNFIT ? node->blame : 0);
}
