// Documents are short, so that the harness cuts most of them at every position.
#include "tests/unit/machine/documents.h"

#define PICK(random, array) (array)[random_below(random, COUNT_OF(array))]

static const char *const spaces[] = {"", "", "", "", "", " ", "\t", "\r "};
static const char *const bare_values[] = {"0",     "-0",      "7",    "-120",  "0.5", "1e9",
                                          "0E+01", "2.50e-3", "true", "false", "null"};
static const char *const string_parts[] = {
    "a", " ", "]", "{", ",", ":", "\x7f", "\\\"", "\\\\", "\\/", "\\n", "\\u09aF", "\\ud800",
    // The first and the last character of each size, and the neighbours of the surrogates.
    "\xc2\x80", "\xdf\xbf", "\xe0\xa0\x80", "\xed\x9f\xbf", "\xee\x80\x80", "\xef\xbf\xbf",
    "\xf0\x90\x80\x80", "\xf4\x8f\xbf\xbf"};

void input_add(struct input *input, const char *string) {
  REQUIRE(input->size + strlen(string) <= MAX_INPUT, "the input is too long for the harness");
  for (; *string; string++) input->bytes[input->size++] = (uint8_t)*string;
}

static void add_token(struct input *input, struct random *random, const char *token) {
  input_add(input, PICK(random, spaces));
  input_add(input, token);
}

static void add_string(struct input *input, struct random *random) {
  add_token(input, random, "\"");
  for (uint64_t n = random_below(random, 3); n > 0; n--)
    input_add(input, PICK(random, string_parts));
  input_add(input, "\"");
}

// NOLINTNEXTLINE(misc-no-recursion)
static void add_value(struct input *input, struct random *random, int depth_left) {
  enum { BARE, STRING, ARRAY, OBJECT };
  uint64_t kind = random_between(random, BARE, depth_left > 0 ? OBJECT : STRING);
  if (kind == BARE) add_token(input, random, PICK(random, bare_values));
  if (kind == STRING) add_string(input, random);
  if (kind < ARRAY) return;
  add_token(input, random, kind == ARRAY ? "[" : "{");
  for (uint64_t n = random_below(random, 3); n > 0; n--) {
    if (kind == OBJECT) {
      add_string(input, random);
      add_token(input, random, ":");
    }
    add_value(input, random, depth_left - 1);
    if (n > 1) add_token(input, random, ",");
  }
  add_token(input, random, kind == ARRAY ? "]" : "}");
}

void input_add_json(struct input *input, struct random *random) {
  add_value(input, random, 3);
  add_token(input, random, "");
}

void input_add_nest(struct input *input, struct random *random, int depth) {
  bool is_object[MAX_INPUT / 2] = {0};
  for (int i = 0; i < depth; i++) {
    is_object[i] = random_percent(random, i < STACK_DEPTH - 2 ? 5 : 50);
    input_add(input, is_object[i] ? "{\"\":" : "[");
  }
  input_add(input, "1");
  for (int i = depth - 1; i >= 0; i--) input_add(input, is_object[i] ? "}" : "]");
}

struct input input_of_values(struct random *random, const char *before, const char *between,
                             const char *after) {
  struct input input = input_of(before);
  for (uint64_t n = random_below(random, 5); n > 0; n--) {
    input_add_json(&input, random);
    if (n > 1) input_add(&input, between);
  }
  input_add(&input, after);
  return input;
}

void input_damage(struct input *input, struct random *random) {
  static const char telling[] = "[]{}\"\"\\,,: \r\n\n01-+.eEut\x1f\x80\xa0\xc0\xed\xf4";
  enum { CHANGE, ADD, DROP, CUT_SHORT };
  for (uint64_t n = random_below(random, 4); n > 0 && input->size > 0; n--) {
    size_t at = random_below(random, input->size);
    uint8_t *byte = input->bytes + at;
    uint64_t kind = random_below(random, 10) / 3;
    if (kind == CUT_SHORT) input->size = at;
    if (kind == DROP) memmove(byte, byte + 1, --input->size - at);
    if (kind == ADD) memmove(byte + 1, byte, input->size++ - at);
    if (kind > ADD) continue;
    random_fill(random, byte, 1, random_percent(random, 80) ? telling : NULL, sizeof telling - 1);
  }
}
