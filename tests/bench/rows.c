// What the benchmark measures, and the targets on an H100 with 16 cores.
// Rows run in this order. Those with the same content stand together, so that it is made once.
#include "tests/bench/bench.h"
#include "tests/bench/machines.h"

// A job or a row names only the members that it needs.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

// clang-format off
static const struct job
  BYTE_100   = {&LINES_100, &DELIMITED_STARTS, SHAPE_STARTS,  .format = "delimited"},
  BYTE_16    = {&LINES_16,  &DELIMITED_STARTS, SHAPE_STARTS,  .format = "delimited"},
  CRLF       = {&CRLF_100,  &DELIMITED_STARTS, SHAPE_STARTS,  .format = "delimited"},
  STRIP      = {&CRLF_100,  &STRIPPED_RECORDS, SHAPE_RECORDS, .format = "delimited", .strip = true},
  WORD       = {&WORD_100,  &DELIMITED_STARTS, SHAPE_STARTS,  .format = "delimited"},
  CSV_ROWS   = {&CSV,       &CSV_STARTS,       SHAPE_STARTS,  .format = "csv"},
  LOG_EVENTS = {&LOGS,      &LOG_STARTS,       SHAPE_STARTS,  .format = "lines", .starts_with = "\\d{4}-\\d{2}"},
  BRACKETS   = {&EVENTS,    &JSON_BRACKETS,    SHAPE_BYTES_AND_INDEXES, .builtin = "json-brackets"},
  NESTING    = {&EVENTS,    &JSON_BRACKETS,    SHAPE_BYTES,   .builtin = "json-brackets"},
  MINIFY     = {&EVENTS,    &JSONL_MINIFY,     SHAPE_BYTES,   .builtin = "jsonl-minify"},
  TOKENS     = {&EVENTS,    &JSONL_TOKENS,     SHAPE_BYTES_AND_INDEXES, .builtin = "jsonl-tokens"},
  ELEMENTS   = {&EVENT_ARRAY, &ELEMENT_STARTS, SHAPE_STARTS,  .format = "json-array"},
  CHECK      = {&FLAWED_EVENTS, &FLAWED_LINES, .format = "jsonl", .check = true},
  QUOTES     = {&MIXED_QUOTE_EVENTS, &JSONL_QUOTES, SHAPE_BYTES, .builtin = "jsonl-quotes"},
  ALL_ENDS   = {&ONLY_LINE_ENDS, &DELIMITED_STARTS, SHAPE_STARTS, .format = "delimited"},
  NO_ENDS    = {&NO_LINE_ENDS, &ONE_START,     SHAPE_STARTS,  .format = "delimited"},
  ALL_QUOTES = {&ONLY_QUOTES, &CSV_STARTS,     SHAPE_STARTS,  .format = "csv"},
  ALL_BAD    = {&BAD_EVENTS, &FLAWED_LINES,    .format = "jsonl", .check = true},
  STATES_64  = {&NOISE,     &MERGING_MACHINE,   SHAPE_BYTES,  .machine_text = merging_machine_text},
  STATES_256 = {&NOISE,     &PERMUTING_MACHINE, SHAPE_BYTES,  .machine_text = permuting_machine_text};

