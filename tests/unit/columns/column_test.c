// Columns whose types and values are fixed.
#include <inttypes.h>
#include <time.h>

#include "tests/unit/columns/harness.h"

// Cells and values stand between bars. `_` is null, and `!` does not fit.
struct fact {
  const char *flags, *cells, *type, *values;
  const char *warning;  // part of it
};

#define FACT(flags_, cells_, type_, ...) \
  {.flags = (flags_), .cells = (cells_), .type = (type_), .values = __VA_ARGS__}

static const struct fact INFERRED[] = {
    FACT("", "1|\"2\"| 3 |0|-7", "int64", "1|2|3|0|-7"),
    FACT("", "1234.50|2.025e1|1", "float64", "1234.5|20.25|1"),
    FACT("", "\"1,234.50\"|20.25|\"1,000\"", "float64", "1234.5|20.25|1000"),
    FACT(";", "1.234,50|20,25", "float64", "1234.5|20.25"),
    FACT(";", "1.299,90|4,50", "float64", "1299.9|4.5"),
    FACT(";", "1\u202f234,5|1\u00a0000|2 000", "float64", "1234.5|1000|2000"),
    FACT(";", "1.200|2.5", "float64", "1.2|2.5"),
    FACT(";", "0,200|1,200", "float64", "0.2|1.2"),
    FACT(";", "1,5|2.5", "string", "1,5|2.5"),
    FACT(";", "1.200|3", "string", "1.200|3", .warning = "--thousands"),
    FACT(";", "1.200|1,5", "string", "1.200|1,5", .warning = "--thousands"),
    FACT(";|--thousands", "1.200|3", "int64", "1200|3"),
    FACT(";|--thousands", "1.200|1,200", "string", "1.200|1,200", .warning = "--decimal"),
    FACT(";|--decimal=.", "1.200|3", "float64", "1.2|3"),
    FACT("", "1.200|3", "float64", "1.2|3"),
    FACT("", "1,200|3", "string", "1,200|3", .warning = "--thousands"),
    FACT("", "3,7", "string", "3,7"),
    FACT("--decimal=,", "3,7", "float64", "3.7"),
    FACT("--thousands", "1,23,456", "string", "1,23,456"),
    FACT("", "02134|10001", "string", "02134|10001"),
    FACT("", "+4712|4713", "string", "+4712|4713"),
    FACT("", "0412e3", "string", "0412e3"),
    FACT("", "7e1234", "string", "7e1234"),
    FACT("", "0x10|0x1F", "string", "0x10|0x1F"),
    FACT("", "+1.5|-2", "float64", "1.5|-2"),
    FACT("", "9223372036854775807||-9223372036854775808", "int64",
         "9223372036854775807|_|-9223372036854775808"),
    FACT("", "9007199254740993|0.5|1", "string", "9007199254740993|0.5|1"),
    FACT("", "9007199254740992|0.5", "float64", "9007199254740992|0.5"),
    FACT("", "9223372036854775808|1|2", "string", "9223372036854775808|1|2"),
    FACT("",
         "0.3|1.7976931348623157e308|5e-324|9007199254740993.0000000000000000000001|.5|-Inf|NaN",
         "float64",
         "0.3|1.797693134862316e+308|4.940656458412465e-324|9007199254740994|0.5|-inf|nan"),
    FACT("", "NA|NO|SE", "string", "NA|NO|SE"),
    FACT("", "n/a|3|\"\"|  |#N/A|\"Null\"|none|\\N", "int64", "_|3|_|_|_|_|_|_"),
    FACT("", "Nan|Inf|Nan", "string", "Nan|Inf|Nan"),
    FACT("", "\"\"||x| y ", "string", "|_|x| y "),
    FACT("", "NA||NULL", "string", "NA|_|NULL"),
    FACT("--null=-", "-|1|\"\"", "int64", "_|1|_"),
    FACT("--null=-", "-|\"-\"", "string", "_|-"),
    FACT("--null=-", "NA|1", "string", "NA|1"),
    FACT("--null=?|--null=-999", " -999|true|?", "bool", "_|true|_"),
    FACT("", "TRUE|false", "bool", "true|false"),
    FACT("", "true|0", "string", "true|0"),
    FACT("", "1|0", "int64", "1|0"),
    FACT("", "2024-02-29|2024/1/31| 2024-01-13", "date", "2024-02-29|2024-01-31|2024-01-13"),
    FACT("", "2023-02-29", "string", "2023-02-29"),
    FACT(";", "13.01.2024|03.02.2024", "date", "2024-01-13|2024-02-03"),
    FACT("", "13 Jan 2024|03 FEB 2024|31-Jan-2024|Jan 31, 2024", "date",
         "2024-01-13|2024-02-03|2024-01-31|2024-01-31"),
    FACT("", "1/13/2024|2/3/2024", "date", "2024-01-13|2024-02-03"),
    FACT("", "03/04/2024|25/12/2024", "date", "2024-04-03|2024-12-25"),
    FACT("", "03/04/2024|05/06/2024", "string", "03/04/2024|05/06/2024", .warning = "--date-order"),
    FACT("", "13/04/2024|04/13/2024", "string", "13/04/2024|04/13/2024"),
    FACT("--date-order=mdy", "03/04/2024", "date", "2024-03-04"),
    FACT("--date-order=mdy", "03/04/2024|13/04/2024", "string", "03/04/2024|13/04/2024"),
    FACT("", "2024-01-02|2024-01-02 9:05", "timestamp", "2024-01-02T00:00:00|2024-01-02T09:05:00"),
    FACT("", "2024-03-31 01:30:00.25+01|2024-03-31T02:00Z", "timestamp(utc)",
         "2024-03-31T00:30:00.250000000|2024-03-31T02:00:00"),
    FACT("", "1969-12-31T23:59:59.123456789|1970-01-01 00:00:00", "timestamp(ns)",
         "1969-12-31T23:59:59.123456789|1970-01-01T00:00:00"),
    FACT("", "2024-01-01T00:00Z|2024-01-01T00:00", "string", "2024-01-01T00:00Z|2024-01-01T00:00"),
    FACT("", "1/31/2024 12:05 AM|2/1/2024 1:00:30 pm", "timestamp",
         "2024-01-31T00:05:00|2024-02-01T13:00:30"),
    FACT("", "9999-12-31 0:00:00.1234560", "timestamp", "9999-12-31T00:00:00.123456000"),
    FACT("", "9999-12-31|2024-01-01 0:00:00.1234567", "string",
         "9999-12-31|2024-01-01 0:00:00.1234567"),
    FACT("--date-format=%d.%m.%y", "31.01.24|2024-02-01", "date", "2024-01-31|2024-02-01"),
    FACT("--date-format=%d/%m/%Y", "03/04/2024|12/25/2024", "string", "03/04/2024|12/25/2024"),
    FACT("--date-format=%b %Y", "Feb 2024", "date", "2024-02-01"),
    FACT("--date-format=%Y%m%d", "20240131", "int64", "20240131"),
    FACT("--date-format=%y%m%d", "240131|090131", "date", "2024-01-31|2009-01-31"),
    FACT("--date-format=%y%m%d %H%M%S,%f", "240131 010203,0000005", "timestamp(ns)",
         "2024-01-31T01:02:03.000000500"),
};

