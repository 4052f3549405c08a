#include "tests/fuzz/json_reference.h"

#include <stdlib.h>
#include <string.h>

static const char DIGITS[] = "0123456789";

const char *reference_skip_space(const char *at) {
  return at ? at + strspn(at, " \t\r\n") : NULL;
}

static const char *skip_digits(const char *at) {
  return strspn(at, DIGITS) > 0 ? at + strspn(at, DIGITS) : NULL;
}

static const char *skip_number(const char *at) {
  at += *at == '-';
  at = *at == '0' ? at + 1 : skip_digits(at);
  if (at && *at == '.') at = skip_digits(at + 1);
  if (at && (*at == 'e' || *at == 'E')) at = skip_digits(at + 1 + (at[1] == '+' || at[1] == '-'));
  return at;
}

static size_t utf8_write(uint32_t code, char *to) {
  static const uint8_t LEADS[] = {0, 0, 0xc0, 0xe0, 0xf0};
  size_t size = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
  for (size_t i = size - 1; i > 0; i--, code >>= 6) to[i] = (char)(0x80 | (code & 0x3f));
  to[0] = (char)(LEADS[size] | code);
  return size;
}

// A character is sound if it is written again as it stands.
static const char *take_character(const char *at, uint32_t *code) {
  uint8_t lead = (uint8_t)*at;
  size_t size = lead < 0x80 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (lead < ' ' || strnlen(at, size) < size) return NULL;
  *code = size == 1 ? lead : lead & (0x7f >> size);
  for (size_t i = 1; i < size; i++) *code = *code << 6 | (at[i] & 0x3f);
  char again[4];
  if (*code > 0x10ffff || (*code >= 0xd800 && *code < 0xe000)) return NULL;
  return utf8_write(*code, again) == size && memcmp(again, at, size) == 0 ? at + size : NULL;
}

static bool read_unit(const char *at, uint32_t *unit) {
  if (at[0] != '\\' || at[1] != 'u' || strspn(at + 2, "0123456789abcdefABCDEF") < 4) return false;
  *unit = (uint32_t)strtoul((char[]){at[2], at[3], at[4], at[5], '\0'}, NULL, 16);
  return true;
}

static const char *take_escape(const char *at, uint32_t *code) {
  static const char LETTERS[] = "\"\\/bfnrt", MEANINGS[] = "\"\\/\b\f\n\r\t";
  const char *letter = at[1] ? strchr(LETTERS, at[1]) : NULL;
  if (letter) *code = (uint8_t)MEANINGS[letter - LETTERS];
  if (letter) return at + 2;
  uint32_t low;
  if (!read_unit(at, code)) return NULL;
  if (*code >> 10 == 0x36 && read_unit(at + 6, &low) && low >> 10 == 0x37) {
    *code = 0x10000 + (*code % 1024 * 1024) + low % 1024;
    return at + 12;
  }
  if (*code >> 11 == 0x1b) *code = 0xfffd;
  return at + 6;
}

static const char *take_code(const char *at, uint32_t *code) {
  return *at == '\\' ? take_escape(at, code) : take_character(at, code);
}

static const char *skip_string(const char *at) {
  if (*at++ != '"') return NULL;
  for (uint32_t code; at && *at != '"';) at = take_code(at, &code);
  return at ? at + 1 : NULL;
}

size_t reference_unescape(const char *at, char *to) {
  size_t size = 0;
  uint32_t code;
  for (at++; *at != '"' && (at = take_code(at, &code));) size += utf8_write(code, to + size);
  return size;
}

static const char *skip_key(const char *at) {
  at = reference_skip_space(skip_string(at));
  return at && *at == ':' ? reference_skip_space(at + 1) : NULL;
}

static const char *skip_container(const char *at, char closer) {
  at = reference_skip_space(at + 1);
  if (*at == closer) return at + 1;
  for (;;) {
    if (closer == '}' && !(at = skip_key(at))) return NULL;
    if (!(at = reference_skip_space(reference_skip_value(at)))) return NULL;
    if (*at != ',') return *at == closer ? at + 1 : NULL;
    at = reference_skip_space(at + 1);
  }
}

const char *reference_skip_value(const char *at) {
  static const char *const WORDS[] = {"true", "false", "null", "NaN", "Infinity", "-Infinity"};
  for (size_t i = 0; i < sizeof WORDS / sizeof *WORDS; i++) {
    if (strncmp(at, WORDS[i], strlen(WORDS[i])) == 0) return at + strlen(WORDS[i]);
  }
  if (*at == '{' || *at == '[') return skip_container(at, *at == '{' ? '}' : ']');
  return *at == '"' ? skip_string(at) : skip_number(at);
}

const char *reference_next_item(const char *at) {
  at = reference_skip_space(at);
  if (!at || *at == ']' || *at == '}') return NULL;
  return *at == ',' ? reference_skip_space(at + 1) : at;
}

const char *reference_find(const char *object, char letter, char *scratch) {
  const char *found = NULL;
  for (const char *key = reference_next_item(object + 1), *value; key && (value = skip_key(key));) {
    if (reference_unescape(key, scratch) == 1 && *scratch == letter) found = value;
    key = reference_next_item(reference_skip_value(value));
  }
  return found;
}
