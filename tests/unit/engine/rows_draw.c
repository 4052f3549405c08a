#include "tests/unit/engine/rows_draw.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define PICK(random, array) ((array)[random_below(random, sizeof(array) / sizeof *(array))])

enum { VALUE_ROOM = 1200 };

enum content { INTEGERS, PRICES, FLOATS, DATES, TIMES, BOOLS, WORDS, PROSE, CONTENTS };

// The midpoint of two doubles fits a long double, so these digits lie at or next to a tie.
static void draw_tie(struct random *random, char *to) {
  double low = ldexp((double)(random_next(random) >> 11), (int)random_below(random, 200) - 150);
  long double middle = ((long double)low + nextafter(low, INFINITY)) / 2;
  snprintf(to, VALUE_ROOM, "%.*Le", (int)random_between(random, 19, 160), middle);
}

static void draw_text(struct random *random, char *to, size_t most) {
  static const char *const pieces[] = {"a",  "word ", "a longer stretch of plain text ",
                                       "\"", ",",     ";",
                                       "|",  "\n",    "\r\n",
                                       "\\", "é",     "中",
                                       "N",  " ",     "7"};
  *to = '\0';
  for (size_t left = random_below(random, most + 1); left > 0; left--)
    to = stpcpy(to, pieces[random_below(random, random_percent(random, 80) ? 3 : 15)]);
}

static void draw_value(struct random *random, enum content content, char *to) {
  uint64_t digits = random_next(random) >> random_between(random, 8, 63);
  const char *sign = random_percent(random, 20) ? "-" : "";
  int year = (int)random_between(random, 1900, 2100), month = (int)random_between(random, 1, 12);
  int day = (int)random_between(random, 1, 28), clock = (int)random_below(random, 24);
  if (content == INTEGERS) sprintf(to, "%s%" PRIu64, sign, digits);
  if (content == PRICES)
    sprintf(to, "%s%.*f", sign, (int)random_below(random, 16), (double)(digits % 99999989) / 977);
  if (content == FLOATS)
    sprintf(to, "%s%.17g", sign, ldexp((double)digits, -(int)random_below(random, 80)));
  if (content == FLOATS && random_percent(random, 10)) draw_tie(random, to);
  if (content == DATES) sprintf(to, "%d-%02d-%02d", year, month, day);
  if (content == TIMES)
    sprintf(to, "%d-%02d-%02d %02d:%02d:%02d", year, month, day, clock, day, 2 * clock);
  if (content == BOOLS) sprintf(to, "%s", *sign ? "true" : "FALSE");
  if (content >= WORDS) draw_text(random, to, content == WORDS ? 3 : 36);
}

// Values that a short path must leave alone.
static const char *const ODD_VALUES[] = {
    "",
    "",
    "NA",
    "-",
    "007",
    "+1",
    "-0",
    "1.",
    ".5",
    "1.5",
    "1,5",
    "1,200",
    "1.200",
    " 4 ",
    "1e3",
    "1.2.3",
    "--1",
    "-.5",
    "1-2",
    "-01.5",
    "9007199254740993.0",
    "1234567890123456",
    "-123456789012345",
    "123456789012345.5",
    "0.1234567890123456",
    "-0.12345678901234x6",
    "00.123456789012345",
    "truE",
    "true ",
    "fals",
    "nan",
    "9007199254740993",
    "9223372036854775808",
    "2023-02-29",
    "2024-02-29",
    "2024-04-31",
    "2024-1x-01",
    "2024/01-01",
    "9999-12-31 23:59:59",
    "2024-01-01 10:60:00",
    "2024-01-01 10.00:00",
    "3/4/2024",
    "2024-01-01 24:00:00",
    "2024-01-01T00:00:00Z",
    "caf\xe9",
    "1\"2",
    "1",
    "\x1a",
};

static void write_quoted(FILE *out, struct random *random, const struct dialect *dialect,
                         const char *value) {
  fputc(dialect->quote, out);
  for (; *value; value++) {
    if (*value == dialect->escape || *value == dialect->quote_escape) fputc(*value, out);
    int escape = dialect->escape != NO_BYTE ? dialect->escape : dialect->quote_escape;
    if (*value == dialect->quote)
      fputc(escape != NO_BYTE && random_percent(random, 70) ? escape : *value, out);
    fputc(*value, out);
  }
  fputc(dialect->quote, out);
}

// Now and then it is written as no writer would, which makes stray quotes and ragged rows.
static void write_value(FILE *out, struct random *random, const struct dialect *dialect,
                        const char *value, uint32_t damage) {
  static const char *const tails[] = {" ", "x", " x", "\\", "\\N", "\"", "\\t"};
  bool needs_quotes = strpbrk(value, "\",;|\r\n\\") || random_percent(random, 5);
  if (dialect->quote != NO_BYTE && needs_quotes && !random_percent(random, damage)) {
    write_quoted(out, random, dialect, value);
  } else {
    fputs(value, out);
  }
  if (random_percent(random, damage)) fputs(PICK(random, tails), out);
}

