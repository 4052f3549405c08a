// What the writers of CSV and JSON rows share. A `put_` function writes text.
#pragma once

#include "tests/bench/table_content.h"

#define ONE_OF(writer, ...) \
  ((const char *[]){        \
      __VA_ARGS__}[draw(writer, 0, sizeof(const char *[]){__VA_ARGS__} / sizeof(char *) - 1)])

struct day {
  uint64_t year, month, day;
};

static inline uint64_t draw(struct row_writer *writer, uint64_t low, uint64_t high) {
  return random_between(&writer->random, low, high);
}

struct day day_draw(struct row_writer *writer);

void put(struct row_writer *writer, const char *text);

// With zeros in front, if it has fewer than `width` digits.
void put_number(struct row_writer *writer, uint64_t value, int width);

// Returns the days since 1970.
uint64_t put_day(struct row_writer *writer, struct day day);

// The day, `joint`, and a time that is drawn. Returns the seconds since 1970.
uint64_t put_time(struct row_writer *writer, struct day day, const char *joint);

// Adds the key of the row's next cell to the digest.
void column_note(struct row_writer *writer, uint64_t key);
