// Builds the workloads: splits from samples, and the other jobs from pieces with a known output.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/service/workload.h"
#include "tests/socket/pack.h"
#include "tests/socket/sample.h"
#include "tests/support/random.h"

enum { PLAIN = PACKINGS, MAX_PIECES = 4 };

static const struct split {
  enum sample_kind kind;
  enum cleave_result result;
  enum route route;
  int packing;
  bool has_range, counts_first;
} SPLITS[] = {
    {SAMPLE_NEWLINE, CLEAVE_OFFSETS, FROM_FILE, PLAIN, false, false},
    {SAMPLE_NEWLINE, CLEAVE_COUNT, FROM_GPU_BUFFER, PLAIN, false, false},
    {SAMPLE_CRLF, CLEAVE_RECORDS, FROM_PIPE, PLAIN, false, false},
    {SAMPLE_SELF_OVERLAP, CLEAVE_SPANS, FROM_MEMORY, PLAIN, false, false},
    {SAMPLE_CSV, CLEAVE_OFFSETS, FROM_FILE, PLAIN, true, false},
    {SAMPLE_CSV, CLEAVE_RECORDS, FROM_FILE, BGZF, false, false},
    {SAMPLE_CSV, CLEAVE_SPANS, FROM_GPU_BUFFER, PLAIN, false, true},
    {SAMPLE_CSV, CLEAVE_PARTS, FROM_HOST_BUFFER, PLAIN, false, false},
    {SAMPLE_LOG, CLEAVE_OFFSETS, FROM_PIPE, GZIP, false, false},
    {SAMPLE_LINE_GROUPS, CLEAVE_SPANS, FROM_FILE, PLAIN, true, false},
    {SAMPLE_CLOSING_LINE, CLEAVE_COUNT, FROM_FILE, ZSTD, false, false},
    {SAMPLE_JSONL, CLEAVE_RECORDS, FROM_HOST_BUFFER, PLAIN, true, false},
    {SAMPLE_MACHINE, CLEAVE_OFFSETS, FROM_FILE, PLAIN, false, true},
    {SAMPLE_JSON, CLEAVE_SPANS, FROM_MEMORY, PLAIN, true, false},
    {SAMPLE_JSON_ARRAY, CLEAVE_RECORDS, FROM_FILE, PLAIN, false, false},
};

static const char SHOUT[] = "a \"x\" b \"X\" $\na any a $\nb \"x\" b\nb any a \"!\" $\n";

static const struct cleave_table_options SCANNED = {sizeof SCANNED, .no_header = true};
static const struct cleave_table_options WHOLE = {sizeof WHOLE, .no_header = true, .whole = true};
static const char *const PATHS[] = {"u.n", "u", NULL}, *const TYPES[] = {"u.n", "list<int64>",
                                                                         NULL};
static const struct cleave_table_options KEPT = {sizeof KEPT, .whole = true};
static const struct cleave_table_options CHOSEN = {sizeof CHOSEN, .columns = PATHS, .types = TYPES};