// With no help from inference.
static const struct fact GIVEN[] = {
    FACT("", "007|+8|1.0|1e2|-|1 2|NA", "int16", "7|8|!|!|!|!|_"),
    FACT("", "1|300", "int8", "1|!"),
    FACT("", "0|1|2|01|tRUE|yes", "bool", "false|true|!|!|true|!"),
    FACT("", "12.5|-0.25|1.250|1.255|10000|nan|0e99|1e-99", "decimal(6,2)",
         "1250|-25|125|!|!|!|0|!"),
    FACT("", "1,234.5|1,234|1e|.|1e5x|infinit|0x10", "float64", "1234.5|!|!|!|!|!|!"),
    FACT(";", "1,5|1.5|1.200|1,200|1.200,5|1,200.5|7", "float64", "1.5|1.5|!|!|1200.5|1200.5|7"),
    FACT(";|--thousands", "1.200|1,200|1 200|1.20|1.200 000", "int32", "1200|1200|1200|!|!"),
    FACT("", "1|NA||caf\xe9", "string", "1|NA|_|!"),
    FACT("", "25/12/2024|12/25/2024|03/04/2024|04/04/2024|2024-01-01 0:00|0000-01-01", "date",
         "2024-12-25|2024-12-25|!|2024-04-04|!|!"),
    FACT("--date-format=%Y%m%d", "20240131|2024111", "date", "2024-01-31|!"),
    FACT("", "2024-01-02T03:04:05+02:00|2024-01-02T03:04|2024-01-02|2024-01-02T03:04+24",
         "timestamp(utc)", "2024-01-02T01:04:05|!|!|!"),
    FACT("",
         "2024-01-02 0:00Z|2024-01-02 24:00|2024-01-02 23:59:60|2024-01-02 0:00 AM|2024-01-02 "
         "0:00:00.0000001",
         "timestamp", "!|!|!|!|!"),
    FACT("", "2262-04-11 23:47:16.854775807|2262-04-11 23:47:16.854775808", "timestamp(ns)",
         "2262-04-11T23:47:16.854775807|!"),
    FACT("", "1677-09-21 00:12:43.145224192|1677-09-21 00:12:43.145224191", "timestamp(ns)",
         "1677-09-21T00:12:43.145224192|!"),
};

