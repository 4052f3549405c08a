// What a job says of bad data: the line as an editor counts it, the byte and the cause. The inputs
// are built line by line, so those are known. They are the same however the input is read.
#include <stdio.h>
#include <string.h>

#include "tests/socket/outcome.h"
#include "tests/socket/pack.h"
#include "tests/support/random.h"

static const char *const LINE_ENDS[] = {"\n", "\r\n", "\r"};
enum { MIXED = 3, LINE_END_STYLES };

struct document {
  struct blob text;
  size_t lines;
  int style;  // an index of LINE_ENDS, or MIXED
  struct random random;
};

// Each LF in `text` becomes a line end of the document's style.
static void document_add(struct document *document, const char *text) {
  struct blob *blob = &document->text;
  for (; *text; text++) {
    if (*text != '\n') {
      blob_add(blob, text, 1);
      continue;
    }
    int style =
        document->style == MIXED ? (int)random_below(&document->random, MIXED) : document->style;
    if (style == 0 && blob->size > 0 && blob->data[blob->size - 1] == '\r') style = 1;
    blob_add_text(blob, LINE_ENDS[style]);
    document->lines++;
  }
}

// One of the two, again and again, for `size` bytes or so.
static void document_fill(struct document *document, const char *const records[2], size_t size) {
  for (size += document->text.size; document->text.size < size;)
    document_add(document, records[random_below(&document->random, 2)]);
}

static struct document document_start(int style) {
  return (struct document){.style = style, .random = {test_seed() + (uint64_t)style}};
}

enum wrapping { AS_IT_IS, IN_GZIP, IN_BGZF, IN_UTF16 };

static const struct way {
  enum route route;
  enum wrapping wrapping;
} WAYS[] = {
    {FROM_FILE, AS_IT_IS},        {FROM_PIPE, AS_IT_IS},       {FROM_MEMORY, AS_IT_IS},
    {FROM_HOST_BUFFER, AS_IT_IS}, {FROM_GPU_BUFFER, AS_IT_IS}, {FROM_FILE, IN_GZIP},
    {FROM_FILE, IN_BGZF},         {FROM_PIPE, IN_UTF16},
};

static const uint64_t CHUNK_SIZES[] = {0, 67, 4099};

// Calls `judge` with the outcome of each way, chunk size and range. The last two ranges start at
// and well before `place`.
static void document_run(const struct document *document, struct cleave_options options,
                         uint64_t place, void (*judge)(const struct outcome *, const char *how)) {
  struct blob text = document->text;
  bool is_utf8 = !memchr(text.data, 0xff, text.size);
  const struct blob inputs[] = {text, blob_pack(text, GZIP, &(struct blob){0}),
                                blob_pack(text, BGZF, &(struct blob){0}),
                                is_utf8 ? blob_widen(text) : (struct blob){0}};
  const struct cleave_range *ranges[] = {NULL, &(struct cleave_range){place / 2, text.size},
                                         &(struct cleave_range){place, CLEAVE_TO_END}};
  options.struct_size = sizeof options;
  for (size_t i = 0; i < sizeof WAYS / sizeof *WAYS; i++) {
    const struct way *way = &WAYS[i];
    if (way->route == FROM_GPU_BUFFER && test_engine != CLEAVE_ENGINE_CUDA) continue;
    if (!inputs[way->wrapping].data) continue;
    options.encoding = way->wrapping == IN_UTF16 ? "UTF-16" : NULL;
    for (size_t turn = 0; turn < 3; turn++) {
      options.chunk_size = CHUNK_SIZES[turn];
      options.range = options.machine ? NULL : ranges[(turn + (size_t)document->style) % 3];
      char how[64];
      snprintf(how, sizeof how, "way %zu, turn %zu", i, turn);
      struct outcome outcome = job_try(inputs[way->wrapping], way->route, &options);
      judge(&outcome, how);
    }
  }
}

static char expected_message[sizeof(struct cleave_error)];
static int64_t expected_position;
static struct blob expected_details;

static void judge_error(const struct outcome *outcome, const char *how) {
  const struct cleave_error *error = &outcome->error;
  ck_assert_msg(strcmp(error->message, expected_message) == 0, "%s: got '%s' for '%s'", how,
                error->message, expected_message);
  ck_assert_int_eq(error->position, expected_position);
}

static void judge_details(const struct outcome *outcome, const char *how) {
  assert_done(&outcome->error);
  blob_assert_equal(outcome->details, expected_details, how);
}

#define CSV .format = "csv", .header = true
#define FAIL .invalid = CLEAVE_INVALID_FAIL
#define ROWS {"1,Zo\xc3\xab,2\n", "2,\"two\n\nlines\",3\n\n"}
#define QUOTE_ADVICE                                                                            \
  "give --quoting line to end a row at every line end, --quote none if quotes are plain text, " \
  "or --quote-escape if they are escaped"

