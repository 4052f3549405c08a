// The tables in CSV. A `cell_` function writes a whole cell, and notes its value.
#include "tests/bench/table_content.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/bench/table_text.h"
#include "tests/bench/words.h"

static void cell_end(struct row_writer *writer, uint64_t key) {
  column_note(writer, key);
  *writer->at++ = ',';
}

static void cell_end_float(struct row_writer *writer, double value) {
  cell_end(writer, key_of_float(value));
}

static void cell_null(struct row_writer *writer) {
  cell_end(writer, KEY_OF_NULL);
}

static void cell_bool(struct row_writer *writer, bool value) {
  put(writer, value ? "true" : "false");
  cell_end(writer, value);
}

static void cell_integer(struct row_writer *writer, uint64_t value) {
  put_number(writer, value, 1);
  cell_end(writer, value);
}

// With two decimals, less any final zeros beyond `least_decimals`. The division of two exact
// numbers rounds as a parser must.
static void cell_hundredths(struct row_writer *writer, uint64_t value, int least_decimals) {
  put_number(writer, value / 100, 1);
  put(writer, ".");
  put_number(writer, value % 100, 2);
  int decimals = 2;
  for (; decimals > least_decimals && writer->at[-1] == '0'; decimals--) writer->at--;
  if (decimals == 0) writer->at--;
  cell_end_float(writer, (double)value / 100);
}

static void cell_money(struct row_writer *writer, uint64_t below) {
  cell_hundredths(writer, draw(writer, 0, below * 100 - 1), 2);
}

// In the fewest digits that give the same double back.
static void cell_degrees(struct row_writer *writer, double low, double high) {
  double value = low + (high - low) * random_share(&writer->random);
  int digits = 15, size;
  do {
    size = snprintf(writer->at, 32, "%.*g", digits++, value);
  } while (strtod(writer->at, NULL) != value);
  writer->at += size;
  cell_end_float(writer, value);
}

static void cell_date(struct row_writer *writer) {
  cell_end(writer, put_day(writer, day_draw(writer)));
}

static void cell_timestamp(struct row_writer *writer, struct day day) {
  cell_end(writer, put_time(writer, day, " ") * 1000000);
}

static void cell_text(struct row_writer *writer, const char *text) {
  put(writer, text);
  cell_end(writer, key_of_text(text, strlen(text)));
}

static void cell_quoted(struct row_writer *writer, const char *text, const char *end) {
  char *at = writer->at;
  *at++ = '"';
  for (const char *next = text; next < end; next++) {
    if (*next == '"') *at++ = '"';
    *at++ = *next;
  }
  *at++ = '"';
  writer->at = at;
  cell_end(writer, key_of_text(text, end - text));
}

// A letter and 21 hexadecimal digits.
static void cell_id(struct row_writer *writer, char letter) {
  char id[23] = {letter};
  random_fill(&writer->random, (uint8_t *)id + 1, sizeof id - 2, "0123456789abcdef", 16);
  cell_text(writer, id);
}

static void cell_comment(struct row_writer *writer) {
  char text[LONGEST_ROW];
  if (random_percent(&writer->random, 90)) {
    *words_write(text, &writer->random, 2, 9) = '\0';
    cell_text(writer, text);
  } else {
    char *middle = stpcpy(words_write(text, &writer->random, 1, 4), ", ");
    cell_quoted(writer, text, words_write(middle, &writer->random, 1, 4));
  }
}

static void cell_prose(struct row_writer *writer) {
  char text[LONGEST_ROW];
  cell_quoted(writer, text, prose_write(text, &writer->random, draw(writer, 1, 16)));
}

