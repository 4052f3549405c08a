// Makes the inputs, recipes and answers of the tests.
#include "tests/unit/machine/harness.h"

static const struct dialect default_dialect = {
    .separator = {1, {','}}, .quote = '"', .escape = NO_BYTE, .quote_escape = NO_BYTE};

struct text text(const char *string) {
  return (struct text){(const uint8_t *)string, strlen(string)};
}

struct token token_of(const char *string) {
  struct token token = {.size = (uint8_t)strlen(string)};
  memcpy(token.bytes, string, token.size);
  return token;
}

struct input input_of(const char *string) {
  struct input input = {.size = strlen(string)};
  memcpy(input.bytes, string, input.size);
  return input;
}

struct input input_random(struct random *random, size_t most, const char *alphabet) {
  struct input input = {.size = random_between(random, 0, most)};
  random_fill(random, input.bytes, input.size, alphabet, alphabet ? strlen(alphabet) : 0);
  return input;
}

struct recipe format_recipe(const char *name) {
  return (struct recipe){.format = name, .shape = SHAPE_STARTS, .dialect = default_dialect};
}

struct recipe builtin_recipe(const char *name) {
  return (struct recipe){.builtin = name, .shape = SHAPE_BYTES, .dialect = default_dialect};
}

struct recipe machine_recipe(const char *rules, enum shape shape) {
  return (struct recipe){.machine = text(rules), .shape = shape};
}

void answer_add_record(struct answer *answer, size_t start, size_t content_end, size_t end) {
  answer->records[answer->record_count++] = (struct record){start, content_end, end};
}

void answer_add_byte(struct answer *answer, uint8_t byte, size_t index) {
  REQUIRE(answer->size < MAX_OUTPUT, "the answer is too long for the harness");
  answer->bytes[answer->size] = byte;
  answer->indexes[answer->size++] = index;
}

void answer_add_text(struct answer *answer, const char *string, size_t index) {
  for (; *string; string++) answer_add_byte(answer, (uint8_t)*string, index);
}

void answer_fail(struct answer *answer, size_t position) {
  answer->fails = true;
  answer->error_position = position;
}

size_t line_end_size(const struct input *input, size_t at) {
  if (at + 2 <= input->size && memcmp(input->bytes + at, "\r\n", 2) == 0) return 2;
  return at < input->size && (input->bytes[at] == '\r' || input->bytes[at] == '\n');
}

size_t line_content_end(const struct input *input, size_t at) {
  while (at < input->size && !line_end_size(input, at)) at++;
  return at;
}

bool input_has_token(const struct input *input, size_t at, struct token token) {
  return token.size > 0 && at + token.size <= input->size &&
         memcmp(input->bytes + at, token.bytes, token.size) == 0;
}

size_t find_lf(const struct input *input, size_t at) {
  while (at < input->size && input->bytes[at] != '\n') at++;
  return at;
}

bool is_one_of(int byte, const char *bytes) {
  return byte > 0 && strchr(bytes, byte) != NULL;
}
