// A run of bytes that a parser takes from the front. Nothing here reads outside it.
#pragma once

#include "kernels/program.h"

// A parser is written once, in what C11 and C++17 share. It calls no library and indexes no local
// array by a variable, so that a kernel keeps it all in registers.
#define PARSER static inline HOST_DEVICE

struct slice {
  const uint8_t *at, *end;
};

PARSER bool byte_is_digit(uint8_t byte) {
  return (uint8_t)(byte - '0') < 10;
}

PARSER bool byte_is_space(uint8_t byte) {
  return byte == ' ' || byte == '\t';
}

PARSER uint8_t byte_lower(uint8_t byte) {
  return (uint8_t)(byte - 'A') < 26 ? byte + ('a' - 'A') : byte;
}

PARSER uint32_t slice_size(struct slice text) {
  return (uint32_t)(text.end - text.at);
}

PARSER bool slice_is_empty(struct slice text) {
  return text.at == text.end;
}

// The next byte, or 0 at the end.
PARSER uint8_t slice_peek(struct slice text) {
  return slice_is_empty(text) ? 0 : *text.at;
}

PARSER struct slice slice_trim(struct slice text) {
  while (!slice_is_empty(text) && byte_is_space(text.at[0])) text.at++;
  while (!slice_is_empty(text) && byte_is_space(text.end[-1])) text.end--;
  return text;
}

PARSER bool slice_take(struct slice *text, uint8_t byte) {
  if (slice_is_empty(*text) || *text->at != byte) return false;
  text->at++;
  return true;
}

// Takes `word`, which is in lower case, in any case.
PARSER bool slice_take_word(struct slice *text, const char *word) {
  const uint8_t *at = text->at;
  for (; *word; word++, at++) {
    if (at == text->end || byte_lower(*at) != (uint8_t)*word) return false;
  }
  text->at = at;
  return true;
}

PARSER bool slice_is_word(struct slice text, const char *word) {
  return slice_take_word(&text, word) && slice_is_empty(text);
}

// Takes as many digits as there are, up to `most`, which is 9 or less. Returns how many.
PARSER uint32_t slice_take_digits(struct slice *text, uint32_t most, uint32_t *value) {
  uint32_t count = 0;
  for (*value = 0; count < most && byte_is_digit(slice_peek(*text)); count++) {
    *value = *value * 10 + (*text->at++ - '0');
  }
  return count;
}

// Long text is searched a word at a time. A GPU loads only words that are aligned.
typedef uint64_t __attribute__((may_alias)) byte_word;

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

PARSER bool slice_starts_with_word(struct slice text) {
  return (uintptr_t)text.at % sizeof(byte_word) == 0 && slice_size(text) >= sizeof(byte_word);
}

PARSER bool word_has_either(uint64_t word, uint8_t one, uint8_t other) {
  uint64_t a = word ^ EACH_BYTE(one), b = word ^ EACH_BYTE(other);
  return (((a - EACH_BYTE(1)) & ~a) | ((b - EACH_BYTE(1)) & ~b)) & EACH_BYTE(0x80);
}

// The first of either byte, or the end.
PARSER const uint8_t *slice_find(struct slice text, uint8_t one, uint8_t other) {
  for (; !slice_is_empty(text) && !slice_starts_with_word(text); text.at++) {
    if (*text.at == one || *text.at == other) return text.at;
  }
  while (slice_size(text) >= sizeof(byte_word) &&
         !word_has_either(*(const byte_word *)text.at, one, other)) {
    text.at += sizeof(byte_word);
  }
  while (!slice_is_empty(text) && *text.at != one && *text.at != other) text.at++;
  return text.at;
}

// Takes one character of UTF-8, as RFC 3629 has it, from a slice that is not empty.
PARSER bool slice_take_character(struct slice *text) {
  uint8_t lead = *text->at++;
  if (lead < 0x80) return true;
  if (lead < 0xc2 || lead > 0xf4) return false;
  // The second byte's range keeps out overlong forms, surrogates, and all past U+10FFFF.
  uint8_t low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  uint8_t high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  for (int left = 1 + (lead >= 0xe0) + (lead >= 0xf0); left > 0; left--, low = 0x80, high = 0xbf) {
    if (slice_peek(*text) < low || *text->at > high) return false;
    text->at++;
  }
  return true;
}

PARSER bool slice_is_utf8(struct slice text) {
  while (!slice_is_empty(text)) {
    if (slice_starts_with_word(text) && !(*(const byte_word *)text.at & EACH_BYTE(0x80))) {
      text.at += sizeof(byte_word);
    } else if (!slice_take_character(&text)) {
      return false;
    }
  }
  return true;
}
