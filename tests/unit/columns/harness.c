#include "tests/unit/columns/harness.h"

#include "tests/support/guarded.h"

Suite *test_suite(void) {
  Suite *suite = suite_create("columns");
  TCase *cases[] = {type_tests(), integer_tests(), float_tests(),
                    date_tests(), column_tests(),  random_tests()};
  for (int i = 0; i < COUNT(cases); i++) {
    tcase_set_timeout(cases[i], 120);
    suite_add_tcase(suite, cases[i]);
  }
  return suite;
}

static bool apply_flag(struct value_options *options, const char *flag) {
  struct failure failure;
  const char *value = strchr(flag, '=');
  if (!value)
    return strcmp(flag, ";") == 0 || (options->spelling.groups = !strcmp(flag, "--thousands"));
  value++;
  if (strstr(flag, "--null=")) return value_options_add_null(options, value, &failure);
  if (strstr(flag, "--date-format="))
    return value_options_set_date_format(options, value, &failure);
  if (strstr(flag, "--decimal=")) return (options->spelling.mark = *value);
  options->spelling.order = strcmp(value, "dmy") == 0 ? ORDER_DMY : ORDER_MDY;
  return strstr(flag, "--date-order=");
}

struct value_options options_of(const char *flags) {
  struct value_options options;
  value_options_init(&options, *flags == ';' ? ';' : ',');
  char copy[200], *rest;
  snprintf(copy, sizeof copy, "%s", flags);
  for (char *flag = strtok_r(copy, "|", &rest); flag; flag = strtok_r(NULL, "|", &rest)) {
    EXPECT(apply_flag(&options, flag), "bad flag %s", flag);
  }
  return options;
}

struct column_type type_of(const char *name) {
  struct column_type type;
  struct failure failure;
  EXPECT(type_parse(name, &type, &failure), "bad type %s", name);
  return type;
}

struct raw_cell guarded_cell(const char *text, int place, bool guard_after) {
  enum { ROOM = 8192 };
  static uint8_t *rooms[SAMPLE_CELLS][2];
  uint8_t **room = &rooms[place][guard_after];
  if (!*room) *room = guarded_allocate(ROOM, guard_after ? GUARD_AFTER : GUARD_BEFORE);
  size_t size = strlen(text);
  EXPECT(size <= ROOM, "a cell of %zu bytes", size);
  uint8_t *start = guard_after ? *room + ROOM - size : *room;
  for (size_t i = 0; i < size; i++) start[i] = text[i];
  return raw_cell_of(start, size, false);
}

enum cell_result convert(const char *text, struct column_type type,
                         const struct value_options *options, struct cell_value *value) {
  struct cell_value other;
  struct spelling spelling = options->spelling;
  enum cell_result result =
      cell_convert_on_host(guarded_cell(text, 0, true), type, spelling, options, value);
  EXPECT(cell_convert_on_host(guarded_cell(text, 0, false), type, spelling, options, &other) ==
                 result &&
             other.low == value->low && other.high == value->high,
         "'%s' depends on its place", text);
  EXPECT(result == CELL_VALUE || (value->low == 0 && value->high == 0), "'%s' left bits", text);
  return result;
}
