// Reads and writes escapes and classes.
#include "kernels/machine/notation.h"

#include <ctype.h>
#include <stdio.h>

// The bytes that have a letter for an escape.
static const struct {
  uint8_t letter, byte;
} lettered[] = {{'n', '\n'}, {'r', '\r'}, {'t', '\t'}, {'0', '\0'}};

enum { LETTERED_COUNT = sizeof lettered / sizeof *lettered };

void byte_set_add(struct byte_set *set, int low, int high) {
  for (int byte = low; byte <= high; byte++) set->words[byte / 32] |= 1U << (byte % 32);
}

bool byte_set_is_empty(const struct byte_set *set) {
  static const struct byte_set empty;
  return memcmp(set, &empty, sizeof empty) == 0;
}

bool cursor_take(struct cursor *cursor, int byte) {
  if (cursor_peek(cursor) != byte) return false;
  cursor->at++;
  return true;
}

static bool cursor_read_hex(struct cursor *cursor, uint8_t *byte) {
  int value = 0;
  for (int i = 0; i < 2; i++) {
    int digit = cursor_peek(cursor);
    if (!isxdigit(digit)) return fail(&cursor->error, FAILURE_USAGE, "\\x needs two hex digits");
    value = value * 16 + (isdigit(digit) ? digit - '0' : tolower(digit) - 'a' + 10);
    cursor->at++;
  }
  *byte = (uint8_t)value;
  return true;
}

bool cursor_read_byte(struct cursor *cursor, uint8_t *byte) {
  *byte = *cursor->at++;
  if (*byte != '\\') return true;
  if (cursor_peek(cursor) == CURSOR_END) {
    return fail(&cursor->error, FAILURE_USAGE, "nothing follows the last backslash");
  }
  *byte = *cursor->at++;
  if (*byte == 'x') return cursor_read_hex(cursor, byte);
  if (*byte < 0x80 && ispunct(*byte)) return true;
  for (int i = 0; i < LETTERED_COUNT; i++) {
    if (*byte != lettered[i].letter) continue;
    *byte = lettered[i].byte;
    return true;
  }
  return fail(&cursor->error, FAILURE_USAGE, "unknown escape \\%s", byte_show(*byte, "").text);
}

static bool cursor_take_named_set(struct cursor *cursor, struct byte_set *set) {
  if (cursor->end - cursor->at < 2 || cursor->at[0] != '\\') return false;
  switch (cursor->at[1]) {
    case 'd':
      byte_set_add(set, '0', '9');
      break;
    case 'w':
      byte_set_add(set, '0', '9');
      byte_set_add(set, 'A', 'Z');
      byte_set_add(set, '_', '_');
      byte_set_add(set, 'a', 'z');
      break;
    case 's':
      byte_set_add(set, '\t', '\r');
      byte_set_add(set, ' ', ' ');
      break;
    case 'S':
      byte_set_add(set, 0, '\t' - 1);
      byte_set_add(set, '\r' + 1, ' ' - 1);
      byte_set_add(set, ' ' + 1, 0xff);
      break;
    default:
      return false;
  }
  cursor->at += 2;
  return true;
}

bool cursor_read_member(struct cursor *cursor, struct byte_set *set) {
  if (cursor_take_named_set(cursor, set)) return true;
  uint8_t byte = 0;
  if (!cursor_read_byte(cursor, &byte)) return false;
  byte_set_add(set, byte, byte);
  return true;
}

// As in the C locale. `ranges` is pairs of a first and a last byte.
static const struct {
  const char *name, *ranges;
} posix_classes[] = {
    {"alnum", "09AZaz"},   {"alpha", "AZaz"},   {"blank", "\t\t  "}, {"cntrl", "\0\x1f\x7f\x7f"},
    {"digit", "09"},       {"graph", "!~"},     {"lower", "az"},     {"print", " ~"},
    {"punct", "!/:@[`{~"}, {"space", "\t\r  "}, {"upper", "AZ"},     {"xdigit", "09AFaf"},
};

