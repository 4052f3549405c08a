// A cell, and the texts that stand for null and for the two truth values.
#pragma once

#include "kernels/columns/options.h"
#include "kernels/columns/slice.h"

struct raw_cell {
  struct slice text;  // without the quotes around it, and under 4 GiB
  bool quoted;
};

PARSER struct raw_cell raw_cell_of(const uint8_t *bytes, uint32_t size, bool quoted) {
  struct raw_cell cell = {{bytes, bytes + size}, quoted};
  return cell;
}

PARSER bool null_is_given(struct slice text, const struct value_options *options) {
  for (uint32_t at = 0; at < options->nulls_size; at += 1 + options->nulls[at]) {
    uint32_t size = options->nulls[at], same = 0;
    if (size != slice_size(text)) continue;
    while (same < size && text.at[same] == options->nulls[at + 1 + same]) same++;
    if (same == size) return true;
  }
  return false;
}

PARSER bool null_is_built_in(struct slice text) {
  if (slice_size(text) > 4 || byte_is_digit(slice_peek(text))) return false;
  return slice_is_word(text, "na") || slice_is_word(text, "n/a") || slice_is_word(text, "#n/a") ||
         slice_is_word(text, "null") || slice_is_word(text, "none") || slice_is_word(text, "\\n");
}

// Whether the cell is null in a column of any type.
PARSER bool cell_is_null(struct raw_cell cell, const struct value_options *options) {
  if (cell.quoted) return false;
  if (slice_is_empty(cell.text)) return true;
  return options->nulls_size > 0 &&
         (null_is_given(cell.text, options) || null_is_given(slice_trim(cell.text), options));
}

// Finds the value, less its spaces, for a column that is not text. False if it is null there.
PARSER bool cell_find_value(struct raw_cell cell, const struct value_options *options,
                            struct slice *value) {
  *value = slice_trim(cell.text);
  if (slice_is_empty(*value)) return false;
  return options->nulls_size > 0 ? !cell_is_null(cell, options) : !null_is_built_in(*value);
}

PARSER bool bool_scan(struct slice text, bool *truth) {
  *truth = slice_is_word(text, "true");
  return *truth || slice_is_word(text, "false");
}
