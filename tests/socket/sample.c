// One small writer of records for each format, and the results that follow from their positions.
#include "tests/socket/sample.h"

#include <stdio.h>
#include <string.h>

#include "tests/support/random.h"

struct maker {
  struct sample sample;
  struct random random;
  uint64_t longest_word;
};

static void add(struct maker *maker, const char *text) {
  blob_add_text(&maker->sample.text, text);
}

static void add_maybe(struct maker *maker, uint32_t percent, const char *text) {
  if (random_percent(&maker->random, percent)) add(maker, text);
}

static void add_word(struct maker *maker, const char *alphabet, uint64_t shortest) {
  uint8_t word[64];
  size_t size = random_between(&maker->random, shortest, maker->longest_word);
  random_fill(&maker->random, word, size, alphabet, strlen(alphabet));
  blob_add(&maker->sample.text, word, size);
}

static const char *any_line_end(struct maker *maker) {
  return random_percent(&maker->random, 50) ? "\n" : "\r\n";
}

static void record_begin(struct maker *maker) {
  blob_add_value(&maker->sample.starts, (int64_t)maker->sample.text.size);
}

static void record_end(struct maker *maker, const char *terminator) {
  blob_add_value(&maker->sample.content_ends, (int64_t)maker->sample.text.size);
  add(maker, terminator);
  blob_add_value(&maker->sample.ends, (int64_t)maker->sample.text.size);
}

static void add_newline_record(struct maker *maker) {
  record_begin(maker);
  add_word(maker, "ab \r", 0);
  record_end(maker, "\n");
}

static void add_crlf_record(struct maker *maker) {
  record_begin(maker);
  add_maybe(maker, 20, "\n");
  add_word(maker, "ab\r", 0);
  record_end(maker, "\r\n");
}

static void add_self_overlap_record(struct maker *maker) {
  record_begin(maker);
  if (random_percent(&maker->random, 60)) {
    add_maybe(maker, 50, ":");
    add_word(maker, "ab", 1);
  }
  record_end(maker, "::");
}

static void add_csv_record(struct maker *maker) {
  add_maybe(maker, 10, "\n");
  add_maybe(maker, 10, "#\"note\n");
  record_begin(maker);
  add(maker, "7,");
  if (random_percent(&maker->random, 50)) {
    add(maker, "\"");
    add_word(maker, "a,\n\r#", 0);
    add_maybe(maker, 30, "\"\"\n");
    add(maker, "\"");
  } else {
    add(maker, "5");
    add_word(maker, "ab \"", 0);
  }
  record_end(maker, any_line_end(maker));
}

static void add_log_record(struct maker *maker) {
  record_begin(maker);
  add(maker, "2026-");
  add_word(maker, "ab 1-", 0);
  add_maybe(maker, 30, "\n\tat 2026-");
  add_maybe(maker, 30, "\r\n2026");
  record_end(maker, any_line_end(maker));
}

static void add_line_group_record(struct maker *maker) {
  record_begin(maker);
  for (int line = 0; line < 3; line++) {
    if (line > 0) add(maker, any_line_end(maker));
    add_word(maker, "ACGT@", 1);
  }
  record_end(maker, any_line_end(maker));
}

static void add_closing_line_record(struct maker *maker) {
  record_begin(maker);
  add_word(maker, "ab\n", 0);
  add_maybe(maker, 30, "\n$$$");
  add(maker, "\n$$$$");
  record_end(maker, any_line_end(maker));
}

static void add_jsonl_record(struct maker *maker) {
  add_maybe(maker, 10, " \r\n");
  add_maybe(maker, 20, " \t");
  record_begin(maker);
  add(maker, "[");
  add_word(maker, "1, \"", 0);
  add(maker, "]");
  record_end(maker, any_line_end(maker));
}

static void add_machine_record(struct maker *maker) {
  record_begin(maker);
  add_word(maker, "ab\n", 0);
  add_maybe(maker, 30, "\\;");
  add_maybe(maker, 30, "\\\\");
  add(maker, ";");
  record_end(maker, "");
}

static void add_json_value(struct maker *maker) {
  record_begin(maker);
  uint64_t depth = random_below(&maker->random, 4);
  for (uint64_t i = 0; i < depth; i++) add(maker, i % 2 ? "{\"k\":\n" : "[1, ");
  if (random_percent(&maker->random, 30)) {
    add_word(maker, "123", 1);
  } else {
    add(maker, "\"");
    add_word(maker, "a[]{}, ", 0);
    add_maybe(maker, 30, "\\\"]\\\\");
    add(maker, "\"");
  }
  while (depth-- > 0) add(maker, depth % 2 ? "}" : "]");
  record_end(maker, "");
}

static void add_json_record(struct maker *maker) {
  add_json_value(maker);
  add(maker, random_percent(&maker->random, 50) ? " " : "\r\n");
}

static void add_json_array_record(struct maker *maker) {
  if (maker->sample.starts.size > 0) add(maker, ",");
  add_maybe(maker, 30, "\n ");
  add_json_value(maker);
  add_maybe(maker, 30, " ");
}

static const char CUT_MACHINE[] = "s \";\" s cut\ns \"\\\\\" e\ns any s\ne any s\n";

