// Parses patterns. What only a regular expression could mean is refused, never taken as text.
#include "kernels/machine/pattern.h"

#include <ctype.h>
#include <stdlib.h>

#include "kernels/machine/draft.h"
#include "kernels/machine/notation.h"

bool pattern_add_run(struct pattern *pattern, struct pattern_run run, const struct byte_set *sets,
                     struct failure *failure) {
  struct pattern_run *runs = realloc(pattern->runs, (pattern->run_count + 1) * sizeof *runs);
  if (!runs) return fail_for_memory(failure);
  pattern->runs = runs;
  struct byte_set *all = realloc(pattern->sets, (pattern->set_count + run.length) * sizeof *all);
  if (!all) return fail_for_memory(failure);
  pattern->sets = all;

  run.first = (uint16_t)pattern->set_count;
  memcpy(all + run.first, sets, run.length * sizeof *all);
  pattern->set_count += run.length;
  runs[pattern->run_count++] = run;
  return true;
}

static bool read_set(struct cursor *cursor, struct byte_set *set) {
  *set = (struct byte_set){0};
  int next = cursor_peek(cursor);
  if (next != 0 && strchr("*+?()^${", next)) {
    return fail(&cursor->error, FAILURE_USAGE,
                "a pattern is a fixed run at a line's start, so %c has no meaning here; "
                "write \\%c for that byte",
                next, next);
  }
  if (cursor_take(cursor, '.')) {
    byte_set_add(set, 0, 0xff);
  } else if (cursor_take(cursor, '[')) {
    if (!cursor_check_posix_class(cursor) || !cursor_read_class(cursor, set)) return false;
  } else if (!cursor_read_member(cursor, set)) {
    return false;
  }
  set->words[0] &= ~(1U << '\n' | 1U << '\r');
  if (byte_set_is_empty(set)) {
    return fail(&cursor->error, FAILURE_USAGE, "a pattern never matches a line end");
  }
  return true;
}

// Reads the {n} after a set, if there is one. A count past the limit comes back as just past it.
static bool read_repeat(struct cursor *cursor, uint32_t *count) {
  *count = 1;
  bool after_wide_character = (cursor->at[-1] & 0xc0) == 0x80;
  if (!cursor_take(cursor, '{')) return true;
  if (after_wide_character) {
    return fail(&cursor->error, FAILURE_USAGE,
                "{n} repeats one byte, not a UTF-8 character; write the character n times");
  }
  for (*count = 0; isdigit(cursor_peek(cursor)); cursor->at++) {
    if (*count <= PATTERN_MAX_LENGTH) *count = *count * 10 + (*cursor->at - '0');
  }
  if (*count == 0 || !cursor_take(cursor, '}')) {
    return fail(&cursor->error, FAILURE_USAGE,
                "a repeat is {n}, with one count of 1 or more; write \\{ for that byte");
  }
  return true;
}

static bool read_alternative(struct cursor *cursor, struct byte_set *sets, uint32_t *length) {
  *length = 0;
  while (cursor_peek(cursor) != CURSOR_END && cursor_peek(cursor) != '|') {
    struct byte_set set;
    uint32_t count = 0;
    if (!read_set(cursor, &set) || !read_repeat(cursor, &count)) return false;
    if (*length + count > PATTERN_MAX_LENGTH) {
      return fail(&cursor->error, FAILURE_USAGE, "a pattern can match at most %d bytes",
                  PATTERN_MAX_LENGTH);
    }
    while (count-- > 0) sets[(*length)++] = set;
  }
  if (*length == 0) {
    return fail(&cursor->error, FAILURE_USAGE, "the pattern or one of its alternatives is empty");
  }
  return true;
}

bool pattern_parse(struct pattern *pattern, const char *flag, struct text text,
                   const struct byte_set *prefix, uint32_t prefix_length, struct failure *failure) {
  struct cursor cursor = {.at = text.data, .end = text.data + text.size};
  struct byte_set sets[MARGIN];
  for (uint32_t i = 0; i < prefix_length; i++) sets[i] = prefix[i];

  for (int count = 0; count < PATTERN_MAX_ALTERNATIVES; count++) {
    uint32_t length = 0;
    if (!read_alternative(&cursor, sets + prefix_length, &length)) {
      return fail(failure, FAILURE_USAGE, "%s: %s", flag, cursor.error.message);
    }
    struct pattern_run run = {.length = (uint16_t)(prefix_length + length), .begins_line = !prefix};
    if (!pattern_add_run(pattern, run, sets, failure)) return false;
    if (!cursor_take(&cursor, '|')) return true;
  }
  return fail(failure, FAILURE_USAGE, "%s: a pattern can have at most %d alternatives", flag,
              PATTERN_MAX_ALTERNATIVES);
}
