#include "tests/unit/columns/reference.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum { PARTS = 16 };

struct shape {
  const char *source;
  bool compiled;
  regex_t regex;
};

static char parts[PARTS][SAMPLE_ROOM];  // of the last match

static bool matches(struct shape *pattern, const char *text) {
  if (!pattern->compiled && regcomp(&pattern->regex, pattern->source, REG_EXTENDED)) abort();
  pattern->compiled = true;
  regmatch_t found[PARTS];
  if (regexec(&pattern->regex, text, PARTS, found, 0)) return false;
  for (int i = 0; i < PARTS; i++) {
    int size = found[i].rm_eo - found[i].rm_so;
    snprintf(parts[i], SAMPLE_ROOM, "%.*s", size, size ? text + found[i].rm_so : "");
  }
  return true;
}

static int part(int i) {
  return (int)strtol(parts[i], NULL, 10);
}

static bool is_one_of(const char *text, const char *const *words) {
  while (*words && strcasecmp(text, *words) != 0) words++;
  return *words;
}

static bool read_bools(const struct sample *sample, struct reading *reading) {
  for (int i = 0; i < sample->count; i++) {
    reading->values[i] = strcasecmp(sample->cells[i], "true") == 0;
    if (!reading->null[i] && !reading->values[i] && strcasecmp(sample->cells[i], "false") != 0) {
      return false;
    }
  }
  reading->type = "bool";
  return true;
}

#define PLAIN(mark) "^[-+]?([0-9]+(" mark "[0-9]*)?|" mark "[0-9]+)([eE][-+]?[0-9]+)?$"
#define SPACE "( |\xc2\xa0|\xe2\x80[\x80-\x8a\xaf]|\xe2\x81\x9f|\xe3\x80\x80)"
#define GROUPED(mark, other) \
  "^[-+]?[1-9][0-9]{0,2}((" other "[0-9]{3})+|(" SPACE "[0-9]{3})+)(" mark "[0-9]*)?$"

struct numbers {
  bool fit, groups, fraction, both;
  struct reading reading;
};

// Reads the column as if groups counted.
static struct numbers read_by_mark(const struct sample *sample, struct reading start, char mark) {
  static struct shape plain[] = {{.source = PLAIN("[.]")}, {.source = PLAIN(",")}};
  static struct shape grouped[] = {{.source = GROUPED("[.]", ",")},
                                   {.source = GROUPED(",", "[.]")}};
  static struct shape word = {.source =
                                  "^[-+]?([nN][aA][nN]|[iI][nN][fF]([iI][nN][iI][tT][yY])?)$"};
  struct numbers as_int = {.fit = true, .reading = start};
  struct reading as_float = start;
  bool floats = true, digits = false;
  for (int i = 0; i < sample->count; i++) {
    if (start.null[i]) continue;
    const char *cell = sample->cells[i];
    bool is_word = matches(&word, cell), groups = matches(&grouped[mark == ','], cell);
    if (!is_word && !groups && !matches(&plain[mark == ','], cell)) return (struct numbers){0};
    char bare[SAMPLE_ROOM] = {0}, *to = bare;
    for (const char *at = cell; *at; at++) {
      if (*at == mark) *to++ = '.';
      if (isalnum((uint8_t)*at) || *at == '-' || *at == '+') *to++ = *at;
    }
    const char *size = bare + (*bare == '-' || *bare == '+');
    if (size[0] == '0' && isdigit((uint8_t)size[1])) return (struct numbers){0};
    errno = 0;
    long long integer = strtoll(bare, &to, 10);
    bool is_integer = !*to, fraction = strchr(bare, '.');
    if (is_integer && (errno || *bare == '+')) return (struct numbers){0};
    double real = strtod(bare, NULL);
    floats &=
        is_integer ? integer <= 1LL << 53 && integer >= -(1LL << 53) : is_word || !isinf(real);
    digits |= !is_word;
    as_int.fit &= is_integer;
    as_int.groups |= groups;
    as_int.fraction |= fraction;
    as_int.both |= groups && fraction;
    as_int.reading.values[i] = integer;
    memcpy(&as_float.values[i], &real, sizeof real);
  }
  as_int.reading.type = "int64";
  as_float.type = "float64";
  if (as_int.fit) return as_int;
  return (struct numbers){floats && digits, as_int.groups, as_int.fraction, as_int.both, as_float};
}

static bool read_numbers(const struct sample *sample, struct spelling flags,
                         struct reading *reading) {
  struct numbers point = read_by_mark(sample, *reading, '.');
  struct numbers comma = read_by_mark(sample, *reading, ',');
  point.fit &= flags.mark != ',';
  comma.fit &= flags.mark != '.';
  if (point.fit && comma.fit && (point.fraction || comma.fraction) &&
      (!flags.groups || (point.fraction && comma.fraction))) {
    reading->flag = "--decimal";
    return false;
  }
  const struct numbers *chosen = !point.fit || (comma.fit && point.fraction) ? &comma : &point;
  if (!chosen->fit) return false;
  if (chosen->groups && !chosen->both && !flags.groups) {
    reading->flag = "--thousands";
    return false;
  }
  *reading = chosen->reading;
  return true;
}

static int month_named(const char *name) {
  struct tm parsed = {0};
  return strptime(name, "%b", &parsed) ? parsed.tm_mon + 1 : 0;
}

struct instant {
  __int128 nanoseconds;
  bool slashes, timed, zoned, fine;
};

#define TWO "([0-9]{1,2})"
#define YEAR "([0-9]{4})"
#define NAME "([A-Za-z]{3})"
#define REST "([ T].*)?$"

