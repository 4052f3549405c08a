// Holds a recipe's programs, in every shape, against the answer of a naive reference. Each program
// runs over the whole input, and over two chunks cut at every position and joined by a summary.
#pragma once

#include <string.h>

#include "kernels/machine/compile.h"
#include "kernels/scalar.h"
#include "tests/support/random.h"
#include "tests/support/test.h"

enum { MAX_INPUT = 2600, MAX_OUTPUT = 3000 };

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])
// Unlike ck_assert, this writes nothing to Check's log when it holds, which matters in a hot loop.
#define REQUIRE(condition, ...)                  \
  do {                                           \
    if (!(condition)) ck_abort_msg(__VA_ARGS__); \
  } while (0)

struct input {
  uint8_t bytes[MAX_INPUT];
  size_t size;
};

struct record {
  size_t start, content_end, end;
};

// A split gives records, and a transducer gives bytes with their indexes.
struct answer {
  struct record records[MAX_INPUT];
  size_t record_count;
  uint8_t bytes[MAX_OUTPUT];
  uint64_t indexes[MAX_OUTPUT];
  size_t size;
  bool fails;
  size_t error_position;
  const char *error_words;  // a part of the reason, or NULL for any
};

struct programs {
  size_t count;
  struct recipe recipes[5];
  struct program *programs[5];
};

struct text text(const char *string);
struct token token_of(const char *string);
struct input input_of(const char *string);
struct input input_random(struct random *random, size_t most, const char *alphabet);

bool is_one_of(int byte, const char *bytes);

// With the command's default dialect.
struct recipe format_recipe(const char *name);
struct recipe builtin_recipe(const char *name);
struct recipe machine_recipe(const char *rules, enum shape shape);

void answer_add_record(struct answer *answer, size_t start, size_t content_end, size_t end);
void answer_add_byte(struct answer *answer, uint8_t byte, size_t index);
void answer_add_text(struct answer *answer, const char *string, size_t index);
void answer_fail(struct answer *answer, size_t position);

// The size of the LF, CRLF or CR at `at`, or 0.
size_t line_end_size(const struct input *input, size_t at);

bool input_has_token(const struct input *input, size_t at, struct token token);

size_t find_lf(const struct input *input, size_t at);

// Where the content of the line that has `at` ends.
size_t line_content_end(const struct input *input, size_t at);

struct program *compile(struct recipe recipe);

// With no more margin than a chunk must have, and no word of the input's end that it need not have.
struct chunk chunk_of(const struct program *program, const struct input *input, size_t begin,
                      size_t end);
const char *input_in_hex(const struct input *input);

// Every shape of the recipe's kind: for splits, or for transducers.
struct programs programs_compile(struct recipe recipe);
void programs_expect(const struct programs *programs, const struct input *input,
                     const struct answer *answer);
void programs_free(struct programs *programs);

void expect_output(struct recipe recipe, const char *input, const char *output);
void expect_refusal(struct recipe recipe, const char *message_part);

TCase *scalar_tests(void);
TCase *delimited_tests(void);
TCase *lines_tests(void);
TCase *pattern_tests(void);
TCase *csv_tests(void);
TCase *json_tests(void);
TCase *json_split_tests(void);
TCase *json_tokens_tests(void);
TCase *check_tests(void);
TCase *explain_tests(void);
TCase *machine_file_tests(void);
TCase *random_machine_tests(void);
TCase *render_tests(void);
TCase *program_tests(void);