// The name in a `:name:]` at `at`, or an empty text.
static struct text posix_name_at(const uint8_t *at, const uint8_t *end) {
  if (at == end || *at != ':') return text_of("");
  const uint8_t *name = ++at;
  while (at < end && *at < 0x80 && isalpha(*at)) at++;
  bool closed = end - at >= 2 && at[0] == ':' && at[1] == ']';
  return (struct text){name, closed ? at - name : 0};
}

static bool posix_class_add(struct text name, struct byte_set *set) {
  for (size_t i = 0; i < sizeof posix_classes / sizeof *posix_classes; i++) {
    if (!text_equals(name, text_of(posix_classes[i].name))) continue;
    const char *range = posix_classes[i].ranges;
    for (; range == posix_classes[i].ranges || *range; range += 2) {
      byte_set_add(set, range[0], range[1]);
    }
    return true;
  }
  return false;
}

// One byte, or two with a dash between them. A dash just before the ] is a plain byte.
static bool cursor_read_range(struct cursor *cursor, struct byte_set *set) {
  uint8_t low = 0;
  if (!cursor_read_byte(cursor, &low)) return false;
  uint8_t high = low;
  if (cursor->end - cursor->at >= 2 && cursor->at[1] != ']' && cursor_take(cursor, '-') &&
      !cursor_read_byte(cursor, &high)) {
    return false;
  }
  if (high < low) {
    return fail(&cursor->error, FAILURE_USAGE, "the range %s-%s runs backwards",
                byte_show(low, "").text, byte_show(high, "").text);
  }
  byte_set_add(set, low, high);
  return true;
}

static bool cursor_read_class_member(struct cursor *cursor, struct byte_set *set) {
  struct text name = *cursor->at == '[' ? posix_name_at(cursor->at + 1, cursor->end) : text_of("");
  if (name.size == 0) return cursor_take_named_set(cursor, set) || cursor_read_range(cursor, set);
  cursor->at += name.size + strlen("[::]");
  return posix_class_add(name, set) ||
         fail(&cursor->error, FAILURE_USAGE, "there is no POSIX class named %s",
              text_show(name).text);
}

bool cursor_check_posix_class(struct cursor *cursor) {
  struct byte_set unused = {0};
  struct text name = posix_name_at(cursor->at, cursor->end);
  return !posix_class_add(name, &unused) ||
         fail(&cursor->error, FAILURE_USAGE,
              "a POSIX class stands inside a class: write [[:%.*s:]]", (int)name.size, name.data);
}

bool cursor_read_class(struct cursor *cursor, struct byte_set *set) {
  *set = (struct byte_set){0};
  bool negated = cursor_take(cursor, '^');
  if (cursor_peek(cursor) == ']') {
    return fail(&cursor->error, FAILURE_USAGE, "a class is empty; write \\] for that byte");
  }
  while (!cursor_take(cursor, ']')) {
    if (cursor_peek(cursor) == CURSOR_END) {
      return fail(&cursor->error, FAILURE_USAGE, "a class lacks its closing ]");
    }
    if (!cursor_read_class_member(cursor, set)) return false;
  }
  for (int word = 0; negated && word < 8; word++) set->words[word] = ~set->words[word];
  return true;
}

struct shown byte_show(uint8_t byte, const char *special) {
  for (int i = 0; i < LETTERED_COUNT; i++) {
    if (byte == lettered[i].byte) return (struct shown){{'\\', (char)lettered[i].letter}};
  }
  if (byte < ' ' || byte > '~') {
    struct shown shown;
    snprintf(shown.text, sizeof shown.text, "\\x%02x", byte);
    return shown;
  }
  if (byte == '\\' || strchr(special, byte)) return (struct shown){{'\\', (char)byte}};
  return (struct shown){{(char)byte}};
}

struct shown text_show(struct text text) {
  struct shown shown = {"\""};
  size_t length = 1;
  size_t done = 0;
  for (; done < text.size && length + sizeof "\\xff...\"" <= sizeof shown.text; done++) {
    length += snprintf(shown.text + length, sizeof shown.text - length, "%.4s",
                       byte_show(text.data[done], "\"").text);
  }
  snprintf(shown.text + length, sizeof shown.text - length, "%s\"", done < text.size ? "..." : "");
  return shown;
}
