#include "client/cli/table/cell_text.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "client/cli/table/arrow_type.h"
#include "client/cli/table/float_text.h"

static const char NULL_TEXT[] = "null";

enum { SECONDS_PER_DAY = 24 * 60 * 60 };

static bool bit_at(const uint8_t *bits, int64_t index) {
  return bits[index / 8] >> index % 8 & 1;
}

static int64_t integer_at(const void *values, int bits, int64_t index) {
  if (bits == 8) return ((const int8_t *)values)[index];
  if (bits == 16) return ((const int16_t *)values)[index];
  return bits == 32 ? ((const int32_t *)values)[index] : ((const int64_t *)values)[index];
}

static void label_add_decimal(struct label *label, const void *values, int64_t index, int scale) {
  __int128 value;
  memcpy(&value, (const char *)values + index * sizeof value, sizeof value);
  unsigned __int128 rest = value < 0 ? -(unsigned __int128)value : (unsigned __int128)value;
  char text[LABEL_MAX_WIDTH + 1] = "";
  char *start = text + LABEL_MAX_WIDTH;
  for (int place = 0; rest > 0 || place <= scale; place++, rest /= 10) {
    if (place == scale && scale > 0) *--start = '.';
    *--start = (char)('0' + rest % 10);
  }
  if (value < 0) *--start = '-';
  label_add(label, start);
}

static void label_add_moment(struct label *label, time_t seconds, bool with_time) {
  struct tm parts;
  gmtime_r(&seconds, &parts);
  label_printf(label, "%04d-%02d-%02d", parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday);
  if (with_time) label_printf(label, " %02d:%02d:%02d", parts.tm_hour, parts.tm_min, parts.tm_sec);
}

// The fraction has 0, 3, 6 or 9 digits, as it needs.
static void label_add_timestamp(struct label *label, int64_t ticks, struct arrow_type type) {
  int digits = type.scale;
  int64_t per_second = digits == 9 ? 1000000000 : 1000000;
  int64_t fraction = ticks % per_second;
  label_add_moment(label, ticks / per_second - (fraction < 0), true);
  if (fraction < 0) fraction += per_second;
  for (; digits > 0 && fraction % 1000 == 0; digits -= 3) fraction /= 1000;
  if (digits > 0) label_printf(label, ".%0*" PRId64, digits, fraction);
  if (type.zone) label_add(label, "Z");
}

// Whether a text without quotes would look like a null or like the space between columns.
static bool text_is_unclear(const char *text, size_t size) {
  if (size == 0 || text[0] == ' ' || text[size - 1] == ' ') return true;
  return size == strlen(NULL_TEXT) && memcmp(text, NULL_TEXT, size) == 0;
}

static void label_add_string(struct label *label, enum arrow_kind kind,
                             const struct ArrowArray *array, int64_t index, bool is_nested) {
  const int32_t *offsets = array->buffers[ARROW_VALUES];
  size_t size = (size_t)(offsets[index + 1] - offsets[index]);
  const char *text = size > 0 ? (const char *)array->buffers[ARROW_BYTES] + offsets[index] : "";
  const char *quote = is_nested || text_is_unclear(text, size) ? "\"" : "";
  label_add(label, quote);
  (kind == ARROW_STRING ? label_add_text : label_add_binary)(label, text, size);
  label_add(label, quote);
}

static void label_add_scalar(struct label *label, struct arrow_type type, const void *values,
                             int64_t index) {
  if (type.kind == ARROW_BOOL) {
    label_add(label, bit_at(values, index) ? "true" : "false");
  } else if (type.kind == ARROW_FLOAT) {
    label_add_float(
        label, type.bits == 32 ? ((const float *)values)[index] : ((const double *)values)[index],
        type.bits);
  } else if (type.kind == ARROW_DECIMAL) {
    label_add_decimal(label, values, index, type.scale);
  } else if (type.kind == ARROW_DATE) {
    label_add_moment(label, integer_at(values, type.bits, index) * SECONDS_PER_DAY, false);
  } else if (type.kind == ARROW_TIMESTAMP) {
    label_add_timestamp(label, integer_at(values, type.bits, index), type);
  } else if (type.is_unsigned) {
    label_printf(label, "%" PRIu64, ((const uint64_t *)values)[index]);
  } else {
    label_printf(label, "%" PRId64, integer_at(values, type.bits, index));
  }
}

static void label_add_value(struct label *label, const struct ArrowSchema *field,
                            const struct ArrowArray *array, int64_t row, bool is_nested);

static void label_add_list(struct label *label, const struct ArrowSchema *field,
                           const struct ArrowArray *array, int64_t index) {
  const int32_t *offsets = array->buffers[ARROW_VALUES];
  label_add(label, "[");
  for (int64_t i = offsets[index]; i < offsets[index + 1] && !label->is_cut; i++) {
    if (i > offsets[index]) label_add(label, ", ");
    label_add_value(label, field->children[0], array->children[0], i, true);
  }
  label_add(label, "]");
}

static void label_add_struct(struct label *label, const struct ArrowSchema *field,
                             const struct ArrowArray *array, int64_t index) {
  label_add(label, "{");
  for (int64_t i = 0; i < field->n_children && !label->is_cut; i++) {
    if (i > 0) label_add(label, ", ");
    label_add(label, field->children[i]->name);
    label_add(label, ": ");
    label_add_value(label, field->children[i], array->children[i], index, true);
  }
  label_add(label, "}");
}

static void label_add_value(struct label *label, const struct ArrowSchema *field,
                            const struct ArrowArray *array, int64_t row, bool is_nested) {
  struct arrow_type type = arrow_type_of(field);
  int64_t index = array->offset + row;
  const uint8_t *validity = array->buffers[ARROW_VALIDITY];
  if (validity && !bit_at(validity, index)) {
    label_add(label, NULL_TEXT);
  } else if (type.kind == ARROW_LIST) {
    label_add_list(label, field, array, index);
  } else if (type.kind == ARROW_STRUCT) {
    label_add_struct(label, field, array, index);
  } else if (type.kind == ARROW_STRING || type.kind == ARROW_BINARY) {
    label_add_string(label, type.kind, array, index, is_nested);
  } else {
    label_add_scalar(label, type, array->buffers[ARROW_VALUES], index);
  }
}

void label_add_cell(struct label *label, const struct ArrowSchema *field,
                    const struct ArrowArray *array, int64_t row) {
  label_add_value(label, field, array, row, false);
}
