#include "kernels/columns/column.h"

#include <string.h>

#include "kernels/columns/infer.h"

static bool type_has_short_path(struct column_type type) {
  return type.kind == TYPE_BOOL || type.kind == TYPE_INT64 || type.kind == TYPE_FLOAT64 ||
         type.kind == TYPE_DATE || (type.kind == TYPE_TIMESTAMP && !type.utc);
}

void column_set_type(struct column *column, struct column_type type,
                     const struct value_options *options) {
  column->type = type;
  column->spelling = options->spelling;
  column->fits = column->needs = 0;
  column->has_short_path = type_has_short_path(type) && !options->date_format[0];
  column->most_plain = UINT64_MAX;
  column->bits = type_bits(type);
}

void column_set_fits(struct column *column, uint32_t fits, const struct value_options *options) {
  struct inference inference = column_infer(fits, options);
  column_set_type(column, inference.type, options);
  column->spelling = inference.spelling;
  column->fits = fits;

  uint32_t shift = inference.spelling.mark == MARK_COMMA ? FITS_COMMA_SHIFT : 0;
  if (inference.type.kind == TYPE_BOOL) column->needs = FITS_BOOL;
  if (inference.type.kind == TYPE_INT64) column->needs = FITS_INT64 << shift;
  if (inference.type.kind == TYPE_FLOAT64) {
    column->needs = FITS_FLOAT64 << shift;
    // While the other mark fits too, any fraction is news.
    if (fits >> (FITS_COMMA_SHIFT - shift) & FITS_NUMBER) column->has_short_path = false;
  }
  if (fits & (FITS_FLOAT64 | FITS_FLOAT64 << FITS_COMMA_SHIFT)) column->most_plain = 1ULL << 53;
}

bool column_stands(const struct column *column, uint32_t fits,
                   const struct value_options *options) {
  if (fits == column->fits) return true;
  struct inference now = column_infer(fits, options);
  return memcmp(&now.type, &column->type, sizeof now.type) == 0 &&
         memcmp(&now.spelling, &column->spelling, sizeof now.spelling) == 0;
}
