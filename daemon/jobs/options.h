// A job's options as the client gave them, and the one place where they are checked.
#pragma once

#include "daemon/jobs/settings.h"
#include "daemon/sources/source.h"

enum result {
  RESULT_OFFSETS,
  RESULT_SPANS,
  RESULT_COUNT,
  RESULT_RECORDS,
  RESULT_PARTS,
  RESULT_SUMMARY,
  RESULT_OUTPUT_BYTES,  // this one and the next three are transduce jobs
  RESULT_OUTPUT_INDEXES,
  RESULT_OUTPUT_BYTES_AND_INDEXES,
  RESULT_OUTPUT_COUNT,
  RESULT_CHECK,
  RESULT_KINDS,
};

enum invalid { INVALID_KEEP, INVALID_FAIL, INVALID_SKIP, INVALID_CHOICES };

enum engine_choice { ENGINE_AUTO, ENGINE_CPU, ENGINE_CUDA, ENGINE_CHOICES };

enum {
  QUOTING_NOT_GIVEN,
  QUOTING_CHOICES = QUOTING_LOOSE + 2
};  // the others: enum quoting, plus 1

// Of the summaries and carries that are made now. Version 1 stands for the reading of release 0.1.
enum { STORED_VERSION = 2 };

struct number {
  bool given;
  uint64_t value;
};

// A carry that a user keeps between jobs.
struct stored_carry {
  bool given;
  uint32_t version;
  uint64_t fingerprint;
  struct carry carry;
  struct dialect dialect;  // transduce: what the first piece chose; in version 1, the separator
  bool one_column;         // likewise
  uint64_t record_start;   // transduce: of the open record, or NO_POSITION
};

// Named after the command's flags. Names end with a NUL.
struct options {
  uint32_t result, empty, engine, invalid, quoting;  // enums, not yet known to be valid
  struct text name, format, builtin, machine, encoding;
  struct text delimiter, starts_with, ends_with;
  struct text comment, separator, quote, escape, quote_escape;
  bool overlapping, strip, header, no_decompression, more, rejects, explain, skip_spaces;
  bool summarizes_version_1;  // the client can combine no later one
  struct number offset_width, range_offset, range_size, part_size, parts;
  struct number lines_per_record, skip_lines, fields, max_record_size;
  struct number virtual_begin, virtual_end, chunk_size;
  struct stored_carry carry;
};

// What checked options ask for. Its texts are those of the options.
struct order {
  enum result result;
  enum engine_choice engine;
  struct recipe recipe;
  bool chooses_json;
  struct source_options source;
  uint32_t width;  // of a value, in bytes
  bool has_range;
  uint64_t range_begin, range_end;
  uint64_t part_size, parts;  // 0 if not given
  size_t chunk_size;          // likewise
  struct stored_carry carry;
  uint32_t version;  // of the summary or carry that it reads or makes
  bool more;
  enum invalid invalid;
  bool rejects, explain;
};

// Points the texts of `options` at copies, in one block that the caller frees.
void *options_copy_texts(struct options *options);

// Each message names the flag at fault.
bool options_check(const struct options *options, const struct settings *settings,
                   struct order *order, struct failure *failure);

static inline bool result_is_transduced(enum result result) {
  return result >= RESULT_OUTPUT_BYTES && result <= RESULT_OUTPUT_COUNT;
}

static inline bool order_checks(const struct order *order) {
  return order->result == RESULT_CHECK || order->invalid != INVALID_KEEP;
}

// Whether a checked record's bytes must be kept until its verdict is known.
static inline bool order_holds_records(const struct order *order) {
  return order->result == RESULT_RECORDS || order->rejects;
}

// Whether the result comes in batches or buffers, and not with the job's end alone.
static inline bool result_has_output(enum result result) {
  return result != RESULT_COUNT && result != RESULT_SUMMARY && result != RESULT_OUTPUT_COUNT;
}

static inline bool result_has_data(enum result result) {
  return result == RESULT_RECORDS || result == RESULT_OUTPUT_BYTES ||
         result == RESULT_OUTPUT_BYTES_AND_INDEXES || result == RESULT_CHECK;
}

static inline bool result_has_values(enum result result) {
  return result_has_output(result) && result != RESULT_OUTPUT_BYTES;
}

static inline bool result_gives_positions(enum result result) {
  return result_has_values(result) && result != RESULT_RECORDS && result != RESULT_CHECK;
}

// Whether one more value follows the starts: where the next record starts, or the input ends.
static inline bool result_has_closing_offset(enum result result) {
  return result == RESULT_OFFSETS || result == RESULT_PARTS;
}