// As TPC-H's lineitem: integers, decimals, dates and short strings.
static void item_write(struct row_writer *writer) {
  static const uint64_t TOPS[] = {60000000, 2000000, 100000, 7, 50};
  for (size_t i = 0; i < sizeof TOPS / sizeof *TOPS; i++) {
    cell_integer(writer, draw(writer, 1, TOPS[i]));
  }
  cell_money(writer, 100000);
  cell_hundredths(writer, draw(writer, 0, 10), 2);
  cell_hundredths(writer, draw(writer, 0, 8), 2);
  cell_text(writer, ONE_OF(writer, "A", "N", "R"));
  cell_text(writer, ONE_OF(writer, "F", "O"));
  for (int i = 0; i < 3; i++) cell_date(writer);
  cell_text(writer, ONE_OF(writer, "DELIVER IN PERSON", "COLLECT COD", "NONE", "TAKE BACK RETURN"));
  cell_text(writer, ONE_OF(writer, "AIR", "FOB", "MAIL", "RAIL", "REG AIR", "SHIP", "TRUCK"));
  cell_comment(writer);
}

static void cells_of_place(struct row_writer *writer) {
  cell_degrees(writer, -74.1, -73.7);
  cell_degrees(writer, 40.5, 40.9);
}

// As taxi trips: timestamps, coordinates of up to 17 digits, and some empty cells.
static void trip_write(struct row_writer *writer) {
  static const uint64_t PASSENGERS[] = {1, 1, 1, 1, 1, 2, 2, 3, 5, 6};
  struct day day = day_draw(writer);
  cell_integer(writer, draw(writer, 1, 2));
  cell_timestamp(writer, day);
  cell_timestamp(writer, day);
  if (random_percent(&writer->random, 3)) {
    cell_null(writer);
  } else {
    cell_integer(writer, PASSENGERS[draw(writer, 0, 9)]);
  }
  cell_hundredths(writer, draw(writer, 0, 2999), 1);
  cells_of_place(writer);
  cell_bool(writer, random_percent(&writer->random, 25));
  cells_of_place(writer);
  cell_integer(writer, draw(writer, 1, 4));
  cell_money(writer, 80);
  cell_hundredths(writer, 50 * draw(writer, 0, 2), 0);
  if (random_percent(&writer->random, 20)) {
    cell_null(writer);
  } else {
    cell_money(writer, 15);
  }
  cell_money(writer, 100);
}

// Long quoted text, with line ends, doubled quotes and some bytes outside ASCII.
static void review_write(struct row_writer *writer) {
  cell_id(writer, 'r');
  cell_id(writer, 'u');
  cell_integer(writer, draw(writer, 1, 5));
  cell_integer(writer, draw(writer, 0, 29));
  cell_timestamp(writer, day_draw(writer));
  cell_prose(writer);
}

// clang-format off
const struct table_content ITEMS = {"items.csv", "csv", item_write, {
    {"order", "int64"}, {"part", "int64"}, {"supplier", "int64"}, {"line", "int64"},
    {"quantity", "int64"}, {"price", "float64"}, {"discount", "float64"}, {"tax", "float64"},
    {"flag", "string"}, {"status", "string"}, {"shipped", "date"}, {"committed", "date"},
    {"received", "date"}, {"instructions", "string"}, {"mode", "string"}, {"comment", "string"}}};

const struct table_content TRIPS = {"trips.csv", "csv", trip_write, {
    {"vendor", "int64"}, {"start", "timestamp"}, {"end", "timestamp"}, {"passengers", "int64"},
    {"distance", "float64"}, {"start_lon", "float64"}, {"start_lat", "float64"}, {"stored", "bool"},
    {"end_lon", "float64"}, {"end_lat", "float64"}, {"payment", "int64"}, {"fare", "float64"},
    {"extra", "float64"}, {"tip", "float64"}, {"total", "float64"}}};

const struct table_content REVIEWS = {"reviews.csv", "csv", review_write, {
    {"review", "string"}, {"user", "string"}, {"stars", "int64"}, {"useful", "int64"},
    {"date", "timestamp"}, {"text", "string"}}};
// clang-format on

void table_write_row(const struct table_content *content, struct row_writer *writer) {
  writer->column = 0;
  content->write_cells(writer);
  writer->at[-1] = '\n';
  writer->digest.rows++;
}