static const struct rewrite {
  struct cleave_options options;
  enum route route;
  bool counts_first;
  struct {
    const char *input, *output;
  } pieces[MAX_PIECES];
} REWRITES[] = {
#define MACHINE(name) .machine = (name), .result = CLEAVE_OUTPUT_BYTES
#define SKIPPING(name) .format = (name), .result = CLEAVE_RECORDS, .invalid = CLEAVE_INVALID_SKIP
    {{MACHINE("jsonl-minify")},
     FROM_FILE,
     false,
     {{"{ \"a b\": [1, 2] }\n", "{\"a b\":[1,2]}\n"}, {"  \"\\\" \"\n", "\"\\\" \"\n"}}},
    {{MACHINE("jsonl-tokens")},
     FROM_FILE,
     false,
     {{"{\"a\":[1,\"]\"]}\n", "{Kk[VvSs]}\n"}, {"[[[[true]]]]\n", "[[[[Vv]]]]\n"}}},
    {{MACHINE("json-brackets")},
     FROM_GPU_BUFFER,
     true,
     {{"{\"a\":\"[\\\"{\"} ", "{}"}, {"[1,[2]]", "[[]]"}}},
    {{MACHINE("csv-to-tsv"), .separator = {",", 1}},
     FROM_PIPE,
     false,
     {{"a,\"b\nc\"\n", "a\tb\\nc\n"}, {",\"\"\r\n", "\\N\t\n"}}},
    {{MACHINE("newlines"), .encoding = "ISO-8859-1"},
     FROM_FILE,
     false,
     {{"caf\xe9\r\n", "caf\xc3\xa9\n"}, {"tea\r", "tea\n"}}},
    {{.machine_text = {SHOUT, sizeof SHOUT - 1}, .result = CLEAVE_OUTPUT_BYTES},
     FROM_HOST_BUFFER,
     true,
     {{"axxxb", "aXx!b"}, {"plain", "plain"}}},
    {{SKIPPING("jsonl"), .rejects = true},
     FROM_FILE,
     false,
     {{"{\"a\":[1,2]}\n", "{\"a\":[1,2]}\n"}, {"{\"a\":}\n", ""}, {"\"\xff\"\n", ""}}},
    {{SKIPPING("csv"), .separator = {",", 1}, .fields = 2},
     FROM_PIPE,
     false,
     {{"1,\"a\nb\"\n", "1,\"a\nb\"\n"}, {"1,2,3\n", ""}}},
#define TABLE(options) \
  .result = CLEAVE_TABLE, .separator = {",", 1}, .fields = 2, .table = &(options)
    {{TABLE(WHOLE)},
     FROM_FILE,
     false,
     {{"1,\"a\"\"\nb\"\n", "#1|a\"\nb\n"},
      {",caf\xc3\xa9\r\n", "null|caf\xc3\xa9\n"},
      {",\n", ""}}},
    {{TABLE(SCANNED), .invalid = CLEAVE_INVALID_SKIP, .rejects = true, .explain = true},
     FROM_PIPE,
     false,
     {{"-20,word\n", "#-20|word\n"}, {"x,2,3\n", ""}, {"4,\xff\n", ""}}},
    {{TABLE(SCANNED), .invalid = CLEAVE_INVALID_NULL},
     FROM_GPU_BUFFER,
     false,
     {{"300,\"\"\n", "#300|\n"}, {"5,\xff\n", "#5|null\n"}}},
#define JSON_TABLE(name, how) .result = CLEAVE_TABLE, .format = (name), .invalid = (how)
    {{JSON_TABLE("jsonl", CLEAVE_INVALID_SKIP), .table = &KEPT},
     FROM_FILE,
     false,
     {{"{\"n\":1,\"l\":[{\"t\":\"a\\nb\"},{}]}\n", "#1|[{a\nb},{null}]\n"},
      {"{\"n\":null,\"l\":[]}\n", "null|[]\n"},
      {"{\"new\":[}\n", ""}}},
    {{JSON_TABLE("jsonl", CLEAVE_INVALID_SKIP), .rejects = true, .explain = true, .table = &CHOSEN},
     FROM_PIPE,
     false,
     {{"{\"u\":{\"n\":[1,2]},\"x\":[{}]}\n", "[#1,#2]|{[#1,#2]}\n"},
      {"{\"u\":{\"n\":[true]}}\n", ""},
      {"[1]\n", ""}}},
    {{JSON_TABLE("json", CLEAVE_INVALID_NULL), .table = &CHOSEN},
     FROM_GPU_BUFFER,
     false,
     {{"{\"u\":\n{\"n\":[3,\"x\"]}}", "[#3,null]|{[#3,null]}\n"}, {" {}", "null|null\n"}}},
    {{.format = "jsonl", .result = CLEAVE_CHECK},
     FROM_MEMORY,
     false,
     {{"[1,{\"b\":null}]\n", ""}, {"\"\xff\"\n", "\1"}, {"[1 2]\n", "\2"}}},
};

enum { SPLIT_COUNT = sizeof SPLITS / sizeof *SPLITS };
_Static_assert(SPLIT_COUNT + sizeof REWRITES / sizeof *REWRITES == WORKLOAD_COUNT, "count them");

static struct workload workload_of_split(const struct split *split, size_t size) {
  struct sample sample = sample_make(split->kind, size);
  struct workload workload = {.input = sample.text,
                              .route = split->route,
                              .counts_first = split->counts_first,
                              .options = sample.options};
  workload.options.result = split->result;
  if (split->result == CLEAVE_PARTS) workload.options.parts = 7;
  if (split->has_range) {
    struct cleave_range range = {size / 3, size / 2};
    workload.options.range = (void *)blob_of(&range, sizeof range).data;
  }
  workload.expected = sample_expect(&sample, &workload.options);
  if (split->packing != PLAIN) {
    workload.input = blob_pack(sample.text, split->packing, &(struct blob){0});
  }
  return workload;
}

static struct workload workload_of_rewrite(const struct rewrite *rewrite, size_t size) {
  struct workload workload = {.route = rewrite->route,
                              .counts_first = rewrite->counts_first,
                              .options = rewrite->options,
                              .ignores_values = true};
  workload.options.struct_size = sizeof workload.options;
  struct random random = {test_seed() + size};
  while (workload.input.size < size) {
    size_t piece = random_below(&random, MAX_PIECES);
    if (!rewrite->pieces[piece].input) piece = 0;
    blob_add_text(&workload.input, rewrite->pieces[piece].input);
    blob_add_text(&workload.expected.data, rewrite->pieces[piece].output);
  }
  return workload;
}

struct workload workload_make(int index, size_t size) {
  struct workload workload = index < SPLIT_COUNT
                                 ? workload_of_split(&SPLITS[index], size)
                                 : workload_of_rewrite(&REWRITES[index - SPLIT_COUNT], size);
  snprintf(workload.name, sizeof workload.name, "workload %d of %zu bytes", index, size);
  workload.file = workload.route == FROM_FILE ? file_holding(workload.input) : -1;
  return workload;
}
