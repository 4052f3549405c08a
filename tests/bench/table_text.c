#include "tests/bench/table_text.h"

#include <string.h>

struct day day_draw(struct row_writer *writer) {
  uint64_t year = draw(writer, 2019, 2026), month = draw(writer, 1, 12);
  return (struct day){year, month, draw(writer, 1, 28)};
}

void put(struct row_writer *writer, const char *text) {
  writer->at = stpcpy(writer->at, text);
}

void put_number(struct row_writer *writer, uint64_t value, int width) {
  char digits[20];
  int count = 0;
  for (; value > 0 || count < width; value /= 10) digits[count++] = (char)('0' + value % 10);
  while (count > 0) *writer->at++ = digits[--count];
}

// In the years that are drawn, every fourth is a leap year.
uint64_t put_day(struct row_writer *writer, struct day day) {
  static const int DAYS_BEFORE[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
  put_number(writer, day.year, 4);
  put(writer, "-");
  put_number(writer, day.month, 2);
  put(writer, "-");
  put_number(writer, day.day, 2);
  uint64_t leap_days = (day.year - 1968 - (day.month <= 2)) / 4;
  return (day.year - 1970) * 365 + leap_days + DAYS_BEFORE[day.month - 1] + day.day - 1;
}

uint64_t put_time(struct row_writer *writer, struct day day, const char *joint) {
  uint64_t time = put_day(writer, day);  // in days, then hours, minutes and seconds
  for (int part = 0; part < 3; part++) {
    uint64_t count = part == 0 ? 24 : 60, value = draw(writer, 0, count - 1);
    put(writer, part == 0 ? joint : ":");
    put_number(writer, value, 2);
    time = time * count + value;
  }
  return time;
}

void column_note(struct row_writer *writer, uint64_t key) {
  uint64_t *hash = &writer->digest.hashes[writer->column++];
  *hash = hash_append(*hash, key);
}
