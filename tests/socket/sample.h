// Random inputs of each format, built record by record, so that the right answers are known
// without any splitting.
#pragma once

#include "tests/socket/outcome.h"

enum sample_kind {
  SAMPLE_NEWLINE,
  SAMPLE_CRLF,
  SAMPLE_SELF_OVERLAP,
  SAMPLE_CSV,
  SAMPLE_LOG,
  SAMPLE_LINE_GROUPS,
  SAMPLE_CLOSING_LINE,
  SAMPLE_JSONL,
  SAMPLE_MACHINE,
  SAMPLE_JSON,
  SAMPLE_JSON_ARRAY,
  SAMPLE_KINDS,
};

struct sample {
  struct blob text;
  struct cleave_options options;           // that name its format
  struct blob starts, content_ends, ends;  // values, one for each record
};

// Of at least `size` bytes.
struct sample sample_make(enum sample_kind kind, size_t size);

// What the result, range and `strip` of `options` should give.
struct outcome sample_expect(const struct sample *sample, const struct cleave_options *options);

// Holds an outcome against that.
void sample_check(const struct sample *sample, const struct cleave_options *options,
                  const struct outcome *outcome);

// Runs a job on the sample, and checks it.
void sample_run(const struct sample *sample, enum route route,
                const struct cleave_options *options);
