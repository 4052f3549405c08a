#include "tests/socket/trial.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CSV .format = "csv", .header = true
#define SKIP_BAD .invalid = CLEAVE_INVALID_SKIP
#define JSON_TABLE(name) .format = (name), .result = CLEAVE_TABLE, SKIP_BAD

static const struct cleave_table_options WHOLE_AND_PADDED = {sizeof WHOLE_AND_PADDED, .pad = true,
                                                             .whole = true};
static const struct cleave_table_options WHOLE = {sizeof WHOLE, .whole = true};
static const char *const PATHS[] = {"user.name", "tags", NULL};
static const struct cleave_table_options CHOSEN = {sizeof CHOSEN, .columns = PATHS};

static const struct kind {
  struct cleave_options options;
  bool has_range, counts_first;
} KINDS[] = {
    {.options = {.format = "lines", .result = CLEAVE_CHECK}},
    {.options = {.format = "jsonl", .result = CLEAVE_CHECK, .rejects = true}},
    {.options = {CSV, .result = CLEAVE_CHECK, .rejects = true, .explain = true}},
    {.options = {CSV, .result = CLEAVE_CHECK, .explain = true}, .has_range = true},
    {.options = {.format = "lines", .result = CLEAVE_RECORDS, .invalid = CLEAVE_INVALID_FAIL}},
    {.options = {.invalid = CLEAVE_INVALID_FAIL}},
    {.options = {CSV, .result = CLEAVE_SPANS, SKIP_BAD, .strip = true}},
    {.options = {CSV, .result = CLEAVE_RECORDS, SKIP_BAD, .rejects = true, .explain = true}},

    {.options = {.result = CLEAVE_OFFSETS}},
    {.options = {CSV, .result = CLEAVE_SPANS, .strip = true}},
    {.options = {CSV, .result = CLEAVE_COUNT}},
    {.options = {CSV, .result = CLEAVE_RECORDS}},
    {.options = {CSV, .result = CLEAVE_PARTS, .part_size = 5000}},
    {.options = {.format = "lines", .starts_with = {"\\d", 2}, .result = CLEAVE_RECORDS}},
    {.options = {CSV, .result = CLEAVE_RECORDS}, .has_range = true},
    {.options = {.format = "lines", .result = CLEAVE_OFFSETS}, .has_range = true},
    {.options = {.result = CLEAVE_COUNT}, .has_range = true},
    {.options = {CSV, .result = CLEAVE_SUMMARY}, .has_range = true},
    {.options = {CSV, .result = CLEAVE_TABLE, SKIP_BAD, .rejects = true, .explain = true}},
    {.options = {CSV, .result = CLEAVE_TABLE, .table = &WHOLE_AND_PADDED}},
    {.options = {CSV, .result = CLEAVE_TABLE, SKIP_BAD}, .has_range = true},
    {.options = {.machine = "csv-to-tsv", .result = CLEAVE_OUTPUT_BYTES}},
    {.options = {.machine = "newlines", .result = CLEAVE_OUTPUT_INDEXES}},
    {.options = {.machine = "csv-fields", .result = CLEAVE_OUTPUT_BYTES_AND_INDEXES}},
    {.options = {.machine = "csv-to-tsv", .result = CLEAVE_OUTPUT_COUNT}},
    {.options = {CSV, .result = CLEAVE_RECORDS}, .counts_first = true},
    {.options = {CSV, .result = CLEAVE_SPANS}, .has_range = true, .counts_first = true},
    {.options = {.machine = "newlines", .result = CLEAVE_OUTPUT_BYTES}, .counts_first = true},

    {.options = {JSON_TABLE("jsonl"), .rejects = true, .explain = true}},
    {.options = {JSON_TABLE("json"), .table = &WHOLE}},
    {.options = {JSON_TABLE("jsonl"), .table = &CHOSEN}, .has_range = true},
};

static_assert(sizeof KINDS / sizeof *KINDS == TRIALS, "each kind has a trial");

// With a header, line ends in quotes, and rows that lack a field.
static struct blob csv_text(struct random *random, size_t size) {
  struct blob text = blob_of_text("id,note,name\n");
  while (text.size < size) {
    char note[200] = "", row[256];
    random_fill(random, (uint8_t *)note, random_below(random, sizeof note), "aaaaaaaab  ", 11);
    snprintf(row, sizeof row, random_percent(random, 20) ? "%d,\"%s,\nx\"%s\r\n" : "%d,%s%s\n",
             (int)random_below(random, 1000), note, random_percent(random, 3) ? "" : ",Zo\xc3\xab");
    blob_add_text(&text, row);
  }
  return text;
}

