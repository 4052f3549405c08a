// Runs each line of cases.jsonl through the command: from a file and from a pipe, at several
// chunk sizes, and cut into ranges. In the file's strings each character stands for one byte.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/socket/outcome.h"

enum { MAX_ARGUMENTS = 24 };

static struct blob case_lines;

// Where the value of `key` begins, or NULL. No string in the file holds such a key.
static const char *json_find(const char *line, const char *key) {
  struct blob pattern = blob_of_text("\"");
  blob_add_text(&pattern, key);
  blob_add_text(&pattern, "\": ");
  const char *found = strstr(line, pattern.data);
  return found ? found + pattern.size : NULL;
}

static char json_take_byte(const char **at) {
  char byte = *(*at)++;
  if (byte != '\\') return byte;
  byte = *(*at)++;
  if (byte == 'n') return '\n';
  if (byte == 'r') return '\r';
  if (byte == 't') return '\t';
  if (byte == 'b') return '\b';
  if (byte == 'f') return '\f';
  if (byte != 'u') return byte;
  *at += 4;
  return (char)strtoul(blob_of(*at - 4, 4).data, NULL, 16);
}

static struct blob json_take_string(const char **at) {
  struct blob text = blob_of_text("");
  for (++*at; **at != '"';) blob_add(&text, &(char){json_take_byte(at)}, 1);
  ++*at;
  return text;
}

// Empty where the line has no such key.
static struct blob json_string(const char *line, const char *key) {
  const char *at = json_find(line, key);
  return at ? json_take_string(&at) : blob_of_text("");
}

// A line of the file, with its input and machine written out.
struct example {
  const char *line, *name;
  struct blob input;
  struct temp_path input_path, machine_path;
};

static struct example example_at(int index) {
  const char *start = case_lines.data;
  for (int i = 0; i < index; i++) start = strchr(start, '\n') + 1;
  const char *line = blob_of(start, strcspn(start, "\n")).data;
  struct blob input = json_string(line, "input"), machine = json_string(line, "machine");
  struct example example = {line, json_string(line, "name").data, input,
                            temp_file(input.data, input.size),
                            temp_file(machine.data, machine.size)};
  if (json_find(line, "file")) {
    struct temp_path named = temp_name(json_string(line, "file").data);
    ck_assert_int_eq(rename(example.input_path.text, named.text), 0);
    example.input_path = named;
  }
  return example;
}

static bool example_has_argument(const struct example *example, const char *start) {
  for (const char *at = json_find(example->line, "args"); *at != ']';) {
    at = strchr(at, '"');
    if (strncmp(json_take_string(&at).data, start, strlen(start)) == 0) return true;
  }
  return false;
}

static int example_status(const struct example *example) {
  return (int)strtol(json_find(example->line, "exit"), NULL, 10);
}

// `flag` may be NULL.
static struct ending example_run(const struct example *example, const char *flag, bool from_pipe) {
  const char *arguments[MAX_ARGUMENTS] = {0};
  size_t count = 0;
  for (const char *at = json_find(example->line, "args"); *at != ']';) {
    at = strchr(at, '"');
    const char *argument = json_take_string(&at).data;
    arguments[count++] = strcmp(argument, "MACHINE") == 0 ? example->machine_path.text : argument;
  }
  arguments[count++] = test_engine == CLEAVE_ENGINE_CUDA ? "--engine=cuda" : "--engine=cpu";
  if (flag) arguments[count++] = flag;
  arguments[count] = from_pipe ? "-" : example->input_path.text;
  return command_run(arguments, from_pipe ? pipe_holding(example->input) : -1);
}

