// JSON's strings: where one ends, whether it is sound, and its text without the escapes.
#pragma once

#if defined(__SSE2__) && !defined(__CUDACC__)
#include <emmintrin.h>
#endif

#include "kernels/columns/slice.h"

// What a reader expected and did not find. The slice that it read then starts at the fault.
enum json_fault {
  JSON_SOUND,
  JSON_NO_VALUE,
  JSON_NO_DIGIT,
  JSON_NO_KEY,
  JSON_NO_COLON,
  JSON_NO_COMMA,
  JSON_NO_END,
  JSON_NO_QUOTE,
  JSON_NO_ESCAPE,
  JSON_NO_UTF8,
};

struct json_value {
  struct slice text;  // as written
  uint32_t amount;    // a string's size without quotes and escapes, or a container's items
  bool has_halves;    // of surrogate pairs
};

enum { REPLACEMENT_CHARACTER = 0xfffd };

PARSER bool code_is_surrogate(uint32_t code) {
  return code - 0xd800 < 0x800;
}

PARSER uint32_t code_utf8_size(uint32_t code) {
  return 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
}

// Writes its UTF-8 as far as `end`, which lies behind `to`. Returns where that stops.
PARSER uint8_t *code_write(uint32_t code, uint8_t *to, const uint8_t *end) {
  uint32_t left = code_utf8_size(code) - 1;
  *to++ = (uint8_t)(left == 0 ? code : 0xff80 >> left | code >> 6 * left);
  while (left > 0 && to < end) *to++ = 0x80 | (code >> 6 * --left & 0x3f);
  return to;
}

PARSER bool json_take_hex(struct slice *text, uint32_t *unit) {
  *unit = 0;
  for (int i = 0; i < 4; i++, text->at++) {
    uint8_t byte = slice_peek(*text), letter = (byte | 0x20) - 'a';
    if (!byte_is_digit(byte) && letter >= 6) return false;
    *unit = *unit << 4 | (byte_is_digit(byte) ? byte - '0' : letter + 10);
  }
  return true;
}

// Takes what follows a backslash. A surrogate pair is one escape, and half of one stays as it is.
PARSER bool json_take_escape(struct slice *text, uint32_t *code) {
  uint8_t byte = slice_peek(*text);
  if (byte != 'u') {
    *code = byte == 'n' ? '\n' : byte == 't' ? '\t' : byte == 'r' ? '\r' : byte;
    *code = byte == 'b' ? '\b' : byte == 'f' ? '\f' : *code;
    return (*code != byte || byte == '"' || byte == '\\' || byte == '/') && slice_take(text, byte);
  }
  text->at++;
  if (!json_take_hex(text, code)) return false;
  struct slice rest = *text;
  uint32_t low;
  if (*code - 0xd800 < 0x400 && slice_take(&rest, '\\') && slice_take(&rest, 'u') &&
      json_take_hex(&rest, &low) && low - 0xdc00 < 0x400) {
    *code = 0x10000 + ((*code - 0xd800) << 10) + (low - 0xdc00);
    *text = rest;
  }
  return true;
}

#if defined(__CUDA_ARCH__)
// The high bits of special bytes. A borrow can only mark more behind the first of them.
PARSER uint64_t word_find_special(uint64_t word) {
  return (word | (word - EACH_BYTE(' ')) | ((word ^ EACH_BYTE('"')) - EACH_BYTE(1)) |
          ((word ^ EACH_BYTE('\\')) - EACH_BYTE(1))) &
         EACH_BYTE(0x80);
}

// Passes over plain words, four at a time. A thread that reads a long string does so alone, and
// would else wait for each load, and for each cache line.
PARSER const uint8_t *words_skip_plain(const uint8_t *at, const uint8_t *end) {
  for (; at + 4 * sizeof(byte_word) < end; at += 4 * sizeof(byte_word)) {
    asm volatile("prefetch.global.L1 [%0 + 128];" ::"l"(at));
    const byte_word *words = (const byte_word *)at;
    bool first = word_find_special(words[0]), second = word_find_special(words[1]);
    bool third = word_find_special(words[2]), fourth = word_find_special(words[3]);
    if (first | second | third | fourth)
      return at + sizeof(byte_word) * (first ? 0 : second ? 1 : third ? 2 : 3);
  }
  return at;
}
#endif

