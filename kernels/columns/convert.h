// Converts one cell to a given type.
#pragma once

#include "kernels/columns/cell.h"
#include "kernels/columns/dates.h"
#include "kernels/columns/ties.h"
#include "kernels/columns/type.h"

enum cell_result {
  CELL_VALUE,
  CELL_NULL,
  CELL_UNFIT,      // for text, it is not UTF-8
  CELL_UNDECIDED,  // a long float next to a tie: ask cell_break_tie
};

// Its lowest type_bits bits are Arrow's slot. Zero for all but CELL_VALUE, and for text, whose
// value is the cell as it stands.
struct cell_value {
  uint64_t low, high;
};

PARSER enum cell_result convert_bool(struct slice text, struct cell_value *value) {
  bool truth = *text.at == '1';
  bool is_digit = slice_size(text) == 1 && (truth || *text.at == '0');
  if (!is_digit && !bool_scan(text, &truth)) return CELL_UNFIT;
  value->low = truth;
  return CELL_VALUE;
}

PARSER enum cell_result convert_integer(struct slice text, uint8_t kind, struct spelling spelling,
                                        struct cell_value *value) {
  struct numeral number;
  uint64_t word;
  if (!numeral_read(text, spelling, &number)) return CELL_UNFIT;
  bool fits = kind == TYPE_UINT64 ? numeral_to_unsigned(&number, &word)
                                  : numeral_to_signed(&number, 8 << (kind - TYPE_INT8), &word);
  if (!fits) return CELL_UNFIT;
  value->low = word;
  return CELL_VALUE;
}

// Gives a rounded size its sign. A number too large for the type does not fit.
PARSER enum cell_result convert_rounded(uint64_t bits, bool negative, uint32_t width,
                                        struct cell_value *value) {
  if (bits == float_infinity(width)) return CELL_UNFIT;
  value->low = bits | float_sign(negative, width);
  return CELL_VALUE;
}

PARSER enum cell_result convert_float(struct slice text, uint32_t width, struct spelling spelling,
                                      const struct value_options *options,
                                      struct cell_value *value) {
  struct numeral number;
  uint64_t bits;
  if (numeral_read_real(text, spelling, &number)) {
    if (!float_round(&number, width, options->powers, &bits)) return CELL_UNDECIDED;
    return convert_rounded(bits, number.negative, width, value);
  }
  if (!float_scan_word(text, width, &bits)) return CELL_UNFIT;
  value->low = bits;
  return CELL_VALUE;
}

PARSER enum cell_result convert_decimal(struct slice text, struct column_type type,
                                        struct spelling spelling, struct cell_value *value) {
  struct numeral number;
  unsigned __int128 wide;
  if (!numeral_read_real(text, spelling, &number) ||
      !numeral_to_decimal(&number, type.precision, type.scale, &wide)) {
    return CELL_UNFIT;
  }
  value->low = (uint64_t)wide;
  value->high = (uint64_t)(wide >> 64);
  return CELL_VALUE;
}

// A date takes no time, and a timestamp neither drops a zone nor assumes one.
PARSER enum cell_result convert_moment(struct slice text, struct column_type type,
                                       struct spelling spelling,
                                       const struct value_options *options,
                                       struct cell_value *value) {
  struct moment moment;
  if (!moment_scan(text, options, &moment) || !moment_settle(&moment, spelling.order)) {
    return CELL_UNFIT;
  }
  uint64_t word;
  bool fits;
  if (type.kind == TYPE_DATE) {
    word = (uint64_t)(int64_t)moment_days(&moment);
    fits = !moment.timed;
  } else if (type.nanoseconds) {
    fits = moment_to_nanoseconds(&moment, &word);
  } else {
    fits = moment_to_microseconds(&moment, &word);
  }
  if (!fits || moment.zoned != type.utc) return CELL_UNFIT;
  value->low = word;
  return CELL_VALUE;
}

// `spelling` is the one that column_infer found, or else that of the options. The syntax of a
// `json` cell is not checked here.
PARSER enum cell_result cell_convert(struct raw_cell cell, struct column_type type,
                                     struct spelling spelling, const struct value_options *options,
                                     struct cell_value *value) {
  value->low = value->high = 0;
  if (type_is_text(type)) {
    if (cell_is_null(cell, options)) return CELL_NULL;
    return type.kind == TYPE_BINARY || slice_is_utf8(cell.text) ? CELL_VALUE : CELL_UNFIT;
  }
  struct slice text;
  if (!cell_find_value(cell, options, &text)) return CELL_NULL;
  switch (type.kind) {
    case TYPE_BOOL:
      return convert_bool(text, value);
    case TYPE_FLOAT32:
      return convert_float(text, 32, spelling, options, value);
    case TYPE_FLOAT64:
      return convert_float(text, 64, spelling, options, value);
    case TYPE_DECIMAL:
      return convert_decimal(text, type, spelling, value);
    case TYPE_DATE:
    case TYPE_TIMESTAMP:
      return convert_moment(text, type, spelling, options, value);
    default:
      return convert_integer(text, type.kind, spelling, value);
  }
}

// Finishes a cell that was undecided. This step is apart since a GPU's threads share the scratch.
PARSER enum cell_result cell_break_tie(struct raw_cell cell, struct column_type type,
                                       struct spelling spelling,
                                       const struct value_options *options,
                                       uint32_t scratch[TIE_SCRATCH_LIMBS],
                                       struct cell_value *value) {
  uint32_t width = type.kind == TYPE_FLOAT32 ? 32 : 64;
  struct numeral number;
  uint64_t bits;
  if (!numeral_read(slice_trim(cell.text), spelling, &number)) return CELL_UNFIT;
  if (!float_round(&number, width, options->powers, &bits)) {
    bits = float_break_tie(&number, bits, width, scratch);
  }
  return convert_rounded(bits, number.negative, width, value);
}

// As cell_convert, but never undecided.
static inline enum cell_result cell_convert_on_host(struct raw_cell cell, struct column_type type,
                                                    struct spelling spelling,
                                                    const struct value_options *options,
                                                    struct cell_value *value) {
  uint32_t scratch[TIE_SCRATCH_LIMBS];
  enum cell_result result = cell_convert(cell, type, spelling, options, value);
  if (result != CELL_UNDECIDED) return result;
  return cell_break_tie(cell, type, spelling, options, scratch, value);
}