static void example_check_message(const struct example *example, struct ending ending,
                                  const char *key) {
  const char *errors = ending.errors.data;
  if (strstr(errors, "cleave: note: ") == errors) errors = strchr(errors, '\n') + 1;
  ck_assert_msg(strchr(errors, '\n') == ending.errors.data + ending.errors.size - 1,
                "%s: not one line: %s", example->name, errors);
  // A digit in the path must not pass for a position.
  const char *path = strstr(errors, example->input_path.text);
  if (path) errors = path + strlen(example->input_path.text);
  ck_assert_msg(strstr(errors, json_string(example->line, key).data), "%s: %s", example->name,
                errors);
}

// Where a case has `or_says`, its input is unclear enough to be refused with those words.
static bool example_is_refused(const struct example *example, struct ending ending) {
  if (ending.status != 1 || !json_find(example->line, "or_says")) return false;
  example_check_message(example, ending, "or_says");
  return true;
}

static void example_check(const struct example *example, struct ending ending) {
  if (example_is_refused(example, ending)) return;
  ck_assert_msg(ending.status == example_status(example), "%s: exit %d: %s", example->name,
                ending.status, ending.errors.data);
  blob_assert_equal(ending.output, json_string(example->line, "stdout"), example->name);
  if (ending.status != 0) example_check_message(example, ending, "stderr_has");
}

// The output for the whole input, from that of each range in turn.
struct joined {
  enum { JOIN_BYTES, JOIN_COUNTS, JOIN_OFFSETS } way;
  struct blob output;
  long count;
  size_t closing_size;  // of the last offset, which the next range's first repeats
};

static void joined_add(struct joined *joined, struct blob output) {
  if (joined->way == JOIN_COUNTS) {
    joined->count += strtol(output.data, NULL, 10);
    char text[32];
    snprintf(text, sizeof text, "%ld\n", joined->count);
    joined->output = blob_of_text(text);
    return;
  }
  if (output.size == 0) return;
  blob_add(&joined->output, output.data + joined->closing_size, output.size - joined->closing_size);
  if (joined->way != JOIN_OFFSETS) return;
  const char *before_last = memrchr(output.data, '\n', output.size - 1);
  joined->closing_size = (size_t)(output.data + output.size - 1 - before_last);
}

static void example_check_ranges(const struct example *example) {
  struct joined joined = {.way = JOIN_OFFSETS, .output = blob_of_text("")};
  if (example_has_argument(example, "--count")) joined.way = JOIN_COUNTS;
  if (example_has_argument(example, "--spans") || example_has_argument(example, "--records")) {
    joined.way = JOIN_BYTES;
  }
  size_t third = example->input.size / 3;
  for (size_t i = 0; i < 3; i++) {
    char flag[64];
    snprintf(flag, sizeof flag, i < 2 ? "--range=%zu:%zu" : "--range=%zu:", i * third, third);
    struct ending ending = example_run(example, flag, false);
    if (example_is_refused(example, ending)) return;
    ck_assert_msg(ending.status == 0, "%s, %s: %s", example->name, flag, ending.errors.data);
    joined_add(&joined, ending.output);
  }
  blob_assert_equal(joined.output, json_string(example->line, "stdout"), example->name);
}

START_TEST(case_gives_its_answer) {
  struct example example = example_at(_i);
  example_check(&example, example_run(&example, NULL, false));
  example_check(&example, example_run(&example, "--chunk-size=64", false));
  // A pipe has neither a name nor a size.
  if (!json_find(example.line, "file") && !example_has_argument(&example, "--parts")) {
    example_check(&example, example_run(&example, NULL, true));
    example_check(&example, example_run(&example, "--chunk-size=128", true));
  }
  if (example_status(&example) == 0 && example_has_argument(&example, "split") &&
      !example_has_argument(&example, "--range") && !example_has_argument(&example, "--part")) {
    example_check_ranges(&example);
  }
}
END_TEST

void cases_add_tests(TCase *tests) {
  case_lines = blob_of_file("tests/socket/cases.jsonl");
  int count = 0;
  for (size_t i = 0; i < case_lines.size; i++) count += case_lines.data[i] == '\n';
  tcase_add_loop_test(tests, case_gives_its_answer, 0, count);
}
