#include "kernels/columns/type.h"

#include <stdio.h>
#include <string.h>

#include "kernels/columns/slice.h"

// A decimal's precision and scale follow its name and its format.
static const struct type_row {
  const char *name;
  const char *format;
  uint32_t bits;
  struct column_type type;
} TYPES[] = {
    {"bool", "b", 1, {.kind = TYPE_BOOL}},
    {"int8", "c", 8, {.kind = TYPE_INT8}},
    {"int16", "s", 16, {.kind = TYPE_INT16}},
    {"int32", "i", 32, {.kind = TYPE_INT32}},
    {"int64", "l", 64, {.kind = TYPE_INT64}},
    {"uint64", "L", 64, {.kind = TYPE_UINT64}},
    {"float32", "f", 32, {.kind = TYPE_FLOAT32}},
    {"float64", "g", 64, {.kind = TYPE_FLOAT64}},
    {"decimal", "d:", 128, {.kind = TYPE_DECIMAL}},
    {"date", "tdD", 32, {.kind = TYPE_DATE}},
    {"timestamp", "tsu:", 64, {.kind = TYPE_TIMESTAMP}},
    {"timestamp(ns)", "tsn:", 64, {.kind = TYPE_TIMESTAMP, .nanoseconds = true}},
    {"timestamp(utc)", "tsu:UTC", 64, {.kind = TYPE_TIMESTAMP, .utc = true}},
    {"timestamp(ns,utc)",
     "tsn:UTC",
     64,
     {.kind = TYPE_TIMESTAMP, .nanoseconds = true, .utc = true}},
    {"string", "u", 32, {.kind = TYPE_STRING}},
    {"binary", "z", 32, {.kind = TYPE_BINARY}},
    {"json", "u", 32, {.kind = TYPE_JSON}},
    {"list<", "+l", 32, {.kind = TYPE_LIST}},
    {"struct<", "+s", 0, {.kind = TYPE_STRUCT}},
};

enum { TYPE_ROWS = sizeof TYPES / sizeof *TYPES };

static const struct type_row *row_of(struct column_type type) {
  const struct type_row *row = TYPES;
  for (; row < TYPES + TYPE_ROWS - 1; row++) {
    struct column_type its = row->type;
    if (its.kind == type.kind && its.nanoseconds == type.nanoseconds && its.utc == type.utc) break;
  }
  return row;
}

uint32_t type_bits(struct column_type type) {
  return row_of(type)->bits;
}

void type_format(struct column_type type, char format[TYPE_TEXT_ROOM]) {
  int size = snprintf(format, TYPE_TEXT_ROOM, "%s", row_of(type)->format);
  if (type.kind != TYPE_DECIMAL) return;
  snprintf(format + size, TYPE_TEXT_ROOM - size, "%u,%u", type.precision, type.scale);
}

void type_name(struct column_type type, char name[TYPE_TEXT_ROOM]) {
  int size = snprintf(name, TYPE_TEXT_ROOM, "%s", row_of(type)->name);
  if (type.kind != TYPE_DECIMAL) return;
  snprintf(name + size, TYPE_TEXT_ROOM - size, "(%u,%u)", type.precision, type.scale);
}

// People write a space after a comma.
static bool take_comma(struct slice *text) {
  if (!slice_take(text, ',')) return false;
  slice_take(text, ' ');
  return true;
}

static bool take_name(struct slice *text, const char *name) {
  for (; *name; name++) {
    if (!(*name == ',' ? take_comma(text) : slice_take(text, *name))) return false;
  }
  return true;
}

static bool take_precision_and_scale(struct slice *text, struct column_type *type) {
  uint32_t precision, scale;
  if (!slice_take(text, '(') || !slice_take_digits(text, 2, &precision) || !take_comma(text) ||
      !slice_take_digits(text, 2, &scale) || !slice_take(text, ')')) {
    return false;
  }
  type->precision = precision;
  type->scale = scale;
  return precision >= 1 && precision <= DECIMAL_MAX_PRECISION && scale <= precision;
}

bool type_take(const char **text, struct column_type *type) {
  const uint8_t *start = (const uint8_t *)*text;
  const uint8_t *end = start + strnlen(*text, TYPE_TEXT_ROOM);
  // Backwards, since a name that begins another stands before it.
  for (int i = TYPE_ROWS - 1; i >= 0; i--) {
    struct slice rest = {start, end};
    if (!take_name(&rest, TYPES[i].name)) continue;
    *type = TYPES[i].type;
    if (type->kind == TYPE_DECIMAL && !take_precision_and_scale(&rest, type)) return false;
    *text = (const char *)rest.at;
    return true;
  }
  return false;
}

bool type_parse(const char *text, struct column_type *type, struct failure *failure) {
  const char *rest = text;
  if (type_take(&rest, type) && (!*rest || type_is_nested(*type))) return true;
  if (strncmp(text, "decimal", strlen("decimal")) == 0) {
    return fail(failure, FAILURE_USAGE,
                "--type takes decimal(P,S) with P from 1 to %d, and S from 0 to P",
                DECIMAL_MAX_PRECISION);
  }
  char names[TYPE_ROWS * TYPE_TEXT_ROOM];
  size_t size = 0;
  for (int i = 0; i < TYPE_ROWS; i++) {
    static const char *const ENDS[TYPE_STRUCT + 1] = {
        [TYPE_DECIMAL] = "(P,S)", [TYPE_LIST] = "T>", [TYPE_STRUCT] = "a:T,b:U>"};
    const char *end = ENDS[TYPES[i].type.kind];
    size += snprintf(names + size, sizeof names - size, " %s%s", TYPES[i].name, end ? end : "");
  }
  return fail(failure, FAILURE_USAGE, "--type takes one of:%s", names);
}
