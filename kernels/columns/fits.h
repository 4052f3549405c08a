// What the cells of a column fit, as a mask.
//
// Each bit says something of every value, so masks join by AND, in any order: over cells, tiles,
// files and hosts. "Some value has a time" is the absence of FITS_NO_TIME. A column starts as
// FITS_ALL, which nulls leave alone, and at 0 it is text whatever follows.
//
// The bits come in families: bool, numbers under each decimal mark, and moments. Once no type of a
// family is left its other bits mean nothing, so compare masks by what column_infer makes of them.
#pragma once

#include "kernels/columns/cell.h"
#include "kernels/columns/dates.h"
#include "kernels/columns/floats.h"
#include "kernels/columns/plain.h"

enum fits_bit {
  // Numbers with the point as their mark. Those with the comma are FITS_COMMA_SHIFT bits higher.
  FITS_INT64 = 1 << 0,
  FITS_FLOAT64 = 1 << 1,
  FITS_NO_DIGITS = 1 << 2,  // nan or inf
  FITS_NO_GROUPS = 1 << 3,
  FITS_NO_FRACTION = 1 << 4,
  FITS_NO_GROUPED_FRACTION = 1 << 5,

  FITS_DMY = 1 << 12,  // a real moment, if the day comes first wherever that is open
  FITS_MDY = 1 << 13,
  FITS_NO_OPEN_ORDER = 1 << 14,
  FITS_NO_TIME = 1 << 15,
  FITS_ZONE = 1 << 16,
  FITS_NO_ZONE = 1 << 17,
  FITS_NO_FINE_FRACTION = 1 << 18,
  FITS_MICROSECONDS = 1 << 19,
  FITS_DMY_NANOSECONDS = 1 << 20,  // the order can decide whether a day is in their range
  FITS_MDY_NANOSECONDS = 1 << 21,

  FITS_BOOL = 1 << 22,
  FITS_ALL = (1 << 23) - 1,
};

enum {
  FITS_COMMA_SHIFT = 6,
  FITS_NUMBER = FITS_INT64 | FITS_FLOAT64,
  FITS_MOMENT = FITS_DMY | FITS_MDY,
  FITS_ANY_TYPE = FITS_BOOL | FITS_NUMBER | FITS_NUMBER << FITS_COMMA_SHIFT | FITS_MOMENT,
  FITS_PLAIN_DATE = FITS_MOMENT | FITS_NO_OPEN_ORDER | FITS_NO_TIME | FITS_NO_ZONE |
                    FITS_NO_FINE_FRACTION | FITS_MICROSECONDS | FITS_DMY_NANOSECONDS |
                    FITS_MDY_NANOSECONDS,
};

PARSER uint32_t fits_if(bool condition, uint32_t bits) {
  return condition ? bits : 0;
}

// The bits of a number, in the point's place whatever the mark.
PARSER uint32_t numeral_fits(struct slice text, uint8_t mark) {
  struct numeral number;
  uint64_t word;
  if (!numeral_scan(text, mark, &number)) {
    return fits_if(float_scan_word(text, 64, &word), FITS_FLOAT64 | FITS_NO_DIGITS |
                                                         FITS_NO_GROUPS | FITS_NO_FRACTION |
                                                         FITS_NO_GROUPED_FRACTION);
  }
  if (number.leading_zero) return 0;
  uint32_t shape = fits_if(!number.grouped, FITS_NO_GROUPS) |
                   fits_if(!number.fraction, FITS_NO_FRACTION) |
                   fits_if(!number.grouped || !number.fraction, FITS_NO_GROUPED_FRACTION);
  if (!numeral_is_integer(&number))
    return fits_if(!float64_overflows(&number), shape | FITS_FLOAT64);
  if (number.plus || !numeral_to_signed(&number, 64, &word)) return 0;
  uint64_t magnitude = number.negative ? 0 - word : word;
  return shape | FITS_INT64 | fits_if(magnitude <= (uint64_t)1 << 53, FITS_FLOAT64);
}

PARSER uint32_t plain_fits(struct plain plain) {
  const uint32_t no_groups = FITS_NO_GROUPS | FITS_NO_GROUPED_FRACTION;
  if (plain.places > 0) return no_groups | FITS_FLOAT64;
  return no_groups | FITS_NO_FRACTION | FITS_INT64 |
         fits_if(plain.word <= (uint64_t)1 << 53, FITS_FLOAT64);
}

PARSER uint32_t mark_fits(struct slice text, uint8_t mark) {
  struct plain plain;
  return plain_scan(text, mark, &plain) ? plain_fits(plain) : numeral_fits(text, mark);
}

PARSER uint32_t numerals_fit(struct slice text, uint8_t mark, uint32_t so_far) {
  const uint32_t no_marks = FITS_NO_GROUPS | FITS_NO_FRACTION;
  uint32_t point = 0, comma = 0;
  if (mark != MARK_COMMA && (so_far & FITS_NUMBER)) point = mark_fits(text, MARK_POINT);
  if (mark != MARK_POINT && (so_far >> FITS_COMMA_SHIFT & FITS_NUMBER)) {
    comma = (point & no_marks) == no_marks ? point : mark_fits(text, MARK_COMMA);
  }
  return point | comma << FITS_COMMA_SHIFT;
}

// FITS_DMY and FITS_DMY_NANOSECONDS, whatever the order. Those of MDY are one bit higher.
PARSER uint32_t order_fits(struct moment moment, uint8_t order) {
  uint64_t word;
  if (!moment_settle(&moment, order)) return 0;
  bool in_range = year_has_nanoseconds(moment.year) || moment_to_nanoseconds(&moment, &word);
  return FITS_DMY | fits_if(in_range, FITS_DMY_NANOSECONDS);
}

PARSER uint32_t moment_fits(struct slice text, const struct value_options *options) {
  struct moment moment;
  if (!moment_scan(text, options, &moment)) return 0;
  uint32_t dmy = order_fits(moment, ORDER_DMY);
  uint32_t mdy = moment.unordered ? order_fits(moment, ORDER_MDY) : dmy;
  return dmy | mdy << 1 | fits_if(!moment.unordered, FITS_NO_OPEN_ORDER) |
         fits_if(!moment.timed, FITS_NO_TIME) | (moment.zoned ? FITS_ZONE : FITS_NO_ZONE) |
         fits_if(!moment.fine, FITS_NO_FINE_FRACTION) |
         fits_if(moment.nanosecond % 1000 == 0, FITS_MICROSECONDS);
}

// Joins a cell to the mask so far. A family that the mask rules out is not tried.
PARSER uint32_t cell_fits(struct raw_cell cell, const struct value_options *options,
                          uint32_t so_far) {
  struct slice text;
  if (so_far == 0 || !cell_find_value(cell, options, &text)) return so_far;
  struct moment day;
  if ((so_far & FITS_MOMENT) && plain_scan_date(text, options, &day))
    return so_far & FITS_PLAIN_DATE;
  uint32_t fits = numerals_fit(text, options->spelling.mark, so_far);
  // Only --date-format can make a number a date too.
  if ((so_far & FITS_MOMENT) && (!fits || options->date_format[0])) {
    fits |= moment_fits(text, options);
  }
  bool truth;
  if (!fits && (so_far & FITS_BOOL) && bool_scan(text, &truth)) fits = FITS_BOOL;
  fits &= so_far;
  return fits_if(fits & FITS_ANY_TYPE, fits);
}
