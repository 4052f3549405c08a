// The types of columns, their names, and their layout in Arrow.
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
  TYPE_LIST,  // what these two hold is in the schema's tree
  TYPE_STRUCT,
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

static inline HOST_DEVICE bool type_is_nested(struct column_type type) {
  return type.kind == TYPE_LIST || type.kind == TYPE_STRUCT;
}

static inline HOST_DEVICE bool type_has_offsets(struct column_type type) {
  return type_is_text(type) || type.kind == TYPE_LIST;
}

// The bits of one slot of Arrow's second buffer: a value, or an offset.
uint32_t type_bits(struct column_type type);

// The format string of Arrow's C data interface.
void type_format(struct column_type type, char format[TYPE_TEXT_ROOM]);

// The name that --schema prints and --type takes. That of a nested type is cut behind its `<`.
void type_name(struct column_type type, char name[TYPE_TEXT_ROOM]);

// Takes a name from the front of `*text`, as from inside `list<...>`. False if none is there.
bool type_take(const char **text, struct column_type *type);

// Reads a text that is one name, or that starts as a nested type does.
bool type_parse(const char *text, struct column_type *type, struct failure *failure);

#ifdef __cplusplus
}
#endif
