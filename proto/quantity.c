#include "proto/quantity.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct unit {
  const char *suffix;
  uint64_t factor;
};

static const struct unit NO_UNITS[] = {{"", 1}, {0}};
static const struct unit SIZE_UNITS[] = {{"", 1},           {"K", 1ULL << 10}, {"M", 1ULL << 20},
                                         {"G", 1ULL << 30}, {"T", 1ULL << 40}, {0}};
static const struct unit TIME_UNITS[] = {{"", 1000},   {"ms", 1},      {"s", 1000},
                                         {"m", 60000}, {"h", 3600000}, {0}};

// Reads the text up to `end`.
static bool quantity_parse(const char *text, const char *end, const struct unit *units,
                           uint64_t *value) {
  if (!isdigit((unsigned char)*text)) return false;
  char *suffix;
  errno = 0;
  uint64_t number = strtoull(text, &suffix, 10);
  if (errno) return false;
  size_t length = (size_t)(end - suffix);
  for (const struct unit *unit = units; unit->suffix; unit++) {
    if (strlen(unit->suffix) == length && strncasecmp(suffix, unit->suffix, length) == 0) {
      return !__builtin_mul_overflow(number, unit->factor, value);
    }
  }
  return false;
}

bool number_parse(const char *text, uint64_t *number) {
  return quantity_parse(text, strchr(text, '\0'), NO_UNITS, number);
}

bool size_parse(const char *text, uint64_t *size) {
  return quantity_parse(text, strchr(text, '\0'), SIZE_UNITS, size);
}

bool duration_parse(const char *text, uint64_t *milliseconds) {
  return quantity_parse(text, strchr(text, '\0'), TIME_UNITS, milliseconds);
}

bool pair_parse(const char *text, uint64_t *first, uint64_t *second) {
  const char *colon = strchr(text, ':');
  if (!colon || !quantity_parse(text, colon, SIZE_UNITS, first)) return false;
  *second = UINT64_MAX;
  return colon[1] == '\0' || size_parse(colon + 1, second);
}
