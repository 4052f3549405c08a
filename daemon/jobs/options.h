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

struct number {
  bool given;
  uint64_t value;
};

// A carry that a user keeps between jobs.
struct stored_carry {
  bool given;
  uint64_t fingerprint;
  struct carry carry;
  int separator;          // transduce: the one that the first piece chose, or NO_BYTE
  uint64_t record_start;  // transduce: of the open record, or NO_POSITION
};

// Named after the command's flags. Names end with a NUL.
struct options {
  uint32_t result, empty, engine, invalid;  // enums, not yet known to be valid
  struct text format, builtin, machine, encoding;
  struct text delimiter, starts_with, ends_with;
  struct text comment, separator, quote, escape;
  bool overlapping, strip, header, no_decompression, more, rejects;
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
  struct source_options source;
  uint32_t width;  // of a value, in bytes
  bool has_range;
  uint64_t range_begin, range_end;
  uint64_t part_size, parts;  // 0 if not given
  size_t chunk_size;          // likewise
  struct stored_carry carry;
  bool more;
  enum invalid invalid;
  bool rejects;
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

// Whether one more value follows the starts: where the next record starts, or the input ends.
static inline bool result_has_closing_offset(enum result result) {
  return result == RESULT_OFFSETS || result == RESULT_PARTS;
}
