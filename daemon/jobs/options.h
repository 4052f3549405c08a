// A job's options as the client gave them. They are named after the command's flags, and after the
// fields of the protocol's Options, from which the lists below fill them.
#pragma once

#include "kernels/machine/compile.h"

// clang-format off
#define OPTION_NAMES(X) X(name) X(format) X(machine) X(encoding) X(decimal) X(date_order) \
  X(date_format) X(path) X(source_column)
#define OPTION_BYTES(X) X(machine_text) X(delimiter) X(starts_with) X(ends_with) X(comment) \
  X(separator) X(quote) X(escape) X(quote_escape) X(columns) X(names) X(types) X(nulls) \
  X(known_types)
#define OPTION_NUMBERS(X) X(offset_width) X(range_offset) X(range_size) X(part_size) X(parts) \
  X(lines_per_record) X(skip_lines) X(fields) X(max_record_size) X(virtual_begin) X(virtual_end) \
  X(chunk_size) X(set_size)
#define OPTION_SWITCHES(X) X(overlapping) X(strip) X(header) X(more) X(rejects) X(explain) \
  X(skip_spaces) X(no_header) X(thousands) X(pad) X(whole) X(on_gpu) X(one_line) X(for_shards) \
  X(no_groups) X(only_json)
#define OPTION_CHOICES(X) X(result) X(empty) X(engine) X(invalid) X(quoting) X(compression) \
  X(set_step)
// clang-format on

enum engine_choice { ENGINE_AUTO, ENGINE_CPU, ENGINE_CUDA, ENGINE_CHOICES };
enum { COMPRESSION_AUTO, COMPRESSION_NONE, COMPRESSION_CHOICES };

// The others are those of enum quoting, plus 1.
enum { QUOTING_NOT_GIVEN, QUOTING_CHOICES = QUOTING_LOOSE + 2 };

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

#define OPTION_AS_TEXT(name) struct text name;
#define OPTION_AS_NUMBER(name) struct number name;
#define OPTION_AS_SWITCH(name) bool name;
#define OPTION_AS_CHOICE(name) uint32_t name;

struct options {
  OPTION_NAMES(OPTION_AS_TEXT)  // each ends with a NUL
  OPTION_BYTES(OPTION_AS_TEXT)
  OPTION_NUMBERS(OPTION_AS_NUMBER)
  OPTION_SWITCHES(OPTION_AS_SWITCH)
  OPTION_CHOICES(OPTION_AS_CHOICE)  // enums, not yet known to be valid
  struct stored_carry carry;
  bool stores_version_1;  // the client knows no later one
};

// The size of the block that options_copy_texts makes.
size_t options_text_size(const struct options *options);

// Points the texts at copies, in one block that the caller frees.
void *options_copy_texts(struct options *options);
