// The spellings of dates and times.
#pragma once

#include "kernels/columns/date_format.h"

// The value of two digits, or 100 if they are not.
PARSER uint32_t digit_pair(const uint8_t *at) {
  return byte_is_digit(at[0]) && byte_is_digit(at[1]) ? (at[0] - '0') * 10 + (at[1] - '0') : 100;
}

// 2024-01-31, by far the commonest, with no loop. Takes nothing if it is not there.
PARSER bool date_take_iso(struct slice *text, struct moment *moment) {
  const uint8_t *at = text->at;
  if (slice_size(*text) < 10 || at[4] != '-' || at[7] != '-') return false;
  uint32_t century = digit_pair(at), year = digit_pair(at + 2);
  moment->year = century * 100 + year;
  moment->month = digit_pair(at + 5);
  moment->day = digit_pair(at + 8);
  if (century > 99 || year > 99 || moment->month > 99 || moment->day > 99) return false;
  text->at += 10;
  return true;
}

PARSER bool date_take_year(struct slice *text, struct moment *moment) {
  return slice_take_digits(text, 4, &moment->year) == 4;
}

// Jan 31, 2024
PARSER bool date_take_name_first(struct slice *text, struct moment *moment) {
  return moment_take_month_name(text, moment) && slice_take(text, ' ') &&
         slice_take_digits(text, 2, &moment->day) && slice_take(text, ',') &&
         slice_take(text, ' ') && date_take_year(text, moment);
}

PARSER bool date_take(struct slice *text, struct moment *moment) {
  if (date_take_iso(text, moment)) return true;
  uint32_t first, count = slice_take_digits(text, 4, &first);
  if (count == 0) return date_take_name_first(text, moment);
  if (count == 3 || slice_is_empty(*text)) return false;
  uint8_t between = *text->at++;
  if (count == 4) {  // 2024/1/31 or 2024-1-31
    moment->year = first;
    return (between == '/' || between == '-') && slice_take_digits(text, 2, &moment->month) &&
           slice_take(text, between) && slice_take_digits(text, 2, &moment->day);
  }
  moment->day = first;
  moment->unordered = between == '/';
  if (between == '/' || between == '.') {  // 31/01/2024, 1/31/2024 or 31.01.2024
    if (!slice_take_digits(text, 2, &moment->month)) return false;
  } else {  // 31 Jan 2024 or 31-Jan-2024
    if ((between != ' ' && between != '-') || !moment_take_month_name(text, moment)) return false;
  }
  return slice_take(text, between) && date_take_year(text, moment);
}

// H:MM[:SS[.fraction]]
PARSER bool clock_take(struct slice *text, struct moment *moment) {
  const uint8_t *at = text->at;
  if (slice_size(*text) >= 8 && at[2] == ':' && at[5] == ':') {
    // moment_settle refuses the 100 of a pair that is not digits.
    moment->hour = digit_pair(at);
    moment->minute = digit_pair(at + 3);
    moment->second = digit_pair(at + 6);
    text->at += 8;
  } else {
    if (!slice_take_digits(text, 2, &moment->hour) || !slice_take(text, ':') ||
        slice_take_digits(text, 2, &moment->minute) != 2) {
      return false;
    }
    if (!slice_take(text, ':')) return true;
    if (slice_take_digits(text, 2, &moment->second) != 2) return false;
  }
  return !slice_take(text, '.') || moment_take_fraction(text, moment);
}

// Reads all that follows a clock: AM or PM, a zone, or both, each perhaps after a space.
PARSER bool clock_scan_suffix(struct slice text, struct moment *moment) {
  uint32_t half;
  slice_take(&text, ' ');
  if (moment_take_half(&text, &half)) {
    if (!moment_add_half(moment, half)) return false;
    if (slice_is_empty(text)) return true;
    slice_take(&text, ' ');
  }
  return moment_take_zone(&text, moment) && slice_is_empty(text);
}

// Reads all of `text` as a date or a timestamp, for moment_settle to judge. What has the shape of
// --date-format is read in no other way, so that %d/%m/%Y never lets 12/25/2024 in.
PARSER bool moment_scan(struct slice text, const struct value_options *options,
                        struct moment *moment) {
  if (options->date_format[0] && format_scan(text, options->date_format, moment)) return true;
  moment_clear(moment);
  if (!date_take(&text, moment)) return false;
  if (slice_is_empty(text)) return true;
  moment->timed = true;
  if (!(slice_take(&text, ' ') || slice_take(&text, 'T')) || !clock_take(&text, moment)) {
    return false;
  }
  return slice_is_empty(text) || clock_scan_suffix(text, moment);
}
