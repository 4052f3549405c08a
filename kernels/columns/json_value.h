// JSON's values, by RFC 8259 and with NaN, Infinity and -Infinity, at any depth.
//
// A reader that is given `spill` checks the syntax. It needs a byte there for each level past the
// 32nd, so as many as the text has are enough. With NULL it trusts a container to be sound, and
// only finds its end. Either way it stays within its slice.
#pragma once

#include "kernels/columns/json_string.h"

// Bits. An object with members has two.
enum json_kind {
  JSON_NULL = 1 << 0,
  JSON_BOOL = 1 << 1,
  JSON_NUMBER = 1 << 2,
  JSON_STRING = 1 << 3,
  JSON_ARRAY = 1 << 4,
  JSON_OBJECT = 1 << 5,
  JSON_MEMBERS = 1 << 6,
  JSON_ANY = (1 << 7) - 1,
};

PARSER uint8_t json_kind_of(struct json_value value) {
  uint8_t byte = *value.text.at;
  if (byte == '{') return value.amount > 0 ? JSON_OBJECT | JSON_MEMBERS : JSON_OBJECT;
  if (byte == 't' || byte == 'f') return JSON_BOOL;
  if (byte == '"' && slice_size(value.text) >= 2) return JSON_STRING;
  return byte == '[' ? JSON_ARRAY : byte == 'n' ? JSON_NULL : JSON_NUMBER;
}