// The text is `opening`, good records, `bad`, and good records again unless it `is_last`.
static const struct fault {
  struct cleave_options options;
  const char *opening, *good[2], *bad;
  const char *before_byte, *after_byte;  // the message, behind the line
  bool is_last;
} FAULTS[] = {
    {.options = {CSV, .result = CLEAVE_COUNT},
     "Sales,,\n\n,,\nid,name,qty\n",
     ROWS,
     "3,\"open,4\n5,\"x\",6\n",
     "text follows the closing quote of a field that spans lines, in the record that starts at",
     ": a stray quote may have joined rows; " QUOTE_ADVICE},
    {.options = {CSV, .skip_lines = 3, .result = CLEAVE_SPANS},
     "\"\n\nx\nid,\"na\nme\",qty\n",
     ROWS,
     "3,\"open,4\n5\n",
     "the input ends inside a quoted field, in the record that starts at",
     ": if the input is whole, " QUOTE_ADVICE,
     .is_last = true},
    {.options = {.machine = "csv-to-tsv", .result = CLEAVE_OUTPUT_BYTES},
     "sep=,\n",
     ROWS,
     "\"a\nb\",\"x\"y,4\n",
     "text follows a closing quote, in the record that starts at",
     ": give --quote none if quotes are plain text, --quote-escape if they are escaped, or "
     "--quoting loose to keep such text; cleave check --quoting line lists these rows"},
    {.options = {CSV, FAIL, .comment = {"#", 1}, .result = CLEAVE_COUNT},
     "# one\n# two\nSales\nid,name,qty\n",
     ROWS,
     "\"a\nb\",4\n",
     "the record that starts at",
     " is bad: fields: expected 3 fields, found 2"},
    {.options = {CSV, FAIL, .result = CLEAVE_RECORDS, .max_record_size = 30},
     "id,name,qty\n",
     ROWS,
     "3,\"a row\nof more than\nthirty bytes\",4\n",
     "the record that starts at",
     " is longer than --max-record-size (30 bytes)"},
    {.options = {.format = "lines", .skip_lines = 1, FAIL},
     "\xff\n",
     {"one\n", "\n"},
     "ab\xff\n",
     "the record that starts at",
     " is bad: utf8: expected UTF-8, found the byte 0xff at column 3; if the input has another "
     "encoding, give --encoding"},
    {.options = {.format = "lines", .lines_per_record = 2},
     "",
     {"a\nb\n", "c\n\n"},
     "d\n",
     "the last record has fewer than 2 lines, in the record that starts at",
     ": the input may be cut short, or an earlier record may have another number of lines",
     .is_last = true},
    {.options = {.format = "json-array", .result = CLEAVE_RECORDS},
     "\n[\n",
     {"1,", "{\n\"a\": 2\n},\n"},
     ",3]",
     "the array has an extra comma, at",
     "",
     .is_last = true},
    {.options = {.format = "json", .result = CLEAVE_COUNT},
     "",
     {"1 ", "{\n\"a\": 2\n}\n"},
     "[\n1,\n",
     "the input ends inside a JSON value, in the record that starts at",
     "",
     .is_last = true},
};

// Some faults lie within the sample, and some behind it.
START_TEST(an_error_gives_the_line_the_byte_and_the_cause) {
  const struct fault *fault = &FAULTS[_i];
  for (int style = 0; style < LINE_END_STYLES; style++) {
    struct document document = document_start(style);
    document_add(&document, fault->opening);
    document_fill(&document, fault->good, (style + _i) % 4 ? 5000 : 140000);
    expected_position = (int64_t)document.text.size;
    snprintf(expected_message, sizeof expected_message, "line %zu: %s byte %zu%s",
             document.lines + 1, fault->before_byte, document.text.size, fault->after_byte);
    document_add(&document, fault->bad);
    if (!fault->is_last) document_fill(&document, fault->good, 5000);
    document_run(&document, fault->options, (uint64_t)expected_position, judge_error);
  }
}
END_TEST

static void expect_detail(const struct document *document, const char *detail) {
  char line[256];
  snprintf(line, sizeof line, "%zu: %s\n", document->lines + 1, detail);
  blob_add_text(&expected_details, line);
}

#define NO_UTF8                                                                                \
  "utf8: expected UTF-8, found the byte 0xff at column 6; if the input has another encoding, " \
  "give --encoding"

