// The names and layouts of types, the limits of options, and text.
#include "kernels/machine/checks/utf8.h"
#include "tests/unit/columns/harness.h"

static const struct {
  const char *name, *format;
  uint32_t bits;
} TYPES[] = {
    {"bool", "b", 1},
    {"int8", "c", 8},
    {"int16", "s", 16},
    {"int32", "i", 32},
    {"int64", "l", 64},
    {"uint64", "L", 64},
    {"float32", "f", 32},
    {"float64", "g", 64},
    {"decimal(1,0)", "d:1,0", 128},
    {"decimal(38,38)", "d:38,38", 128},
    {"date", "tdD", 32},
    {"timestamp", "tsu:", 64},
    {"timestamp(ns)", "tsn:", 64},
    {"timestamp(utc)", "tsu:UTC", 64},
    {"timestamp(ns,utc)", "tsn:UTC", 64},
    {"string", "u", 32},
    {"binary", "z", 32},
    {"json", "u", 32},
};

START_TEST(a_type_keeps_its_name_and_has_arrows_layout) {
  struct column_type type = type_of(TYPES[_i].name);
  char text[TYPE_TEXT_ROOM];
  type_name(type, text);
  ck_assert_str_eq(text, TYPES[_i].name);
  type_format(type, text);
  ck_assert_str_eq(text, TYPES[_i].format);
  ck_assert_uint_eq(type_bits(type), TYPES[_i].bits);
}
END_TEST

START_TEST(a_name_is_taken_from_a_longer_text) {
  const char *text = "timestamp(ns, utc),b:int8>";
  struct column_type type;
  ck_assert(type_take(&text, &type) && type.nanoseconds && type.utc);
  ck_assert_str_eq(text, ",b:int8>");
  ck_assert_int_eq(type_of("decimal(10, 2)").scale, 2);
}
END_TEST

START_TEST(other_names_are_refused) {
  const char *names[] = {"",
                         "int",
                         "int80",
                         "datetime",
                         "timestamp(",
                         "timestamp(ms)",
                         "decimal",
                         "decimal(0,0)",
                         "decimal(39,0)",
                         "decimal(3,4)",
                         "decimal(3,-1)",
                         "decimal(266,1)",
                         "decimal(3,1)x"};
  for (int i = 0; i < COUNT(names); i++) {
    struct column_type type;
    struct failure failure;
    ck_assert_msg(!type_parse(names[i], &type, &failure), "%s", names[i]);
    ck_assert_ptr_nonnull(strstr(failure.message, "decimal(P,S)"));
  }
}
END_TEST

START_TEST(bad_date_formats_are_refused) {
  const char *formats[][2] = {
      {"", "needs %Y"},
      {"%d.%m", "needs %Y"},
      {"%Y %d", "needs %m"},
      {"%Y%", "knows only"},
      {"%Y %j", "knows only"},
      {"%Y %y", "twice"},
      {"%Y%m%d %I", "%p"},
      {"%Y%m%d %H %p", "%I"},
      {"%Y-%M-%d", "needs %m"},
      {"%Y%m%d %H %S", "needs %M"},
      {"%Y%m%d%z", "needs %H"},
      {"%Y______________________________________________________________", "63 bytes"}};
  for (int i = 0; i < COUNT(formats); i++) {
    struct value_options options = options_of("");
    struct failure failure;
    ck_assert(!value_options_set_date_format(&options, formats[i][0], &failure));
    ck_assert_msg(strstr(failure.message, formats[i][1]), "%s: %s", formats[i][0], failure.message);
  }
}
END_TEST

START_TEST(null_texts_fill_their_room_and_no_more) {
  struct value_options options = options_of("");
  struct failure failure;
  struct cell_value value;
  char text[NULL_TEXTS_ROOM] = {0};
  memset(text, 'x', sizeof text - 1);
  ck_assert(value_options_add_null(&options, text, &failure));
  ck_assert_int_eq(convert(text, type_of("string"), &options, &value), CELL_NULL);
  ck_assert(!value_options_add_null(&options, "", &failure));
  ck_assert_int_eq(failure.kind, FAILURE_LIMIT);
}
END_TEST

START_TEST(a_string_is_what_the_utf8_automaton_accepts) {
  const char edges[] =
      "a\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xe1\xed\xef\xf0\xf1\xf4\xf5";
  enum { EDGES = sizeof edges };  // the NUL ends a text early
  struct value_options options = options_of("");
  struct column_type string = type_of("string"), binary = type_of("binary");
  for (int code = 0; code < EDGES * EDGES * EDGES * EDGES; code++) {
    char text[6] = "x";
    for (int i = 1, rest = code; i < 5; i++, rest /= EDGES) text[i] = edges[rest % EDGES];
    enum utf8_state state = UTF8_WHOLE;
    for (const char *at = text; *at; at++) state = utf8_next(state, (uint8_t)*at);
    struct cell_value value;
    EXPECT(
        convert(text, string, &options, &value) == (state == UTF8_WHOLE ? CELL_VALUE : CELL_UNFIT),
        "text %d", code);
    EXPECT(convert(text, binary, &options, &value) == CELL_VALUE, "text %d", code);
  }
}
END_TEST

TCase *type_tests(void) {
  TCase *tests = tcase_create("type");
  tcase_add_loop_test(tests, a_type_keeps_its_name_and_has_arrows_layout, 0, COUNT(TYPES));
  tcase_add_test(tests, a_name_is_taken_from_a_longer_text);
  tcase_add_test(tests, other_names_are_refused);
  tcase_add_test(tests, bad_date_formats_are_refused);
  tcase_add_test(tests, null_texts_fill_their_room_and_no_more);
  tcase_add_test(tests, a_string_is_what_the_utf8_automaton_accepts);
  return tests;
}
