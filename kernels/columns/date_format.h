// Reads a moment by --date-format, which value_options_set_date_format has checked.
#pragma once

#include "kernels/columns/moment.h"

// One digit will do, but not straight after another number: 2024111 could be two days.
PARSER bool format_take_number(struct slice *text, bool packed, uint32_t *value) {
  return slice_take_digits(text, 2, value) >= (packed ? 2U : 1U);
}

PARSER bool format_take_short_year(struct slice *text, struct moment *moment) {
  if (slice_take_digits(text, 2, &moment->year) != 2) return false;
  moment->year += moment->year < 69 ? 2000 : 1900;  // as POSIX has it
  return true;
}

PARSER bool format_take_part(struct slice *text, char letter, bool packed, struct moment *moment) {
  switch (letter) {
    case 'Y':
      return slice_take_digits(text, 4, &moment->year) == 4;
    case 'y':
      return format_take_short_year(text, moment);
    case 'm':
      return format_take_number(text, packed, &moment->month);
    case 'b':
      return moment_take_month_name(text, moment);
    case 'd':
      return format_take_number(text, packed, &moment->day);
    case 'H':
    case 'I':
      moment->timed = true;
      return format_take_number(text, packed, &moment->hour);
    case 'M':
      return format_take_number(text, packed, &moment->minute);
    case 'S':
      return format_take_number(text, packed, &moment->second);
    case 'f':
      return moment_take_fraction(text, moment);
    case 'z':
      return moment_take_zone(text, moment);
    default:
      return slice_take(text, '%');
  }
}

// Whether all of `text` has the format's shape. It may still be no real day.
PARSER bool format_scan(struct slice text, const char *format, struct moment *moment) {
  const uint8_t *start = text.at;
  bool twelve_hours = false;
  uint32_t half = 0;
  moment_clear(moment);
  for (; *format; format++) {
    bool taken;
    if (*format != '%') {
      taken = slice_take(&text, (uint8_t)*format);
    } else if (*++format == 'p') {
      taken = twelve_hours = moment_take_half(&text, &half);
    } else {
      bool packed = text.at != start && byte_is_digit(text.at[-1]);
      taken = format_take_part(&text, *format, packed, moment);
    }
    if (!taken) return false;
  }
  return slice_is_empty(text) && (!twelve_hours || moment_add_half(moment, half));
}