START_TEST(a_header_that_is_not_utf8_has_its_line) {
  struct document document = document_start(_i);
  document_add(&document, "Sales,,\n\n");
  uint64_t place = document.text.size;
  expected_position = (int64_t)place;
  snprintf(expected_message, sizeof expected_message,
           "line 3: the record that starts at byte %zu is bad: " NO_UTF8, document.text.size);
  expected_details = (struct blob){0};
  expect_detail(&document, NO_UTF8);
  document_add(&document, "id,na\xffme,qty\n");
  document_fill(&document, (const char *const[])ROWS, 5000);
  document_run(&document, (struct cleave_options){CSV, FAIL}, place, judge_error);
  document_run(&document, (struct cleave_options){CSV, .result = CLEAVE_CHECK, .explain = true},
               place, judge_details);
}
END_TEST

START_TEST(explanations_give_each_bad_record_s_line) {
  static const char *const bad[][2] = {
      {"\"a\nb\",4\n", "fields: expected 3 fields, found 2"},
      {"1,2,3,4\n", "fields: expected 3 fields, found 4"},
      {"6,\"a\"b,7\n",
       "quote: expected a separator or a line end after the closing quote, found 'b' at column 6"},
  };
  struct document document = document_start(_i);
  document_add(&document, _i % 2 ? "Sales,,\n\nid,name,qty\n" : "\"\nx\nid,name,qty\n");
  document_fill(&document, (const char *const[])ROWS, 10000);
  uint64_t place = document.text.size;
  expected_details = (struct blob){0};
  while (document.text.size < 150000) {
    const char *const *record = bad[random_below(&document.random, 3)];
    expect_detail(&document, record[1]);
    document_add(&document, record[0]);
    document_fill(&document, (const char *const[])ROWS, random_below(&document.random, 300));
  }
  struct cleave_options options = {CSV, .skip_lines = _i % 2 ? 0 : 2, .explain = true};
  options.result = _i < 2 ? CLEAVE_CHECK : CLEAVE_RECORDS;
  options.invalid = _i < 2 ? CLEAVE_INVALID_KEEP : CLEAVE_INVALID_SKIP;
  document_run(&document, options, place, judge_details);
}
END_TEST

static const struct naming {
  struct cleave_options options;
  const char *input, *format;
  uint64_t count;
} NAMINGS[] = {
    {{.name = "x.csv"}, "1,\"a\nb\"\n", "csv", 1},
    {{.name = "a.json/X.TSV.Gz"}, "1\t\"a\nb\"\n", "csv", 1},
    {{.name = "x.ndjson.zst"}, "1\n\n2\n", "jsonl", 2},
    {{.name = "x.json"}, "[1,2]\n[3]\n", "jsonl", 2},
    {{.name = "x.json.xz"}, "[1,2,3]\n", "json-array", 3},
    {{.name = "x.json"}, "{\n\"a\":1\n}\n", "json", 1},
    {{.name = "x.json", .skip_lines = 1}, ")]}'\n[1,2,3]\n", "json-array", 3},
    {{.name = "x.json", .empty = CLEAVE_EMPTY_SKIP}, "[1,2,3]\n", "json-array", 3},
    {{.name = "x.json", .empty = CLEAVE_EMPTY_KEEP}, "1\n\n2\n", "jsonl", 3},
    {{.name = "x.csv.txt"}, "1,\"a\nb\"\n", "delimited", 2},
    {{.name = "x.txt", .fields = 2}, "1,\"a\nb\"\n", "csv", 1},
    {{.name = "x.csv", .delimiter = {"\n", 1}}, "1,\"a\nb\"\n", "delimited", 2},
    {{.name = "x.csv", .format = "lines"}, "1,\"a\nb\"\n", "lines", 2},
};

START_TEST(the_report_gives_the_format_that_the_name_chose) {
  const struct naming *naming = &NAMINGS[_i];
  struct cleave_options options = naming->options;
  options.struct_size = sizeof options;
  options.result = CLEAVE_COUNT;
  for (enum route route = FROM_FILE; route <= FROM_HOST_BUFFER; route++) {
    struct outcome outcome = job_run(blob_of_text(naming->input), route, &options);
    ck_assert_str_eq(outcome.format.data, naming->format);
    ck_assert_uint_eq(outcome.report.count, naming->count);
  }
}
END_TEST

void messages_add_tests(TCase *tests) {
  tcase_add_loop_test(tests, an_error_gives_the_line_the_byte_and_the_cause, 0,
                      sizeof FAULTS / sizeof *FAULTS);
  tcase_add_loop_test(tests, a_header_that_is_not_utf8_has_its_line, 0, LINE_END_STYLES);
  tcase_add_loop_test(tests, explanations_give_each_bad_record_s_line, 0, LINE_END_STYLES);
  tcase_add_loop_test(tests, the_report_gives_the_format_that_the_name_chose, 0,
                      sizeof NAMINGS / sizeof *NAMINGS);
}
