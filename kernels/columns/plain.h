// The short path for the commonest values, such as 42, -12.50 and 2024-01-31. What it refuses
// goes to the full parsers.
#pragma once

#include "kernels/columns/dates.h"

enum { PLAIN_MOST_BYTES = 18 };  // after the sign, so that it fits an int64

struct plain {
  uint64_t word;    // all its digits
  uint32_t places;  // how many of them follow the mark
  bool negative;
};

// Reads digits with no leading zero, perhaps with a minus, and perhaps with `mark` between two of
// them. MARK_EITHER takes only integers.
PARSER bool plain_scan(struct slice text, uint8_t mark, struct plain *plain) {
  plain->negative = slice_take(&text, '-');
  if (slice_size(text) > PLAIN_MOST_BYTES) return false;
  const uint8_t *at = text.at;
  uint64_t word = 0;
  for (; at != text.end && byte_is_digit(*at); at++) word = word * 10 + (*at - '0');
  if (at == text.at || (*text.at == '0' && at != text.at + 1)) return false;
  plain->places = 0;
  if (at != text.end) {
    if (mark == MARK_EITHER || *at != mark || at + 1 == text.end) return false;
    at++;
    plain->places = (uint32_t)(text.end - at);
    for (; at != text.end && byte_is_digit(*at); at++) word = word * 10 + (*at - '0');
  }
  plain->word = word;
  return at == text.end;
}

// Reads a real day in ISO's spelling, of a year that every type holds. Sets only the moment's date.
PARSER bool plain_scan_date(struct slice text, const struct value_options *options,
                            struct moment *moment) {
  return slice_size(text) == 10 && !options->date_format[0] && date_take_iso(&text, moment) &&
         year_has_nanoseconds(moment->year) &&
         day_is_real(moment->year, moment->month, moment->day);
}

// Likewise with a time in whole seconds, as in 2024-01-31 09:05:00, and no zone.
PARSER bool plain_scan_timestamp(struct slice text, const struct value_options *options,
                                 struct moment *moment) {
  const uint8_t *at = text.at;
  if (slice_size(text) != 19 || (at[10] != ' ' && at[10] != 'T') || at[13] != ':' ||
      at[16] != ':') {
    return false;
  }
  text.end = at + 10;
  moment->hour = digit_pair(at + 11);
  moment->minute = digit_pair(at + 14);
  moment->second = digit_pair(at + 17);
  moment->offset = 0;
  return plain_scan_date(text, options, moment) && moment->hour < 24 && moment->minute < 60 &&
         moment->second < 60;
}