// Leaves what follows the date in parts[4].
static bool read_date(const char *text, bool month_first, struct tm *when, bool *slashes) {
  static struct shape shapes[] = {
      {.source = "^" YEAR "-" TWO "-" TWO REST},     {.source = "^" YEAR "/" TWO "/" TWO REST},
      {.source = "^" TWO "[.]" TWO "[.]" YEAR REST}, {.source = "^" TWO " " NAME " " YEAR REST},
      {.source = "^" TWO "-" NAME "-" YEAR REST},    {.source = "^" NAME " " TWO ", " YEAR REST},
      {.source = "^" TWO "/" TWO "/" YEAR REST}};
  const char *orders[] = {"ymd", "ymd", "dmy", "dmy", "dmy", "mdy", month_first ? "mdy" : "dmy"};
  for (int i = 0; i < 7; i++) {
    if (!matches(&shapes[i], text)) continue;
    for (int k = 1; k <= 3; k++) {
      int value = isdigit((uint8_t)parts[k][0]) ? part(k) : month_named(parts[k]);
      if (orders[i][k - 1] == 'y') when->tm_year = value - 1900;
      if (orders[i][k - 1] == 'm') when->tm_mon = value - 1;
      if (orders[i][k - 1] == 'd') when->tm_mday = value;
    }
    *slashes = i == 6;
    return when->tm_year > -1900;
  }
  return false;
}

static bool read_instant(const char *text, bool month_first, struct instant *instant) {
  static struct shape clock = {.source =
                                   "^[ T]" TWO
                                   ":([0-9]{2})(:([0-9]{2})([.][0-9]{1,9})?)?"
                                   "( ?([AaPp])[Mm])?( ?(Z|([-+])([0-9]{2})(:?([0-9]{2}))?))?$"};
  struct tm when = {0};
  *instant = (struct instant){0};
  if (!read_date(text, month_first, &when, &instant->slashes)) return false;
  if ((instant->timed = parts[4][0])) {
    if (!matches(&clock, text + strlen(text) - strlen(parts[4]))) return false;
    when.tm_hour = part(1), when.tm_min = part(2), when.tm_sec = part(4);
    if (parts[7][0]) {
      if (when.tm_hour == 0 || when.tm_hour > 12) return false;
      if (when.tm_hour == 12) when.tm_hour = 0;
      if (tolower(parts[7][0]) == 'p') when.tm_hour += 12;
    }
    if (part(11) > 23 || part(13) > 59) return false;
    long long zone = (part(11) * 3600LL + part(13) * 60) * (parts[10][0] == '-' ? -1 : 1);
    instant->nanoseconds = llround(strtod(parts[5], NULL) * 1e9) - zone * 1000000000;
    instant->zoned = parts[9][0];
    instant->fine = strlen(parts[5]) > 7;
  }
  struct tm real = when;
  instant->nanoseconds += (__int128)timegm(&real) * 1000000000;
  return real.tm_mon == when.tm_mon && real.tm_mday == when.tm_mday &&
         real.tm_hour == when.tm_hour && real.tm_min == when.tm_min;
}

// Whether all are real moments. The type stays `string` if no other holds them.
static bool read_by_order(const struct sample *sample, bool month_first, struct reading *reading,
                          bool *slashes) {
  struct instant all[SAMPLE_CELLS] = {0};
  bool timed = false, zoned = false, local = false, fine = false, far = false, lossy = false;
  for (int i = 0; i < sample->count; i++) {
    if (reading->null[i]) continue;
    if (!read_instant(sample->cells[i], month_first, &all[i])) return false;
    *slashes |= all[i].slashes, timed |= all[i].timed, fine |= all[i].fine;
    zoned |= all[i].zoned, local |= !all[i].zoned;
    far |= all[i].nanoseconds != (int64_t)all[i].nanoseconds;
    lossy |= all[i].nanoseconds % 1000 != 0;
  }
  if ((zoned && local) || (far && lossy)) return true;
  static const char *const names[2][2] = {{"timestamp", "timestamp(utc)"},
                                          {"timestamp(ns)", "timestamp(ns,utc)"}};
  reading->type = timed ? names[fine && !far][zoned] : "date";
  long long unit = !timed ? 86400000000000 : fine && !far ? 1 : 1000;
  for (int i = 0; i < sample->count; i++) reading->values[i] = all[i].nanoseconds / unit;
  return true;
}

static void read_moments(const struct sample *sample, struct spelling flags,
                         struct reading *reading) {
  struct reading dmy = *reading, mdy = *reading;
  bool slashes = false;
  bool by_dmy = flags.order != ORDER_MDY && read_by_order(sample, false, &dmy, &slashes);
  bool by_mdy = flags.order != ORDER_DMY && read_by_order(sample, true, &mdy, &slashes);
  if (by_dmy && by_mdy && slashes) {
    if (dmy.type != reading->type || mdy.type != reading->type) reading->flag = "--date-order";
  } else if (by_dmy || by_mdy) {
    *reading = by_dmy ? dmy : mdy;
  }
}

struct reading reference_read(const struct sample *sample, struct spelling flags) {
  static const char *const nulls[] = {"", "NA", "N/A", "#N/A", "NULL", "None", "\\N", NULL};
  struct reading reading = {.type = "string"};
  struct sample trimmed = {.count = sample->count};
  bool any = false;
  for (int i = 0; i < sample->count; i++) {
    const char *cell = sample->cells[i] + strspn(sample->cells[i], " \t");
    size_t size = strlen(cell);
    while (size > 0 && strchr(" \t", cell[size - 1])) size--;
    memcpy(trimmed.cells[i], cell, size);
    reading.null[i] = is_one_of(trimmed.cells[i], nulls);
    any |= !reading.null[i];
  }
  if (any && !read_bools(&trimmed, &reading) && !read_numbers(&trimmed, flags, &reading)) {
    read_moments(&trimmed, flags, &reading);
  }
  return reading;
}
