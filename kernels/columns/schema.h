// What an engine is told in order to turn rows into a batch of columns, and what it tells back.
//
// That takes two calls. A conversion reads the rows into the engine's scratch memory, and tallies
// each column. From the tallies the caller lays out the batch's body, and the engine packs it.
// A conversion hopes that every row is good. If its verdicts say otherwise, it is of no use but for
// them, and the caller converts again with those rows skipped. Only on the CPU are its masks right
// either way.
#pragma once

#include "kernels/columns/column.h"
#include "kernels/columns/field.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  TABLE_MOST_COLUMNS = 16384,
  TABLE_MOST_FIELDS = 65536,        // with those inside columns
  TABLE_MOST_DEPTH = 32,            // of structs and lists
  TABLE_MOST_CELLS = 1 << 22,       // of one conversion; this bounds its memory on a GPU
  TABLE_MOST_LIST_CELLS = 1 << 24,  // of a row that is converted by itself
  TABLE_MOST_BYTES = 1 << 29,       // of its rows, so that 32 bits hold any offset
};

// What a schema for JSON has besides, as tree.h explains. Its `fields` are the nodes' columns, and
// each of its "columns" is one Arrow array, in front of its children.
struct json_tree {
  const struct json_node *nodes;  // NULL for CSV. They are in order of depth, from the root
  const struct json_key *keys;
  const uint8_t *key_text;
  uint32_t key_count, key_text_size, scope_count;
  uint32_t record_width, inner_width;  // the tracks of the records' scope, and of all others
  uint32_t inner_bits;                 // the most that a cell of those adds to a body
  uint32_t overlap;                    // how many columns may hold the same text
  uint32_t depth_count;
  uint32_t depth_ends[TABLE_MOST_DEPTH + 3];  // the first node of the next depth
};

struct schema {
  struct row_syntax syntax;
  struct value_options options;
  struct slice header;  // without its line end; a row that repeats it is dropped
  bool allows_spare;    // a row may have one more field, which is empty
  bool pads;            // short rows end in nulls
  bool keeps_empty;     // a row of bare separators is one of nulls
  bool nulls_unfit;     // a value that does not fit costs its cell, and not its row

  uint32_t field_count, column_count;
  const struct column *fields;  // one for each field of a row
  const uint32_t *chosen;       // the field of each column
  struct json_tree tree;

  // From schema_measure.
  uint32_t track_count;
  uint64_t row_bits;  // that a row adds to a body, less its text
  bool has_text;
};

// Bits. One that is bad by its shape has just one verdict, and takes no part in inference.
enum row_verdict {
  ROW_DROPPED = 1 << 0,  // it is blank, or repeats the header
  ROW_FIELDS = 1 << 1,
  ROW_QUOTE = 1 << 2,
  ROW_UTF8 = 1 << 3,
  ROW_TYPE = 1 << 4,       // a value does not fit a type that is given
  ROW_SURPRISE = 1 << 5,   // or one that is inferred
  ROW_MALFORMED = 1 << 6,  // it is no JSON object; one more bit may say why
  ROW_NEWS = 1 << 7,       // no fault: it has a key or a kind of value that the tree has not seen

  ROW_CUT_SHORT = ROW_MALFORMED | ROW_FIELDS,
  ROW_NOT_UTF8 = ROW_MALFORMED | ROW_UTF8,
  ROW_NO_OBJECT = ROW_MALFORMED | ROW_TYPE,
  ROW_SHAPE = ROW_DROPPED | ROW_FIELDS | ROW_QUOTE | ROW_MALFORMED,
  ROW_ANY = ROW_NEWS - 1,
};

// Whole rows, in order. All lie in the lane's chunk, except perhaps the first.
struct rows {
  const uint64_t *spans;  // where each starts and ends in the input
  size_t count;
  const uint8_t *first;  // the first one's bytes on the host, or NULL if it is in the chunk
  size_t list_cells;     // a guess from above, in whole bands, of the cells inside their lists
};

struct column_tally {
  uint32_t fits;
  uint32_t null_count;
  uint32_t unfit_count;  // of those nulls
  uint32_t text_size;    // or the number of a list's elements
  uint32_t length;
};