static const struct {
  void (*add_record)(struct maker *maker);
  const char *head;
  struct cleave_options options;
} KINDS[SAMPLE_KINDS] = {
    [SAMPLE_NEWLINE] = {add_newline_record, "", {0}},
    [SAMPLE_CRLF] = {add_crlf_record, "", {.delimiter = {"\r\n", 2}}},
    [SAMPLE_SELF_OVERLAP] = {add_self_overlap_record, "", {.delimiter = {"::", 2}}},
    [SAMPLE_CSV] = {add_csv_record,
                    "\xef\xbb\xbfid,text\r\n",
                    {.format = "csv", .header = true, .comment = {"#", 1}}},
    [SAMPLE_LOG] = {add_log_record, "", {.format = "lines", .starts_with = {"\\d{4}-", 6}}},
    [SAMPLE_LINE_GROUPS] = {add_line_group_record,
                            "title\n",
                            {.format = "lines", .lines_per_record = 3, .skip_lines = 1}},
    [SAMPLE_CLOSING_LINE] = {add_closing_line_record,
                             "",
                             {.format = "lines", .ends_with = {"\\${4}", 5}}},
    [SAMPLE_JSONL] = {add_jsonl_record, "", {.format = "jsonl"}},
    [SAMPLE_MACHINE] = {add_machine_record,
                        "",
                        {.machine_text = {CUT_MACHINE, sizeof CUT_MACHINE - 1}}},
    [SAMPLE_JSON] = {add_json_record, "", {.format = "json"}},
    [SAMPLE_JSON_ARRAY] = {add_json_array_record, " [", {.format = "json-array"}},
};

struct sample sample_make(enum sample_kind kind, size_t size) {
  struct maker maker = {.random = {test_seed() + size + kind},
                        .longest_word = size < 1000 ? 6 : 60};
  maker.sample.options = KINDS[kind].options;
  maker.sample.options.struct_size = sizeof(struct cleave_options);
  add(&maker, KINDS[kind].head);
  while (maker.sample.text.size < size) KINDS[kind].add_record(&maker);
  if (kind == SAMPLE_JSON_ARRAY) add(&maker, "]\n");
  return maker.sample;
}

// The index of the first record that starts at or after `position`.
static size_t sample_find(const struct sample *sample, uint64_t position) {
  size_t index = 0, count = blob_value_count(sample->starts);
  while (index < count && (uint64_t)blob_value(sample->starts, index) < position) index++;
  return index;
}

static bool record_begins_part(const struct sample *sample, size_t index, uint64_t part_size) {
  return (uint64_t)blob_value(sample->starts, index) / part_size >
         (uint64_t)blob_value(sample->starts, index - 1) / part_size;
}

static void expect_record(struct outcome *expected, const struct sample *sample, size_t index,
                          const struct cleave_options *options) {
  int64_t start = blob_value(sample->starts, index);
  int64_t end = blob_value(options->strip ? sample->content_ends : sample->ends, index);
  expected->report.count++;
  if (options->result == CLEAVE_RECORDS) {
    blob_add(&expected->data, sample->text.data + start, (size_t)(end - start));
    blob_add_value(&expected->values, (int64_t)expected->data.size);
  } else if (options->result != CLEAVE_COUNT) {
    blob_add_value(&expected->values, start);
    if (options->result == CLEAVE_SPANS) blob_add_value(&expected->values, end);
  }
}

struct outcome sample_expect(const struct sample *sample, const struct cleave_options *options) {
  struct cleave_range range = {0, CLEAVE_TO_END};
  if (options->range) range = *options->range;
  size_t first = sample_find(sample, range.offset);
  size_t end =
      sample_find(sample, range.size == CLEAVE_TO_END ? UINT64_MAX : range.offset + range.size);
  uint64_t part_size = options->part_size;
  if (options->parts) part_size = (sample->text.size + options->parts - 1) / options->parts;

  struct outcome expected = {0};
  for (size_t i = first; i < end; i++) {
    if (part_size && i > first && !record_begins_part(sample, i, part_size)) continue;
    expect_record(&expected, sample, i, options);
  }
  if (first < end && (options->result == CLEAVE_OFFSETS || options->result == CLEAVE_PARTS)) {
    bool is_last = end == blob_value_count(sample->starts);
    blob_add_value(&expected.values,
                   is_last ? (int64_t)sample->text.size : blob_value(sample->starts, end));
  }
  return expected;
}

void sample_check(const struct sample *sample, const struct cleave_options *options,
                  const struct outcome *outcome) {
  char what[160];
  snprintf(what, sizeof what, "result %d, strip %d, chunk %d, range %d:%d, carry %d",
           options->result, options->strip, (int)options->chunk_size,
           options->range ? (int)options->range->offset : 0,
           options->range ? (int)options->range->size : -1, options->carry.data != NULL);
  if (outcome->error.code != CLEAVE_OK) ck_abort_msg("%s: %s", what, outcome->error.message);
  struct outcome expected = sample_expect(sample, options);
  blob_assert_equal(outcome->values, expected.values, what);
  blob_assert_equal(outcome->data, expected.data, what);
  if (outcome->report.count != expected.report.count) {
    ck_abort_msg("%s: a count of %d, not %d", what, (int)outcome->report.count,
                 (int)expected.report.count);
  }
}

void sample_run(const struct sample *sample, enum route route,
                const struct cleave_options *options) {
  struct outcome outcome = job_try(sample->text, route, options);
  sample_check(sample, options, &outcome);
  if (outcome.report.engine != test_engine) ck_abort_msg("the job ran on another engine");
}
