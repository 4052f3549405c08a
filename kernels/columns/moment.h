// A date, perhaps with a time and a zone: its parts, and its place in the Gregorian calendar.
#pragma once

#include "kernels/columns/options.h"
#include "kernels/columns/slice.h"

struct moment {
  uint32_t year, month, day, hour, minute, second, nanosecond;
  int32_t offset;  // of the zone, in minutes east
  bool unordered;  // the day came first, but may be the month
  bool timed, zoned;
  bool fine;  // the fraction was written with more than six digits
};

PARSER void moment_clear(struct moment *moment) {
  moment->year = moment->month = moment->day = 1;
  moment->hour = moment->minute = moment->second = moment->nanosecond = 0;
  moment->offset = 0;
  moment->unordered = moment->timed = moment->zoned = moment->fine = false;
}

// Takes the first three letters of a month's English name.
PARSER bool moment_take_month_name(struct slice *text, struct moment *moment) {
  if (slice_size(*text) < 3) return false;
  uint8_t a = byte_lower(text->at[0]), b = byte_lower(text->at[1]), c = byte_lower(text->at[2]);
  const char *name = "janfebmaraprmayjunjulaugsepoctnovdec";
  for (moment->month = 1; *name; moment->month++, name += 3) {
    if (a == (uint8_t)name[0] && b == (uint8_t)name[1] && c == (uint8_t)name[2]) {
      text->at += 3;
      return true;
    }
  }
  return false;
}

PARSER bool moment_take_fraction(struct slice *text, struct moment *moment) {
  uint32_t count = slice_take_digits(text, 9, &moment->nanosecond);
  for (uint32_t i = count; i < 9; i++) moment->nanosecond *= 10;
  moment->fine = count > 6;
  return count > 0;
}

// Takes AM or PM, and gives the hours that it adds.
PARSER bool moment_take_half(struct slice *text, uint32_t *hours) {
  *hours = slice_take_word(text, "pm") ? 12 : 0;
  return *hours > 0 || slice_take_word(text, "am");
}

// Turns the hour of a twelve-hour clock into that of the day.
PARSER bool moment_add_half(struct moment *moment, uint32_t hours) {
  if (moment->hour < 1 || moment->hour > 12) return false;
  moment->hour = moment->hour % 12 + hours;
  return true;
}

// Takes Z, or a sign and HH, HHMM or HH:MM.
PARSER bool moment_take_zone(struct slice *text, struct moment *moment) {
  moment->zoned = true;
  if (slice_take(text, 'Z')) return true;
  bool west = slice_take(text, '-');
  uint32_t hours, minutes;
  if (!(west || slice_take(text, '+')) || slice_take_digits(text, 2, &hours) != 2) return false;
  bool colon = slice_take(text, ':');
  uint32_t count = slice_take_digits(text, 2, &minutes);
  moment->offset = (west ? -1 : 1) * (int32_t)(hours * 60 + minutes);
  return (count == 2 || (count == 0 && !colon)) && hours < 24 && minutes < 60;
}

PARSER bool day_is_real(uint32_t year, uint32_t month, uint32_t day) {
  if (year < 1 || month < 1 || month > 12 || day < 1) return false;
  if (month != 2) return day <= 30 + ((month ^ month >> 3) & 1);  // odd up to July, then even
  return day <= 28 || (day == 29 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

// Settles which number is the day. False if that stays open, or there is no such day or time.
PARSER bool moment_settle(struct moment *moment, uint8_t order) {
  if (moment->unordered) {
    uint32_t first = moment->day, second = moment->month;
    if (order == ORDER_EITHER && first <= 12 && second <= 12 && first != second) return false;
    if (order == ORDER_MDY || (order == ORDER_EITHER && second > 12)) {
      moment->month = first;
      moment->day = second;
    }
  }
  return day_is_real(moment->year, moment->month, moment->day) && moment->hour < 24 &&
         moment->minute < 60 && moment->second < 60;
}

// Days since 1970 of a settled moment. Years count from March, which puts the leap day last.
PARSER int32_t moment_days(const struct moment *moment) {
  uint32_t year = moment->year - (moment->month <= 2);
  uint32_t month = moment->month > 2 ? moment->month - 3 : moment->month + 9;
  uint32_t days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5;
  return (int32_t)(days + moment->day) - 719469;
}

PARSER int64_t moment_seconds(const struct moment *moment) {
  int32_t minutes = (int32_t)(moment->hour * 60 + moment->minute) - moment->offset;
  return (int64_t)moment_days(moment) * 86400 + minutes * 60 + moment->second;
}

// False if digits would be lost.
PARSER bool moment_to_microseconds(const struct moment *moment, uint64_t *value) {
  *value = (uint64_t)moment_seconds(moment) * 1000000 + moment->nanosecond / 1000;
  return moment->nanosecond % 1000 == 0;
}

// Whether 64 bits of nanoseconds reach all of a year, in any zone.
PARSER bool year_has_nanoseconds(uint32_t year) {
  return year > 1677 && year < 2262;
}

// False outside what 64 bits hold, which is from September 1677 to April 2262.
PARSER bool moment_to_nanoseconds(const struct moment *moment, uint64_t *value) {
  __int128 wide = (__int128)moment_seconds(moment) * 1000000000 + moment->nanosecond;
  *value = (uint64_t)wide;
  return wide >= INT64_MIN && wide <= INT64_MAX;
}
