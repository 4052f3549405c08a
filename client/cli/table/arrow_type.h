// What a format string of Arrow's C data interface says, for the types that tables have.
#pragma once

#include "client/include/cleave_arrow.h"

// The numbers are the tags of the union Type in Arrow's Schema.fbs.
enum arrow_kind {
  ARROW_UNKNOWN = 0,
  ARROW_INT = 2,
  ARROW_FLOAT = 3,
  ARROW_BINARY = 4,
  ARROW_STRING = 5,
  ARROW_BOOL = 6,
  ARROW_DECIMAL = 7,
  ARROW_DATE = 8,
  ARROW_TIMESTAMP = 10,
  ARROW_LIST = 12,
  ARROW_STRUCT = 13,
};

// An array's buffers. Strings and lists have offsets for values, and only strings have bytes.
enum { ARROW_VALIDITY, ARROW_VALUES, ARROW_BYTES };

struct arrow_type {
  enum arrow_kind kind;
  int bits;  // of one of its values
  bool is_unsigned;
  int precision;     // of a decimal
  int scale;         // the digits after the point, of a decimal or of a timestamp's seconds
  const char *zone;  // of a timestamp, or NULL
};

struct arrow_type arrow_type_of(const struct ArrowSchema *field);

// Fails if some field's type is unknown here, as one from a newer daemon may be.
bool arrow_schema_check(const struct ArrowSchema *field, struct cleave_error *error);