struct conversion {
  struct rows rows;
  void *scratch;      // on the host, aligned to 64 bytes, and the engine's until the pack is done
  uint8_t *verdicts;  // one for each row. Read if there are `skips`, else written if any is found
  uint8_t skips;      // rows with any of these bits are left out
  struct column_tally *tallies;  // one for each column, to be filled

  uint32_t row_count;   // that were not left out
  uint8_t found;        // the bits of all their verdicts
  uint32_t half_count;  // of surrogate pairs, which strings had and lose
  uint64_t list_cells;  // at least so many. If that passes the guess, nothing else here holds
};

// One column's buffers in a body, in Arrow's order: validity, values or offsets, and text.
struct array_layout {
  uint64_t length, null_count;
  struct buffer_layout {
    uint64_t offset, size;
  } buffers[3];
};

// Where a conversion is packed to. All of it is written, the padding with zeros.
struct body {
  const struct array_layout *arrays;
  uint8_t *memory;
  size_t size;
  bool on_device;  // then it holds zeros already
};

// Gives the chosen columns their places and tracks. `fields` is the schema's own.
void schema_measure(struct schema *schema, struct column *fields);

// How many bytes of the input the rows cover, with any framing between them.
static inline uint64_t rows_size(struct rows rows) {
  return rows.count > 0 ? rows.spans[2 * rows.count - 1] - rows.spans[0] : 0;
}

uint64_t schema_cell_count(const struct schema *schema, struct rows rows);

// The most that a body can take, whatever the rows hold.
uint64_t schema_body_bound(const struct schema *schema, struct rows rows, size_t alignment);

// Fills in one array for each column, and returns the body's size.
uint64_t schema_lay_out(const struct schema *schema, const struct conversion *conversion,
                        size_t alignment, struct array_layout *arrays);

#ifdef __cplusplus
}
#endif

PARSER bool row_is_blank(struct slice row, const struct schema *schema) {
  const uint8_t ctrl_z = 0x1a;
  while (row.at < row.end) {
    if (separator_starts(row.at, row.end, &schema->syntax)) {
      row.at += schema->syntax.separator_size;
    } else if (byte_is_space(*row.at) || *row.at == ctrl_z) {
      row.at++;
    } else {
      return false;
    }
  }
  return true;
}

PARSER bool row_repeats_header(struct slice row, struct slice header) {
  if (slice_size(row) >= 3 && row.at[0] == 0xef && row.at[1] == 0xbb && row.at[2] == 0xbf) {
    row.at += 3;
  }
  if (slice_size(row) != slice_size(header)) return false;
  while (!slice_is_empty(row) && *row.at == *header.at) row.at++, header.at++;
  return slice_is_empty(row);
}

// The verdict on a row's shape, once a reader has taken the schema's fields from it. `is_short`
// says that the row had ended before the last of them.
PARSER uint8_t row_judge(struct row_reader *reader, bool is_short, const struct schema *schema) {
  if (schema->allows_spare && !reader->has_ended) {
    row_skip_spaces(reader, &schema->syntax);
    reader->has_ended = reader->at >= reader->content_end;
  }
  bool is_ragged = !reader->has_ended || (is_short && !schema->pads);
  while (!reader->has_ended) field_take(reader, &schema->syntax);

  struct slice content = {reader->begin, reader->content_end};
  if (schema->field_count > 1) {
    bool is_kept = schema->keeps_empty && !is_ragged && !is_short;
    if (row_repeats_header(content, schema->header)) return ROW_DROPPED;
    if (!is_kept && row_is_blank(content, schema)) return ROW_DROPPED;
  }
  return reader->is_faulty ? ROW_QUOTE : is_ragged ? ROW_FIELDS : 0;
}

// The verdict on a row with a cell that does not fit this column.
PARSER uint8_t column_blame(const struct column *column, const struct schema *schema) {
  if (schema->nulls_unfit) return 0;
  return type_is_text(column->type) ? ROW_UTF8 : column->fits ? ROW_SURPRISE : ROW_TYPE;
}