// The first quote, backslash, control or byte outside ASCII; or the end.
PARSER const uint8_t *json_find_special(struct slice text) {
#if defined(__CUDA_ARCH__)
  // An aligned word that holds a byte of the slice may be loaded whole.
  uint32_t skew = (uintptr_t)text.at % sizeof(byte_word), passed = 0;
  uint64_t in_front = ~(UINT64_MAX << 8 * skew);
  for (const uint8_t *at = text.at - skew; at < text.end; at += sizeof(byte_word), in_front = 0) {
    if (passed++ == 2) at = words_skip_plain(at, text.end);
    uint64_t word = (*(const byte_word *)at & ~in_front) | (EACH_BYTE('a') & in_front);
    uint64_t marks = word_find_special(word);
    if (!marks) continue;
    at += (__ffsll((long long)marks) - 1) / 8;
    return at < text.end ? at : text.end;
  }
  return text.end;
#else
#if defined(__SSE2__) && !defined(__CUDACC__)
  for (; slice_size(text) >= sizeof(__m128i); text.at += sizeof(__m128i)) {
    __m128i bytes = _mm_loadu_si128((const __m128i *)text.at);
    __m128i is_syntax = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')),
                                     _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')));
    int marks =
        _mm_movemask_epi8(_mm_or_si128(is_syntax, _mm_cmplt_epi8(bytes, _mm_set1_epi8(' '))));
    if (marks) return text.at + __builtin_ctz(marks);
  }
#endif
  while (!slice_is_empty(text) && (int8_t)*text.at >= ' ' && *text.at != '"' && *text.at != '\\')
    text.at++;
  return text.at;
#endif
}

// The slice starts with the opening quote.
PARSER enum json_fault json_take_string(struct slice *text, struct json_value *value) {
  uint32_t saved = 2;  // how much shorter it is than as written
  value->text.at = text->at++;
  value->has_halves = false;
  for (;;) {
    text->at = json_find_special(*text);
    struct slice rest = *text;
    uint32_t code;
    if (slice_take(text, '"')) break;
    if (slice_take(text, '\\')) {
      if (!json_take_escape(text, &code)) return JSON_NO_ESCAPE;
      saved += (uint32_t)(text->at - rest.at) - code_utf8_size(code);
      value->has_halves |= code_is_surrogate(code);
    } else if (slice_peek(rest) < ' ') {
      return JSON_NO_QUOTE;
    } else if (slice_take_character(&rest)) {
      *text = rest;
    } else {
      return JSON_NO_UTF8;
    }
  }
  value->text.end = text->at;
  value->amount = slice_size(value->text) - saved;
  return JSON_SOUND;
}

// Less its quotes.
PARSER struct slice json_string_inside(struct slice string) {
  struct slice inside = {string.at + 1, string.end - 1};
  return inside;
}

// Takes an escape, from its backslash, that was found sound. Half a pair is replaced.
PARSER uint32_t json_take_code(struct slice *text) {
  uint32_t code;
  text->at++;
  if (json_take_escape(text, &code) && !code_is_surrogate(code)) return code;
  return REPLACEMENT_CHARACTER;
}

// Writes exactly `size` bytes, even if the input has changed since it was measured.
PARSER void json_unescape(struct slice inside, uint8_t *to, uint32_t size) {
  for (const uint8_t *end = to + size; to < end;) {
    if (slice_peek(inside) == '\\') {
      to = code_write(json_take_code(&inside), to, end);
    } else {
      *to++ = slice_is_empty(inside) ? 0 : *inside.at++;
    }
  }
}

// A string's text. If it has escapes, that is made in `shadow`.
PARSER struct slice json_string_text(struct json_value string, uint8_t *shadow) {
  struct slice text = json_string_inside(string.text);
  if (slice_size(text) == string.amount) return text;
  json_unescape(text, shadow, string.amount);
  text.at = shadow;
  text.end = shadow + string.amount;
  return text;
}

PARSER uint32_t json_count_halves(struct slice inside) {
  uint32_t count = 0, code;
  while (!slice_is_empty(inside)) {
    if (*inside.at++ == '\\' && json_take_escape(&inside, &code)) count += code_is_surrogate(code);
  }
  return count;
}
