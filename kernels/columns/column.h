// A column of a table, and the reading of one of its cells: conversion and inference in one.
#pragma once

#include "kernels/columns/convert.h"
#include "kernels/columns/fits.h"

enum { NOT_CHOSEN = -1 };

// For a type that is inferred, `fits` is the mask that it came from. Reading a cell narrows the
// mask, and so shows whether the type still stands.
struct column {
  struct column_type type;
  struct spelling spelling;
  uint32_t fits;   // 0 if the type is given
  uint32_t needs;  // the bits of `fits` that a cell must keep; a given type takes more spellings
  bool has_short_path;
  uint64_t most_plain;  // the largest integer that the short path may take
  uint32_t bits;        // of a slot, as type_bits has it

  int32_t place;   // among the table's columns, or NOT_CHOSEN
  uint32_t track;  // the first of its arrays of 64-bit words in an engine's scratch memory
};

#ifdef __cplusplus
extern "C" {
#endif

// Each sets all but the last two members.
void column_set_type(struct column *column, struct column_type type,
                     const struct value_options *options);
void column_set_fits(struct column *column, uint32_t fits, const struct value_options *options);

// Whether `fits` gives the type and the spelling that the column has.
bool column_stands(const struct column *column, uint32_t fits, const struct value_options *options);

#ifdef __cplusplus
}
#endif

// Whether it needs no parser: its cells are text, whatever they hold.
PARSER bool column_is_just_text(const struct column *column) {
  return type_is_text(column->type) && column->fits == 0;
}

PARSER bool column_take_plain_number(const struct column *column, struct plain plain,
                                     const struct value_options *options, uint64_t *value) {
  if (plain.places == 0 && plain.word > column->most_plain) return false;
  if (column->type.kind == TYPE_INT64) {
    *value = plain.negative ? 0 - plain.word : plain.word;
    return plain.places == 0;
  }
  *value = float_nearest(plain.word, -(int64_t)plain.places, 64, options->powers) |
           float_sign(plain.negative, 64);
  return true;
}

// The short path. It takes only values that cannot change what is inferred of the column.
PARSER bool column_read_plain(const struct column *column, struct slice text,
                              const struct value_options *options, uint64_t *value) {
  struct plain plain;
  struct moment moment;
  bool truth;
  switch (column->type.kind) {
    case TYPE_BOOL:
      if (!bool_scan(text, &truth)) return false;
      *value = truth;
      return true;
    case TYPE_DATE:
      if (!plain_scan_date(text, options, &moment)) return false;
      *value = (uint64_t)(int64_t)moment_days(&moment);
      return true;
    case TYPE_TIMESTAMP:
      if (!plain_scan_timestamp(text, options, &moment)) return false;
      *value =
          (uint64_t)moment_seconds(&moment) * (column->type.nanoseconds ? 1000000000 : 1000000);
      return true;
    default:
      return plain_scan(text, column->spelling.mark, &plain) &&
             column_take_plain_number(column, plain, options, value);
  }
}

// As cell_convert. It also joins the cell to `*fits`, which starts as the column's.
PARSER enum cell_result column_read(const struct column *column, struct raw_cell cell,
                                    const struct value_options *options, uint32_t *fits,
                                    struct cell_value *value) {
  value->low = value->high = 0;
  if (cell_is_null(cell, options)) return CELL_NULL;
  if (column->has_short_path && column_read_plain(column, cell.text, options, &value->low)) {
    return CELL_VALUE;
  }
  value->low = 0;
  uint32_t own = cell_fits(cell, options, column->needs ? column->fits : *fits);
  *fits &= own;
  if ((own & column->needs) != column->needs) return CELL_UNFIT;
  return cell_convert(cell, column->type, column->spelling, options, value);
}

// Never undecided.
static inline enum cell_result column_read_on_host(const struct column *column,
                                                   struct raw_cell cell,
                                                   const struct value_options *options,
                                                   uint32_t *fits, struct cell_value *value) {
  uint32_t scratch[TIE_SCRATCH_LIMBS];
  enum cell_result result = column_read(column, cell, options, fits, value);
  if (result != CELL_UNDECIDED) return result;
  return cell_break_tie(cell, column->type, column->spelling, options, scratch, value);
}