PARSER bool json_is_space(uint8_t byte) {
  return byte <= ' ' && (byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t');
}

// Passes over white space, and returns the next byte, or 0 at the end.
PARSER uint8_t json_peek(struct slice *text) {
  for (; !slice_is_empty(*text); text->at++) {
    uint8_t byte = *text->at;
    if (!json_is_space(byte)) return byte;
  }
  return 0;
}

PARSER bool json_take(struct slice *text, uint8_t byte) {
  if (json_peek(text) != byte) return false;
  text->at++;
  return true;
}

PARSER enum json_fault json_take_word(struct slice *text, const char *word) {
  for (; *word; word++) {
    if (!slice_take(text, (uint8_t)*word)) return JSON_NO_VALUE;
  }
  return JSON_SOUND;
}

PARSER bool json_take_digits(struct slice *text) {
  const uint8_t *first = text->at, *at = first;
  while (at != text->end && byte_is_digit(*at)) at++;
  text->at = at;
  return at != first;
}

PARSER enum json_fault json_take_number(struct slice *text) {
  bool negative = slice_take(text, '-');
  if (!slice_take(text, '0') && !json_take_digits(text)) {
    if (slice_peek(*text) == 'I') return json_take_word(text, "Infinity");
    return negative ? JSON_NO_DIGIT : json_take_word(text, "NaN");
  }
  if (slice_take(text, '.') && !json_take_digits(text)) return JSON_NO_DIGIT;
  if ((slice_peek(*text) | 0x20) != 'e') return JSON_SOUND;
  text->at++;
  if (!slice_take(text, '-')) slice_take(text, '+');
  return json_take_digits(text) ? JSON_SOUND : JSON_NO_DIGIT;
}

// `byte` is the slice's first.
PARSER enum json_fault json_take_atom(struct slice *text, uint8_t byte) {
  if (byte == 't') return json_take_word(text, "true");
  if (byte == 'f') return json_take_word(text, "false");
  return byte == 'n' ? json_take_word(text, "null") : json_take_number(text);
}

PARSER enum json_fault json_take_key(struct slice *text, struct json_value *key) {
  if (json_peek(text) != '"') return JSON_NO_KEY;
  enum json_fault fault = json_take_string(text, key);
  return fault ? fault : json_take(text, ':') ? JSON_SOUND : JSON_NO_COLON;
}

// The open containers, a bit each and the innermost lowest: 1 for an object.
struct json_stack {
  uint32_t top, depth;
  uint8_t *spill;
};

PARSER void json_push(struct json_stack *stack, bool is_object) {
  if (stack->depth >= 32) stack->spill[stack->depth - 32] = stack->top >> 31;
  stack->top = stack->top << 1 | is_object;
  stack->depth++;
}

PARSER void json_pop(struct json_stack *stack) {
  stack->top >>= 1;
  if (--stack->depth >= 32) stack->top |= (uint32_t)stack->spill[stack->depth - 32] << 31;
}

// `byte` is the slice's first. Each turn takes a scalar or an opening bracket, and all that lies in
// front of the next.
PARSER enum json_fault json_check_container(struct slice *text, uint8_t byte, uint8_t *spill,
                                            uint32_t *count) {
  struct json_stack stack = {0, 0, spill};
  struct json_value string;
  for (enum json_fault fault = JSON_SOUND;; byte = json_peek(text)) {
    bool is_first = byte == '{' || byte == '[';
    if (is_first) {
      json_push(&stack, byte == '{');
      text->at++;
    } else {
      fault = byte == '"' ? json_take_string(text, &string) : json_take_atom(text, byte);
      if (fault) return fault;
    }
    for (; json_take(text, stack.top & 1 ? '}' : ']'); is_first = false) {
      json_pop(&stack);
      if (stack.depth == 0) return JSON_SOUND;
    }
    if (!is_first && !slice_take(text, ',')) return JSON_NO_COMMA;
    *count += stack.depth == 1;
    if ((stack.top & 1) && (fault = json_take_key(text, &string))) return fault;
  }
}

PARSER enum json_fault json_skip_container(struct slice *text, uint32_t *count) {
  struct json_value string;
  text->at++;
  uint8_t byte = json_peek(text);
  *count = byte != '}' && byte != ']';
  for (uint32_t depth = 1; depth > 0;) {
    if (slice_is_empty(*text)) return JSON_NO_COMMA;
    byte = *text->at;
    if (byte == '"') {
      enum json_fault fault = json_take_string(text, &string);
      if (fault) return fault;
      continue;
    }
    text->at++;
    depth += ((byte | 0x20) == '{') - ((byte | 0x20) == '}');
    *count += byte == ',' && depth == 1;
  }
  return JSON_SOUND;
}

PARSER enum json_fault json_take_value(struct slice *text, uint8_t *spill,
                                       struct json_value *value) {
  uint8_t byte = json_peek(text);
  if (byte == '"') return json_take_string(text, value);
  value->text.at = text->at;
  value->amount = value->has_halves = 0;
  enum json_fault fault = byte != '{' && byte != '[' ? json_take_atom(text, byte)
                          : spill ? json_check_container(text, byte, spill, &value->amount)
                                  : json_skip_container(text, &value->amount);
  value->text.end = text->at;
  return fault;
}

// Goes through an object's members or an array's elements.
struct json_items {
  struct slice rest;
  uint8_t *spill;
  bool is_object, is_first;
  enum json_fault fault;
  struct json_value key, value;
};

// The slice starts with the opening bracket.
PARSER struct json_items json_items_of(struct slice text, bool is_object, uint8_t *spill) {
  const struct json_value none = {{NULL, NULL}, 0, false};
  struct json_items items = {
      {text.at + 1, text.end}, spill, is_object, true, JSON_SOUND, none, none};
  return items;
}

// False behind the closing bracket, or at a fault.
PARSER bool json_next(struct json_items *items) {
  if (json_take(&items->rest, items->is_object ? '}' : ']')) return false;
  if (!items->is_first && !slice_take(&items->rest, ',')) items->fault = JSON_NO_COMMA;
  items->is_first = false;
  if (!items->fault && items->is_object) items->fault = json_take_key(&items->rest, &items->key);
  if (!items->fault) items->fault = json_take_value(&items->rest, items->spill, &items->value);
  return !items->fault;
}

// Passes over what `cat`, a crash or RFC 7464 leaves in front of a record.
PARSER struct slice json_record_trim(struct slice record) {
  const uint8_t record_separator = 0x1e;
  for (;;) {
    uint8_t byte = json_peek(&record);
    if (byte == 0xef && slice_size(record) >= 3 && record.at[1] == 0xbb && record.at[2] == 0xbf) {
      record.at += 3;
    } else if (!slice_take(&record, 0) && !slice_take(&record, record_separator)) {
      return record;
    }
  }
}

// Only white space may follow a record's value.
PARSER enum json_fault json_take_end(struct slice *text) {
  json_peek(text);
  return slice_is_empty(*text) ? JSON_SOUND : JSON_NO_END;
}

PARSER enum json_fault json_take_record(struct slice *text, uint8_t *spill,
                                        struct json_value *value) {
  enum json_fault fault = json_take_value(text, spill, value);
  return fault ? fault : json_take_end(text);
}