static int split_cells(const char *text, struct raw_cell cells[SAMPLE_CELLS]) {
  char copy[400], *rest = copy;
  int count = 0;
  snprintf(copy, sizeof copy, "%s", text);
  for (char *cell; (cell = strsep(&rest, "|")); count++) {
    bool quoted = *cell == '"';
    if (quoted) cell[strlen(cell) - 1] = 0;
    cells[count] = guarded_cell(cell + quoted, count, true);
    cells[count].quoted = quoted;
  }
  return count;
}

static void print_moment(FILE *out, struct column_type type, int64_t value) {
  int64_t unit = type.kind == TYPE_DATE ? 86400000000000 : type.nanoseconds ? 1 : 1000;
  __int128 nanoseconds = (__int128)value * unit;
  int fraction = (int)((nanoseconds % 1000000000 + 1000000000) % 1000000000);
  time_t seconds = (time_t)((nanoseconds - fraction) / 1000000000);
  struct tm when;
  char text[40];
  strftime(text, sizeof text, type.kind == TYPE_DATE ? "%F" : "%FT%T", gmtime_r(&seconds, &when));
  fputs(text, out);
  if (fraction) fprintf(out, ".%09d", fraction);
}

static void print_value(FILE *out, struct column_type type, struct raw_cell cell, uint64_t bits) {
  double real;
  memcpy(&real, &bits, sizeof real);
  if (type_is_text(type)) {
    fwrite(cell.text.at, 1, slice_size(cell.text), out);
  } else if (type.kind == TYPE_BOOL) {
    fputs(bits ? "true" : "false", out);
  } else if (type.kind == TYPE_FLOAT64) {
    fprintf(out, "%.16g", real);
  } else if (type.kind == TYPE_DATE || type.kind == TYPE_TIMESTAMP) {
    print_moment(out, type, (int64_t)bits);
  } else {
    fprintf(out, "%" PRId64, (int64_t)bits);
  }
}

static void check_values(const struct fact *fact, struct spelling spelling) {
  struct value_options options = options_of(fact->flags);
  struct column_type type = type_of(fact->type);
  struct raw_cell cells[SAMPLE_CELLS];
  char values[400] = {0};
  FILE *out = fmemopen(values, sizeof values, "w");
  for (int i = 0, count = split_cells(fact->cells, cells); i < count; i++) {
    struct cell_value value;
    enum cell_result result = cell_convert_on_host(cells[i], type, spelling, &options, &value);
    if (i > 0) fputc('|', out);
    if (result == CELL_VALUE) print_value(out, type, cells[i], value.low);
    if (result != CELL_VALUE) fputc(result == CELL_NULL ? '_' : '!', out);
  }
  fclose(out);
  ck_assert_str_eq(values, fact->values);
}

START_TEST(an_inferred_type) {
  const struct fact *fact = &INFERRED[_i];
  struct value_options options = options_of(fact->flags);
  struct raw_cell cells[SAMPLE_CELLS];
  int count = split_cells(fact->cells, cells);
  struct inference found = infer_from_cells(cells, count, &options);
  char name[TYPE_TEXT_ROOM];
  type_name(found.type, name);
  ck_assert_msg(strcmp(name, fact->type) == 0, "%s is %s", fact->cells, name);
  ck_assert(fact->warning ? found.warning && strstr(found.warning, fact->warning) : !found.warning);
  ck_assert_pstr_eq(compare_with_itself(cells, count, &options), NULL);
  check_values(fact, found.spelling);
}
END_TEST

START_TEST(a_given_type) {
  check_values(&GIVEN[_i], options_of(GIVEN[_i].flags).spelling);
}
END_TEST

TCase *column_tests(void) {
  TCase *tests = tcase_create("column");
  tcase_add_loop_test(tests, an_inferred_type, 0, COUNT(INFERRED));
  tcase_add_loop_test(tests, a_given_type, 0, COUNT(GIVEN));
  return tests;
}
