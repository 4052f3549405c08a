#include "kernels/columns/infer.h"

#include "kernels/columns/fits.h"

static const char UNCLEAR_GROUPS[] =
    "stays text, as its digits may be in groups of three; --thousands reads them so";
static const char UNCLEAR_GROUPS_OR_FRACTION[] =
    "stays text, as its marks may be groups or decimal marks; give --thousands or --decimal";
static const char UNCLEAR_MARK[] =
    "stays text, as its decimal mark may be the point or the comma; give --decimal and --thousands";
static const char UNCLEAR_ORDER[] =
    "stays text, as its dates may have the day or the month first; give --date-order";

static bool is_number(uint32_t fits) {
  return (fits & FITS_NUMBER) && !(fits & FITS_NO_DIGITS);
}

static bool stay_text(struct inference *inference, const char *warning) {
  inference->warning = warning;
  return false;
}

static bool infer_number(uint32_t fits, struct inference *inference) {
  uint32_t point = fits, comma = fits >> FITS_COMMA_SHIFT;
  bool by_point = is_number(point), by_comma = is_number(comma), by_both = by_point && by_comma;
  if (by_both) {
    // Every mark could be a group. They are read so, if at all.
    if (!((point | comma) & FITS_NO_FRACTION)) return stay_text(inference, UNCLEAR_MARK);
    by_point = point & FITS_NO_FRACTION;
  } else if (!by_point && !by_comma) {
    return false;
  }
  fits = by_point ? point : comma;
  bool groups = inference->spelling.groups || !(fits & FITS_NO_GROUPED_FRACTION);
  if (!groups && !(fits & FITS_NO_GROUPS)) {
    bool may_be_fraction = by_both && !(point & comma & FITS_NO_FRACTION);
    return stay_text(inference, may_be_fraction ? UNCLEAR_GROUPS_OR_FRACTION : UNCLEAR_GROUPS);
  }
  inference->type.kind = fits & FITS_INT64 ? TYPE_INT64 : TYPE_FLOAT64;
  inference->spelling.mark = by_point ? MARK_POINT : MARK_COMMA;
  inference->spelling.groups = groups;
  return true;
}

// The type of a column of real moments, if one holds them all whole.
static bool moment_type(uint32_t fits, bool in_nanosecond_range, struct column_type *type) {
  if (fits & FITS_NO_TIME) {
    *type = (struct column_type){.kind = TYPE_DATE};
    return true;
  }
  bool nanoseconds = !(fits & FITS_NO_FINE_FRACTION) && in_nanosecond_range;
  *type = (struct column_type){
      .kind = TYPE_TIMESTAMP, .nanoseconds = nanoseconds, .utc = fits & FITS_ZONE};
  return (fits & (FITS_ZONE | FITS_NO_ZONE)) && (nanoseconds || (fits & FITS_MICROSECONDS));
}

static bool infer_moment(uint32_t fits, struct inference *inference) {
  uint8_t order = inference->spelling.order;
  bool dmy = (fits & FITS_DMY) && order != ORDER_MDY, mdy = (fits & FITS_MDY) && order != ORDER_DMY;
  if (!dmy && !mdy) return false;
  uint32_t range = (dmy ? FITS_DMY_NANOSECONDS : 0) | (mdy ? FITS_MDY_NANOSECONDS : 0);
  struct column_type type;
  if (!moment_type(fits, fits & range, &type)) return false;
  if (!(fits & FITS_NO_OPEN_ORDER)) {
    if (dmy && mdy) return stay_text(inference, UNCLEAR_ORDER);
    inference->spelling.order = dmy ? ORDER_DMY : ORDER_MDY;
  }
  inference->type = type;
  return true;
}

struct inference column_infer(uint32_t fits, const struct value_options *options) {
  struct inference inference = {.type.kind = TYPE_STRING, .spelling = options->spelling};
  if (fits == FITS_ALL) return inference;  // nothing but nulls
  if (fits & FITS_BOOL) {
    inference.type.kind = TYPE_BOOL;
  } else if (infer_number(fits, &inference) || infer_moment(fits, &inference)) {
    inference.warning = NULL;
  }
  return inference;
}
