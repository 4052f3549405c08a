// Which CSV dialect the head chooses.
#include <string.h>

#include "tests/unit/sources/harness.h"

enum given {
  HEADER = 1 << 0,
  ONLY_SPLITS = 1 << 1,
  QUOTE = 1 << 2,
  LOOSE = 1 << 3,
  SEPARATOR = 1 << 4,
  VERSION_1 = 1 << 5,
};

enum chosen { RFC_4180, BACKSLASH, PLAIN_TEXT, SPACES };

static const struct example {
  const char *input;
  const char *separator;  // NULL for a tie
  enum chosen chosen;
  enum given given;
  uint32_t given_fields;
  bool warns;
} examples[] = {
    // The bytes in rows of one width.
    {"id;address\n7;\"1 Main St, Apt 2\nOldtown, IL\"\n8;\"2 Elm St, Apt 1\nOldtown, IL\"\n",
     .separator = ";"},
    {"id;price\n1;2,50\n2;3,75\n", .separator = ";"},
    {"Sales, all regions and all products\nid;n\n1;2\n", .separator = ";"},
    {"id,tags\n1,a|b\n2,c|d\n", .separator = ","},
    {"tags\na\nb;c\nd\ne|f\ng\nh\n", .separator = ","},

    // A title or a last row may weigh more than the header.
    {"Sales, north\nid;eur\n1;2,50\n2;3,75\n", ";", .given = HEADER},
    {"a;b;c\nAnn;x;2,50\nBob;y;3,75\nTotal;6,25\n", ";", .given = HEADER},
    {"0,1\nx,a;b\ny,c;d\n", ",", .given = HEADER},

    // Quotes that are out of place.
    {"\"1\";\"LEE, A\"\n\"2\";\"RAY, B\"\n", .separator = ";"},
    {"1;\"a\";2,5\n2;\"b\";3,5\n3;\"c\";1,5\n\"Sum\";7,5\n", .separator = ";"},
    {"1,\t\"a\"\n2,\t\"b\"\n", .separator = "\t"},
    {"1,\"a\",\tx\n2,\"b\",\ty\n", .separator = ","},
    {"Nails;\"a;b\";2,5\nGlue;small tube;3,5\nTape;narrow roll;1,5\nString, no price\n",
     .separator = ";"},
    {"id,tags\n1,a|7\n2,c|8\n3,e|9\n4,g|6\n5,i|\"j\"\n", ",", .given = HEADER},
    {"Parts, 2024\nid;size\n1;5\"\n2;6\"\n", .separator = ";"},
    {"id,note\n1,plain\n2,plain\n3,a;\"b\"\n", .separator = ","},
    {"id|tags\n1|[\"a\",\"b\"]\n2|[\"c\",\"d\"]\n", .separator = "|"},
    {"id\ttext\n1\tHe said, \"hi\"\n2\tShe said, \"no\"\n", .separator = "\t"},

    // Ties.
    {"a,b\tc\x01"
     "d\n",
     .separator = "\x01"},
    {"a,b\tc\n", .separator = "\t"},
    {"a,b;c\nd,e;f\n", .separator = NULL},
    {"a,b;c\nd,e;f\n", ",", .given = ONLY_SPLITS, .warns = true},
    {"a\"\"b,c;d\n", .given = ONLY_SPLITS},
    {"A;x;1,5\nB;y;2,5\n", ";", .given_fields = 3},

    {"id||name\n1||a|b\n", "||", .given = HEADER},
    {"Title\nid||name||n\n1||||2\n", "||", .given = HEADER},
    {"id||name\n1||a\n", .separator = "|"},
    {"id|x||name\n1|2||a\n", "|", .given = HEADER},
    {"Title||\na|b|c\n1||3\n4||6\n", "|", .given = HEADER},

    {"1,\"a \\\"b\\\" c\"\n2,d\n", .separator = ",", BACKSLASH},
    {"1\t\"a \\\"b\\\" c\"\n2\td\n", .separator = "\t", BACKSLASH},
    {"1,\"ends \\\"\"\n2,d\n", .separator = ",", BACKSLASH, SEPARATOR},
    {"1,\"a \\\"b\\\" c\"\n2,d\n", .separator = ",", RFC_4180, LOOSE},
    {"\"C:\\a\\\",1\n\"D:\\\",2\n", .separator = ","},
    {"\"C:\\a\\\",1\n\"x\"y,2\n", .separator = ","},

    {"1\t\"Low\" live\n2\t\"Heroes\"\n", .separator = "\t", PLAIN_TEXT},
    {"1\t\"Best\r\n2\tdull\r\n3\ta 12\" disc\r\n", .separator = "\t", PLAIN_TEXT, SEPARATOR},
    {"1\x01\"open\n2\x01x\n", .separator = "\x01", PLAIN_TEXT},
    {"1\t\"Low\" live\n2\tx\n", .separator = "\t", RFC_4180, QUOTE},
    {"1\t\"Low\" live\n2\tx\n", .separator = "\t", RFC_4180, LOOSE},
    {"1,\"Low\" live\n2,x\n", .separator = ","},
    {"1\t\"Heroes\"\n2\t12\" disc\n", .separator = "\t"},
    {"\"a\"\t\"b\"\n\"1\"\t\"x\"y\n\"2\"\t\"z\"\n", .separator = "\t"},
    {"1\t\"two\nlong lines\"\n2\t\"x\"y\n3\tz\n", .separator = "\t"},

    {"a, b\n1, \"x,y\"\n2,\n", .separator = ",", SPACES},
    {"a; b\n1; 2\n", .separator = ";", SPACES, SEPARATOR},
    {"a, b\n1,\"x,y\"\n", .separator = ",", SPACES},
    {"\"a\",\"b\"\n1, 2\n", .separator = ","},
    {"a, b\n1,2\n", .separator = ","},
    {"a, b\n1, 2\n", .separator = ",", RFC_4180, LOOSE},

    // Release 0.1 counted rows, gave a tie to the comma, and knew no \x01.
    {"id;address\n7;\"1 Main St, Apt 2\nOldtown, IL\"\n8;\"2 Elm St, Apt 1\nOldtown, IL\"\n", ",",
     .given = VERSION_1 | LOOSE},
    {"a,b\tc\n", ",", .given = VERSION_1 | LOOSE},
    {"a\x01"
     "b\n",
     ",", .given = VERSION_1 | LOOSE},
};