static void draw_dialect(struct drawn_rows *drawn, struct random *random) {
  static const struct token separators[] = {{1, ","},  {1, ","},  {1, ";"},
                                            {1, "\t"}, {2, "||"}, {1, " "}};
  struct dialect *dialect = &drawn->dialect;
  *dialect = (struct dialect)DIALECT_DEFAULT;
  dialect->separator = PICK(random, separators);
  dialect->quoting = random_below(random, 3);
  if (random_percent(random, 10)) dialect->quote = NO_BYTE;
  if (random_percent(random, 20)) dialect->escape = '\\';
  if (random_percent(random, 20)) dialect->quote_escape = dialect->escape == NO_BYTE ? '\\' : '7';
  dialect->skip_spaces = random_percent(random, 15);
  drawn->schema.syntax = (struct row_syntax){.separator_size = dialect->separator.size,
                                             dialect->quote,
                                             dialect->escape,
                                             dialect->quote_escape,
                                             dialect->skip_spaces,
                                             dialect->quoting == QUOTING_LOOSE,
                                             dialect->quoting == QUOTING_LINE};
  memcpy(drawn->schema.syntax.separator, dialect->separator.bytes, TOKEN_MAX_SIZE);
}

static void draw_column(struct column *column, struct random *random, enum content content,
                        const struct value_options *options) {
  static const char *const types[CONTENTS][3] = {
      [INTEGERS] = {"int64", "int16", "uint64"},
      [PRICES] = {"float64", "decimal(30,15)", "float32"},
      [FLOATS] = {"float64", "float32", "float64"},
      [DATES] = {"date", "timestamp", "string"},
      [TIMES] = {"timestamp", "timestamp(ns)", "timestamp(utc)"},
      [BOOLS] = {"bool", "bool", "int8"},
      [WORDS] = {"string", "binary", "int32"},
      [PROSE] = {"string", "string", "binary"},
  };
  struct column_type type;
  struct failure failure;
  if (random_percent(random, 50) && type_parse(PICK(random, types[content]), &type, &failure)) {
    column_set_type(column, type, options);
    return;
  }
  char value[VALUE_ROOM];
  uint32_t fits = FITS_ALL;
  for (size_t left = random_below(random, 6); left > 0; left--) {
    draw_value(random, content, value);
    fits = cell_fits(raw_cell_of((uint8_t *)value, strlen(value), false), options, fits);
  }
  column_set_fits(column, fits, options);
}

static void draw_schema(struct drawn_rows *drawn, struct random *random, enum content *contents) {
  struct schema *schema = &drawn->schema;
  struct failure failure;
  value_options_init(&schema->options, drawn->dialect.separator.bytes[0]);
  if (random_percent(random, 15)) value_options_add_null(&schema->options, "1", &failure);
  schema->pads = random_percent(random, 20);
  schema->nulls_unfit = random_percent(random, 40);
  schema->keeps_empty = random_percent(random, 20);
  schema->field_count =
      random_between(random, 1, random_percent(random, 10) ? DRAWN_MOST_FIELDS : 6);
  for (uint32_t field = 0; field < schema->field_count; field++) {
    contents[field] = random_below(random, CONTENTS);
    draw_column(&drawn->fields[field], random, contents[field], &schema->options);
    if (schema->column_count > 0 && random_percent(random, 10)) continue;
    uint32_t place = random_below(random, ++schema->column_count);
    drawn->chosen[schema->column_count - 1] = drawn->chosen[place];
    drawn->chosen[place] = field;
  }
  schema->chosen = drawn->chosen;
  schema_measure(schema, drawn->fields);
}

void rows_draw(struct drawn_rows *drawn, struct random *random, size_t row_count) {
  static const char *const line_ends[] = {"\n", "\n", "\r\n", "\r"};
  *drawn = (struct drawn_rows){0};
  enum content contents[DRAWN_MOST_FIELDS] = {0};
  draw_dialect(drawn, random);
  draw_schema(drawn, random, contents);
  const struct token *separator = &drawn->dialect.separator;
  const char *line_end = PICK(random, line_ends);
  uint32_t odd = random_percent(random, 50) ? 8 : 0, damage = random_percent(random, 40) ? 2 : 0;
  FILE *out = open_memstream(&drawn->text, &drawn->size);
  for (size_t row = 0; row < row_count; row++) {
    for (uint32_t field = 0; field < drawn->schema.field_count; field++) {
      char value[VALUE_ROOM];
      draw_value(random, contents[field], value);
      if (field > 0) fwrite(separator->bytes, 1, separator->size, out);
      if (field > 0 && drawn->dialect.skip_spaces) fputc(' ', out);
      write_value(out, random, &drawn->dialect,
                  random_percent(random, odd) ? PICK(random, ODD_VALUES) : value, damage);
    }
    if (row + 1 < row_count || random_percent(random, 50)) fputs(line_end, out);
  }
  fclose(out);
}
