// JSON inputs: valid for long stretches, so that programs which fail at a fault get far, and nested
// from not at all to past the stack's limit.
#include <string.h>

#include "tests/unit/engine/sample.h"

enum { DEEPEST = STACK_DEPTH + 40 };

struct writer {
  struct random *random;
  uint8_t *at, *end;
  bool in_lines;
  uint32_t depth, wanted_depth;
  char closers[DEEPEST + 2];
};

static void put(struct writer *writer, const char *text) {
  while (*text && writer->at < writer->end) *writer->at++ = (uint8_t)*text++;
}

static void put_space(struct writer *writer) {
  static const char *const spaces[] = {"", "", "", "", " ", " ", "\t", "  \r", "\n    "};
  const char *space = RANDOM_PICK(writer->random, spaces);
  if (!writer->in_lines || space[0] != '\n') put(writer, space);
}

static void put_string(struct writer *writer) {
  static const char *const parts[] = {"key",          "true",      "a longer piece of text",
                                      "\\\"",         "\\\\",      "[{",
                                      "}],:",         "x",         "\\u00e9\\n",
                                      "\xe2\x82\xac", "2026-12-25"};
  put(writer, "\"");
  uint64_t most = random_one_in(writer->random, 400) ? 3000 : 3;
  for (uint64_t i = random_size(writer->random, most); i > 0; i--) {
    put(writer, RANDOM_PICK(writer->random, parts));
  }
  put(writer, "\"");
}

static void put_key_if_due(struct writer *writer) {
  put_space(writer);
  if (writer->depth == 0 || writer->closers[writer->depth - 1] != '}') return;
  put_string(writer);
  put(writer, ":");
  put_space(writer);
}

static void open_container(struct writer *writer, bool is_object) {
  put(writer, is_object ? "{" : "[");
  writer->closers[writer->depth++] = is_object ? '}' : ']';
}

// Opens some containers, writes one value, and closes some, but none that `floor` keeps open.
static void put_value(struct writer *writer, uint32_t floor) {
  static const char *const bare[] = {"0",     "-12.5e+3", "1234567", "true",
                                     "false", "null",     "[]",      "{}"};
  struct random *random = writer->random;
  put_key_if_due(writer);
  while (writer->depth < writer->wanted_depth && !random_one_in(random, 2 + writer->wanted_depth)) {
    open_container(writer, random_one_in(random, 2));
    put_key_if_due(writer);
  }
  if (random_one_in(random, 2)) {
    put_string(writer);
  } else {
    put(writer, RANDOM_PICK(random, bare));
  }
  while (writer->depth > floor &&
         (writer->depth > writer->wanted_depth ? !random_one_in(random, 30)
                                               : random_one_in(random, 4))) {
    put_space(writer);
    put(writer, (char[]){writer->closers[--writer->depth], 0});
  }
  put(writer, writer->depth > 0                              ? ","
              : writer->in_lines && random_one_in(random, 9) ? "\r\n\n"
                                                             : "\n");
}

static void damage(struct random *random, uint8_t *input, size_t size) {
  static const char bytes[] = "\"\\{}[],:\n x0\x01\xff";
  uint64_t count = random_one_in(random, 2) ? 1 : random_size(random, size / 8);
  for (; size > 0 && count > 0; count--) {
    input[random_below(random, size)] = (uint8_t)RANDOM_PICK(random, bytes);
  }
  // Far below depth 0.
  size_t run = random_size(random, size < 2000 ? size : 2000);
  if (random_one_in(random, 4)) memset(input + random_below(random, size - run), ']', run);
}

void sample_fill_json(enum json_layout layout, struct random *random, uint8_t *input, size_t size) {
  static const uint32_t deepest[] = {1, 2, 4, 4, 8, 34, 70, 70, STACK_DEPTH - 1, DEEPEST};
  struct writer writer = {
      .random = random, .at = input, .end = input + size, .in_lines = layout == JSON_LINES};
  uint32_t most = RANDOM_PICK(random, deepest);
  if (layout == JSON_ARRAY) open_container(&writer, false);
  while (writer.at < writer.end) {
    writer.wanted_depth = random_one_in(random, 3) ? most : (uint32_t)random_size(random, most);
    for (uint64_t i = 1 + random_size(random, 60); i > 0; i--) {
      put_value(&writer, layout == JSON_ARRAY);
    }
  }
  if (random_one_in(random, 2)) damage(random, input, size);
}
