#include "kernels/columns/options.h"

#include <string.h>

void value_options_init(struct value_options *options, int separator) {
  memset(options, 0, sizeof *options);
  options->powers = POWERS_OF_FIVE;
  options->spelling.mark = separator == ';' ? MARK_EITHER : MARK_POINT;
}

bool value_options_add_null(struct value_options *options, const char *text,
                            struct failure *failure) {
  size_t size = strlen(text);
  if (options->nulls_size + 1 + size > NULL_TEXTS_ROOM) {
    return fail(failure, FAILURE_LIMIT,
                "the texts of --null may have %d bytes in all, counting one more for each",
                NULL_TEXTS_ROOM);
  }
  options->nulls[options->nulls_size++] = size;
  while (*text) options->nulls[options->nulls_size++] = *text++;
  return true;
}

enum part { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, FRACTION, HALF, ZONE, PART_COUNT };

static const struct {
  const char *letters;
  const char *shown;
  enum part needs;
} PARTS[PART_COUNT] = {
    [YEAR] = {"Yy", "%Y or %y", YEAR}, [MONTH] = {"mb", "%m or %b", YEAR},
    [DAY] = {"d", "%d", MONTH},        [HOUR] = {"HI", "%H or %I", DAY},
    [MINUTE] = {"M", "%M", HOUR},      [SECOND] = {"S", "%S", MINUTE},
    [FRACTION] = {"f", "%f", SECOND},  [HALF] = {"p", "%p", HOUR},
    [ZONE] = {"z", "%z", HOUR},
};

// Notes the letter by which the format gives each part.
static bool find_parts(const char *format, char letters[PART_COUNT], struct failure *failure) {
  for (const char *at = format; *at; at++) {
    if (*at != '%') continue;
    if (*++at == '%') continue;
    int part = 0;
    while (part < PART_COUNT && !strchr(PARTS[part].letters, *at)) part++;
    if (!*at || part == PART_COUNT) {
      return fail(failure, FAILURE_USAGE, "--date-format knows only %s",
                  "%Y %y %m %d %b %H %I %M %S %f %p %z and %%");
    }
    if (letters[part]) {
      return fail(failure, FAILURE_USAGE, "--date-format has %s twice", PARTS[part].shown);
    }
    letters[part] = *at;
  }
  return true;
}

bool value_options_set_date_format(struct value_options *options, const char *format,
                                   struct failure *failure) {
  size_t size = strlen(format);
  if (size >= DATE_FORMAT_ROOM) {
    return fail(failure, FAILURE_LIMIT, "--date-format may have %d bytes", DATE_FORMAT_ROOM - 1);
  }
  char letters[PART_COUNT] = {0};
  if (!find_parts(format, letters, failure)) return false;
  for (int part = 0; part < PART_COUNT; part++) {
    if ((letters[part] || part == YEAR) && !letters[PARTS[part].needs]) {
      return fail(failure, FAILURE_USAGE, "--date-format needs %s", PARTS[PARTS[part].needs].shown);
    }
  }
  if ((letters[HOUR] == 'I') != (letters[HALF] == 'p')) {
    return fail(failure, FAILURE_USAGE, "--date-format needs both %%I and %%p, or neither");
  }
  memcpy(options->date_format, format, size + 1);
  return true;
}
