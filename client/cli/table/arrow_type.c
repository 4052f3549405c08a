#include "client/cli/table/arrow_type.h"

#include <stdlib.h>
#include <string.h>

#include "client/lib/error.h"

// A format that ends in a colon goes on with parameters.
static const struct format_row {
  const char *format;
  struct arrow_type type;
} FORMATS[] = {
    {"b", {.kind = ARROW_BOOL, .bits = 1}},
    {"c", {.kind = ARROW_INT, .bits = 8}},
    {"s", {.kind = ARROW_INT, .bits = 16}},
    {"i", {.kind = ARROW_INT, .bits = 32}},
    {"l", {.kind = ARROW_INT, .bits = 64}},
    {"L", {.kind = ARROW_INT, .bits = 64, .is_unsigned = true}},
    {"f", {.kind = ARROW_FLOAT, .bits = 32}},
    {"g", {.kind = ARROW_FLOAT, .bits = 64}},
    {"d:", {.kind = ARROW_DECIMAL, .bits = 128}},
    {"tdD", {.kind = ARROW_DATE, .bits = 32}},
    {"tsu:", {.kind = ARROW_TIMESTAMP, .bits = 64, .scale = 6}},
    {"tsn:", {.kind = ARROW_TIMESTAMP, .bits = 64, .scale = 9}},
    {"u", {.kind = ARROW_STRING, .bits = 32}},
    {"z", {.kind = ARROW_BINARY, .bits = 32}},
    {"+l", {.kind = ARROW_LIST, .bits = 32}},
    {"+s", {.kind = ARROW_STRUCT}},
};

enum { DECIMAL_MAX_PRECISION = 38 };

// From "P,S". A third number would be a width of its own.
static void arrow_type_take_decimal(struct arrow_type *type, const char *parameters) {
  char *rest;
  long precision = strtol(parameters, &rest, 10);
  long scale = *rest == ',' ? strtol(rest + 1, &rest, 10) : -1;
  type->precision = (int)precision;
  type->scale = (int)scale;
  if (*rest || scale < 0 || scale > precision || precision > DECIMAL_MAX_PRECISION) {
    type->kind = ARROW_UNKNOWN;
  }
}

struct arrow_type arrow_type_of(const struct ArrowSchema *field) {
  size_t size = strcspn(field->format, ":") + 1;  // with the colon, or else the NUL
  for (size_t i = 0; i < sizeof FORMATS / sizeof *FORMATS; i++) {
    if (strncmp(field->format, FORMATS[i].format, size) != 0) continue;
    struct arrow_type type = FORMATS[i].type;
    const char *parameters = field->format + size;
    if (type.kind == ARROW_DECIMAL) arrow_type_take_decimal(&type, parameters);
    if (type.kind == ARROW_TIMESTAMP && *parameters) type.zone = parameters;
    return type;
  }
  return (struct arrow_type){.kind = ARROW_UNKNOWN};
}

bool arrow_schema_check(const struct ArrowSchema *field, struct cleave_error *error) {
  if (arrow_type_of(field).kind == ARROW_UNKNOWN) {
    return error_set(error, CLEAVE_ERROR_PROTOCOL,
                     "column %s has the Arrow format '%s', which this command is too old to write",
                     field->name, field->format);
  }
  for (int64_t i = 0; i < field->n_children; i++) {
    if (!arrow_schema_check(field->children[i], error)) return false;
  }
  return true;
}