static struct source_options options_for(const struct example *example) {
  struct source_options options = options_default();
  options.traits = TRAIT_TEXT | TRAIT_SKIP_LINES | TRAIT_LONE_CR | TRAIT_CSV;
  options.header = example->given & HEADER;
  options.only_splits = example->given & ONLY_SPLITS;
  options.has_quote = example->given & QUOTE;
  options.resumes_version_1 = example->given & VERSION_1;
  options.fields = example->given_fields;
  if (example->given & LOOSE) options.dialect.quoting = QUOTING_LOOSE;
  if (example->given & SEPARATOR) options.dialect.separator = token_of_byte(*example->separator);
  return options;
}

static void expect_choice(const struct example *example, struct bytes bytes, enum way way) {
  struct reading reading = read_all(way, bytes, options_for(example), 4096, 0);
  if (!example->separator) {
    expect_failure(reading, FAILURE_INPUT, "--separator");
    return;
  }
  ck_assert_msg(reading.failure.kind == FAILURE_NONE, "%s", reading.failure.message);
  const struct dialect *dialect = &reading.head.dialect;
  ck_assert_str_eq((const char *)dialect->separator.bytes, example->separator);
  ck_assert_int_eq(dialect->quote, example->chosen == PLAIN_TEXT ? NO_BYTE : '"');
  ck_assert_int_eq(dialect->quote_escape, example->chosen == BACKSLASH ? '\\' : NO_BYTE);
  ck_assert_int_eq(dialect->skip_spaces, example->chosen == SPACES);
  ck_assert_int_eq(strstr(reading.head.warning, "--separator") != NULL, example->warns);
  reading_free(&reading);
}

START_TEST(the_sample_decides_however_it_arrives) {
  const struct example *example = &examples[_i];
  struct bytes bytes = {.data = (uint8_t *)example->input, .size = strlen(example->input)};
  expect_choice(example, bytes, WAY_MEMORY);
  expect_choice(example, bytes, WAY_DRIP);
}
END_TEST

// Each has its `tail` repeated until it is longer than the sample.
static const struct {
  struct example example;
  const char *tail;
} long_examples[] = {
    {{"id\ttitle\n1\t\"Best ever\n", .separator = "\t", PLAIN_TEXT}, "2\tdull\n"},
    {{"id\ttext\n1\t\"A poem\n", .separator = "\t"}, "of many lines\n"},
    {{"id,code\n1,\"int main() {\n", .separator = ","}, "\tstep();\n"},
};

START_TEST(a_quote_may_be_open_at_the_end_of_the_sample) {
  struct bytes bytes = {0};
  bytes_add_text(&bytes, long_examples[_i].example.input);
  while (bytes.size < 70000) bytes_add_text(&bytes, long_examples[_i].tail);
  expect_choice(&long_examples[_i].example, bytes, WAY_FEED);
  bytes_free(&bytes);
}
END_TEST

Suite *test_suite(void) {
  TCase *tests = tcase_create("dialect");
  tcase_add_loop_test(tests, the_sample_decides_however_it_arrives, 0, LENGTH(examples));
  tcase_add_loop_test(tests, a_quote_may_be_open_at_the_end_of_the_sample, 0,
                      LENGTH(long_examples));
  Suite *suite = suite_create("the choice of a dialect");
  suite_add_tcase(suite, tests);
  return suite;
}
