// The types of columns that hold one value a row, their names, and their layout in Arrow.
#pragma once

#include "kernels/failure.h"
#include "kernels/program.h"

#ifdef __cplusplus
extern "C" {
#endif

enum type_kind {
  TYPE_BOOL,
  TYPE_INT8,  // these four stay together, each twice as wide as the last
  TYPE_INT16,
  TYPE_INT32,
  TYPE_INT64,
  TYPE_UINT64,
  TYPE_FLOAT32,
  TYPE_FLOAT64,
  TYPE_DECIMAL,
  TYPE_DATE,
  TYPE_TIMESTAMP,
  TYPE_STRING,
  TYPE_BINARY,
  TYPE_JSON,
};

enum {
  DECIMAL_MAX_PRECISION = 38,
  TYPE_TEXT_ROOM = 24,  // for a name or a format string, with its NUL
};

// The fields that a kind does not use are zero.
struct column_type {
  uint8_t kind;              // enum type_kind
  uint8_t precision, scale;  // of a decimal
  bool nanoseconds, utc;     // of a timestamp
};

// Whether values are runs of bytes, found by offsets.
static inline HOST_DEVICE bool type_is_text(struct column_type type) {
  return type.kind == TYPE_STRING || type.kind == TYPE_BINARY || type.kind == TYPE_JSON;
}

// The bits of one slot of Arrow's second buffer: a value, or for text an offset.
uint32_t type_bits(struct column_type type);

// The format string of Arrow's C data interface.
void type_format(struct column_type type, char format[TYPE_TEXT_ROOM]);

// The name that --schema prints and --type takes.
void type_name(struct column_type type, char name[TYPE_TEXT_ROOM]);

// Takes a name from the front of `*text`, as from inside `list<...>`. False if none is there.
bool type_take(const char **text, struct column_type *type);

// Reads a text that is one name.
bool type_parse(const char *text, struct column_type *type, struct failure *failure);

#ifdef __cplusplus
}
#endif
