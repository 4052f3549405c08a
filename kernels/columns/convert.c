#include "kernels/columns/convert.h"

enum cell_result cell_convert_on_host(struct raw_cell cell, struct column_type type,
                                      struct spelling spelling, const struct value_options *options,
                                      struct cell_value *value) {
  enum cell_result result = cell_convert(cell, type, spelling, options, value);
  if (result != CELL_UNDECIDED) return result;
  struct numeral number;
  if (!numeral_read(slice_trim(cell.text), spelling, &number)) return CELL_UNFIT;
  uint32_t width = type_bits(type);
  return convert_rounded(float_round_on_host(&number, width), number.negative, width, value);
}