// The first record shows all types, so they are the same wherever the text is cut.
static struct blob json_text(struct random *random, size_t size) {
  struct blob text = {0};
  while (text.size < size) {
    char note[200] = "", row[320];
    random_fill(random, (uint8_t *)note, random_below(random, sizeof note), "aaaaaaaab  ", 11);
    snprintf(row, sizeof row,
             "{\"id\":%d,\"tags\":[%s],\"user\":{\"name\":\"%s\\nZo\xc3\xab\"}%s}\n",
             (int)random_below(random, 1000), text.size && random_percent(random, 30) ? "" : "1,2",
             note, text.size && random_percent(random, 3) ? "," : "");
    blob_add_text(&text, row);
  }
  return text;
}

const struct trial_group TRIAL_GROUPS[GROUP_COUNT] = {
    [GROUP_CSV] = {0, CSV_TRIALS, csv_text},
    [GROUP_JSON] = {CSV_TRIALS, TRIALS, json_text},
};

// The buffers come between the two passes, which is the time to meddle.
static bool trial_supply(void *context, uint64_t data_size, uint64_t values_size,
                         struct cleave_output *output) {
  struct trial *trial = context;
  if (data_size) output->data = buffer_create(data_size, CLEAVE_ON_HOST);
  if (values_size) output->values = buffer_create(values_size, CLEAVE_ON_HOST);
  trial->output = *output;
  if (trial->meddle) trial->meddle(trial->fd);
  return true;
}

bool trial_has_range(size_t index) {
  return KINDS[index].has_range;
}

void trial_start(struct trial *trial, size_t index, struct blob input, size_t text_size) {
  const struct kind *kind = &KINDS[index];
  *trial = (struct trial){.index = index,
                          .options = kind->options,
                          .range = {text_size / 4, text_size / 2},
                          .counts_first = kind->counts_first};
  trial->options.struct_size = sizeof trial->options;
  trial->options.range = kind->has_range ? &trial->range : NULL;
  trial->options.supply = kind->counts_first ? trial_supply : NULL;
  trial->options.context = trial;
  trial->right = trial_run(trial, input, FROM_FILE);
  assert_done(&trial->right.error);
}

// The report names the engine once the head has been read.
static struct outcome trial_run_meddling(struct trial *trial, struct blob input) {
  trial->fd = file_holding(input);
  // Or else a change within the clock's tick would leave the time as it is.
  ck_assert_int_eq(futimens(trial->fd, (struct timespec[2]){{.tv_sec = 1}, {.tv_sec = 1}}), 0);
  struct cleave_job *job = job_start(test_client, CLEAVE_FD(trial->fd), &trial->options);
  if (!trial->counts_first) {
    struct cleave_job *ready;
    while (cleave_job_report(job)->engine == CLEAVE_ENGINE_AUTO)
      ck_assert(cleave_wait(test_client, 0, &ready, NULL));
    trial->meddle(trial->fd);
  }
  struct outcome outcome = outcome_of(job, trial->options.result);
  close(trial->fd);
  return outcome;
}

static void buffer_take(struct cleave_buffer *buffer, bool is_filled, struct blob *content) {
  if (!buffer) return;
  if (is_filled) *content = blob_of(cleave_buffer_data(buffer), cleave_buffer_size(buffer));
  cleave_buffer_close(buffer);
}

struct outcome trial_run(struct trial *trial, struct blob input, enum route route) {
  trial->output = (struct cleave_output){0};
  if (trial->counts_first && route == FROM_PIPE) route = FROM_FILE;
  struct outcome outcome =
      trial->meddle ? trial_run_meddling(trial, input) : job_try(input, route, &trial->options);
  buffer_take(trial->output.data, outcome.error.code == CLEAVE_OK, &outcome.data);
  buffer_take(trial->output.values, outcome.error.code == CLEAVE_OK, &outcome.values);
  return outcome;
}

bool trial_judge(const struct trial *trial, const struct outcome *outcome,
                 bool delivers_no_damage) {
  const struct outcome *right = &trial->right;
  const struct cleave_error *error = &outcome->error;
  bool failed = error->code != CLEAVE_OK;
  char what[600];
  snprintf(what, sizeof what, "job %zu in chunks of %d (%s)", trial->index,
           (int)trial->options.chunk_size, failed ? error->message : "done");
  if (error->code > CLEAVE_ERROR_IO) ck_abort_msg("%s: error %d", what, error->code);
  if (failed && !delivers_no_damage) return true;

  struct blob pairs[][2] = {
      {outcome->data, right->data},       {outcome->values, right->values},
      {outcome->faults, right->faults},   {outcome->rejects, right->rejects},
      {outcome->details, right->details}, {outcome->summary, right->summary},
  };
  for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
    if (failed && pairs[i][0].size < pairs[i][1].size) pairs[i][1].size = pairs[i][0].size;
    blob_assert_equal(pairs[i][0], pairs[i][1], what);
  }
  if (!failed && (outcome->report.count != right->report.count ||
                  outcome->report.bad_count != right->report.bad_count)) {
    ck_abort_msg("%s: wrong counts", what);
  }
  return failed;
}
