// A job spec: what a job's options ask for. This is the one place where they are checked.
#pragma once

#include "daemon/base/settings.h"
#include "daemon/jobs/options.h"
#include "daemon/operators/operators.h"
#include "daemon/operators/table/reader.h"

// As the protocol numbers them.
enum result {
  RESULT_OFFSETS,
  RESULT_SPANS,
  RESULT_COUNT,
  RESULT_RECORDS,
  RESULT_PARTS,
  RESULT_SUMMARY,
  RESULT_OUTPUT_BYTES,
  RESULT_OUTPUT_INDEXES,
  RESULT_OUTPUT_BYTES_AND_INDEXES,
  RESULT_OUTPUT_COUNT,
  RESULT_CHECK,
  RESULT_TABLE,
  RESULT_SCHEMA,
  RESULT_SHARDS,
  RESULT_KINDS,
};

// A row of the table of results, in results.c.
struct result_kind {
  const struct operator_kind *operator_kind;  // unless --invalid has the records checked
  enum shape shape;                           // of its main program
  enum layout layout;
};

extern const struct result_kind result_kinds[RESULT_KINDS];

// Its texts are those of the options.
struct spec {
  enum result result;
  enum layout layout;
  const struct operator_kind *operator_kind;
  bool transduces;
  struct check_options check;
  struct table_options table;

  enum engine_choice engine;
  struct recipe recipe;
  struct source_options source;
  uint32_t width;  // of a value, in bytes
  bool has_range;
  uint64_t range_begin, range_end;
  uint64_t part_size, parts;  // 0 if not given
  size_t chunk_size;          // likewise
  struct stored_carry carry;
  uint32_t version;  // of the summary or carry that it reads or makes
  bool more;
  bool blanks_are_nulls;  // in CSV of one column, so blank lines are records there
  bool needs_seekable;    // it is only worth running on an input that can be read anywhere
  uint64_t set_size;      // the bytes of all the files that are read side by side with it, or 0
};

// Each message names the flag at fault.
bool spec_from_options(const struct options *options, const struct settings *settings,
                       struct spec *spec, struct failure *failure);

static inline bool spec_checks(const struct spec *spec) {
  return spec->operator_kind == &operator_check;
}

static inline bool spec_is_in_set(const struct spec *spec) {
  return spec->set_size > 0;
}

// Whether its batches lie on the GPU, and the client gives each back.
static inline bool spec_scans_to_gpu(const struct spec *spec) {
  return spec->table.on_gpu && !spec->table.is_whole;
}

static inline bool spec_makes_table(const struct spec *spec) {
  return spec->operator_kind == &operator_table;
}