const struct row ROWS[] = {
  // group         name               how                   job          must  goal  limit
  {GROUP_RESIDENT, "memory-read",     limit_memory_read,    &BYTE_100},
  {GROUP_RESIDENT, "memory-copy",     limit_memory_copy,    &BYTE_100},
  {GROUP_RESIDENT, "cub-select",      baseline_select,      &BYTE_100,   0,    0,    "memory-read"},
  {GROUP_RESIDENT, "byte-100",        resident_emit,        &BYTE_100,   2000, 2700, "memory-read"},
  {GROUP_RESIDENT, "byte-count",      resident_count,       &BYTE_100,   2800, 3100, "memory-read"},
  {GROUP_RESIDENT, "byte-16",         resident_emit,        &BYTE_16,    1800, 2000, "memory-copy"},
  {GROUP_RESIDENT, "crlf-100",        resident_emit,        &CRLF,       2400, 2800, "memory-read"},
  {GROUP_RESIDENT, "strip-100",       resident_emit,        &STRIP,      500,  1100, "memory-copy"},
  {GROUP_RESIDENT, "word-100",        resident_emit,        &WORD,       1200, 2400, "memory-read"},
  {GROUP_RESIDENT, "csv",             resident_emit,        &CSV_ROWS,   1400, 2400, "memory-read"},
  {GROUP_RESIDENT, "logs",            resident_emit,        &LOG_EVENTS, 400,  1500, "memory-read"},
  {GROUP_RESIDENT, "brackets",        resident_emit,        &BRACKETS,   700,  1500, "memory-copy"},
  {GROUP_RESIDENT, "brackets-count",  resident_count,       &NESTING,    1100, 2400, "memory-read"},
  {GROUP_RESIDENT, "brackets-exact",  resident_count_first, &BRACKETS,   1 / 1.15, 1, "memory-copy", .relative_to = "brackets"},
  {GROUP_RESIDENT, "tokens",          resident_emit,        &TOKENS,     100,  400,  "memory-copy"},
  {GROUP_RESIDENT, "json-array",      resident_emit,        &ELEMENTS,   300,  1000, "memory-read"},
  {GROUP_RESIDENT, "quotes",          resident_emit,        &QUOTES,     400,  900,  "memory-copy"},
  {GROUP_RESIDENT, "states-64",       resident_count,       &STATES_64,  150,  600,  "memory-read"},
  {GROUP_RESIDENT, "states-256",      resident_count,       &STATES_256, 25,   100,  "memory-read"},

  {GROUP_SOCKET,   "pcie",            limit_pcie},
  {GROUP_SOCKET,   "pread",           limit_pread,          &BYTE_100},
  {GROUP_SOCKET,   "upload",          limit_upload,         &BYTE_100,   0,    0,    "pcie"},
  {GROUP_SOCKET,   "wc",              baseline_wc,          &BYTE_100,   0,    0,    "pread"},
  {GROUP_SOCKET,   "file-byte-cuda",  file_plain,           &BYTE_100,   0.95, 0.95, "pcie",   CLEAVE_ENGINE_CUDA, .relative_to = "upload", .goal_relative_to = "pcie"},
  {GROUP_SOCKET,   "file-byte-cpu",   file_plain,           &BYTE_100,   0.6,  1.2,  "pread", CLEAVE_ENGINE_CPU, .relative_to = "pread"},
  {GROUP_SOCKET,   "file-byte-auto",  file_plain,           &BYTE_100},
  {GROUP_CLIFFS,   "ranges-16-cuda",  crowd_of_ranges,      &BYTE_100,   0,    0,    "pcie",   CLEAVE_ENGINE_CUDA},
  {GROUP_CLIFFS,   "ranges-16-cpu",   crowd_of_ranges,      &BYTE_100,   0,    0,    "pread", CLEAVE_ENGINE_CPU},
  {GROUP_SOCKET,   "inflate",         limit_inflate,        &BYTE_100},
  {GROUP_SOCKET,   "file-bgzf",       file_bgzf,            &BYTE_100,   8,    20,   "inflate"},
  {GROUP_SOCKET,   "small",           latency_idle,         &BYTE_100,   60,   20,   .unit = UNIT_MICROSECONDS},
  {GROUP_SOCKET,   "small-loaded",    latency_loaded,       &BYTE_100,   5000, 1000, .unit = UNIT_MICROSECONDS},
  {GROUP_SOCKET,   "cold",            latency_cold,         &BYTE_100,   30000, 5000, .unit = UNIT_MICROSECONDS},
  {GROUP_SOCKET,   "file-csv-cuda",   file_plain,           &CSV_ROWS,   0.95, 0.95, "pcie",   CLEAVE_ENGINE_CUDA, .relative_to = "upload", .goal_relative_to = "pcie"},
  {GROUP_SOCKET,   "file-csv-cpu",    file_plain,           &CSV_ROWS,   0.5,  0.9,  "pread", CLEAVE_ENGINE_CPU, .relative_to = "pread"},
  {GROUP_SOCKET,   "file-csv-auto",   file_plain,           &CSV_ROWS},
  {GROUP_PEERS,    "python-stream",   python_reader,        &CSV_ROWS,   0.9,  1,    NULL,    CLEAVE_ENGINE_CUDA, .relative_to = "file-csv-cuda"},
  {GROUP_PEERS,    "python-split",    python_reader,        &CSV_ROWS},
  {GROUP_PEERS,    "pyarrow",         python_reader,        &CSV_ROWS},
  {GROUP_PEERS,    "duckdb",          python_reader,        &CSV_ROWS},
  {GROUP_SOCKET,   "file-minify-cuda", file_plain,          &MINIFY,     0.6,  0.9,  "pcie",   CLEAVE_ENGINE_CUDA, .relative_to = "upload"},
  {GROUP_SOCKET,   "file-minify-cpu", file_plain,           &MINIFY,     0,    0,    "pread", CLEAVE_ENGINE_CPU},
  {GROUP_SOCKET,   "file-minify-auto", file_plain,          &MINIFY},
  {GROUP_SOCKET,   "file-check-cuda", file_plain,           &CHECK,      0.9,  0.95, "pcie",   CLEAVE_ENGINE_CUDA, .relative_to = "upload", .goal_relative_to = "pcie"},
  {GROUP_SOCKET,   "file-check-cpu",  file_plain,           &CHECK,      0.2,  0.5,  "pread", CLEAVE_ENGINE_CPU, .relative_to = "pread"},
  {GROUP_SOCKET,   "file-check-auto", file_plain,           &CHECK},

  {GROUP_CLIFFS,   "all-ends",        resident_emit,        &ALL_ENDS,   0,    0,    "memory-copy"},
  {GROUP_CLIFFS,   "all-ends-cuda",   file_plain,           &ALL_ENDS,   .engine = CLEAVE_ENGINE_CUDA},
  {GROUP_CLIFFS,   "all-ends-cpu",    file_plain,           &ALL_ENDS,   .engine = CLEAVE_ENGINE_CPU},
  {GROUP_CLIFFS,   "no-ends",         resident_emit,        &NO_ENDS,    0,    0,    "memory-read"},
  {GROUP_CLIFFS,   "no-ends-cuda",    file_plain,           &NO_ENDS,    .engine = CLEAVE_ENGINE_CUDA},
  {GROUP_CLIFFS,   "no-ends-cpu",     file_plain,           &NO_ENDS,    .engine = CLEAVE_ENGINE_CPU},
  {GROUP_CLIFFS,   "all-quotes",      resident_emit,        &ALL_QUOTES, 0,    0,    "memory-read"},
  {GROUP_CLIFFS,   "all-quotes-cuda", file_plain,           &ALL_QUOTES, .engine = CLEAVE_ENGINE_CUDA},
  {GROUP_CLIFFS,   "all-quotes-cpu",  file_plain,           &ALL_QUOTES, .engine = CLEAVE_ENGINE_CPU},
  {GROUP_CLIFFS,   "all-bad-cuda",    file_plain,           &ALL_BAD,    .engine = CLEAVE_ENGINE_CUDA},
  {GROUP_CLIFFS,   "all-bad-cpu",     file_plain,           &ALL_BAD,    .engine = CLEAVE_ENGINE_CPU},
};
// clang-format on

const size_t ROW_COUNT = sizeof ROWS / sizeof *ROWS;
