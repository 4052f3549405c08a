// Runs each line of cases.jsonl through the command: from a file and from a pipe, at the default
// chunk size and at the smallest. In the file's strings each character stands for one byte.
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

// Returns how many there are.
static size_t case_list_arguments(const char *line, const char *machine_path,
                                  const char **arguments) {
  size_t count = 0;
  for (const char *at = json_find(line, "args"); *at != ']';) {
    at = strchr(at, '"');
    const char *argument = json_take_string(&at).data;
    arguments[count++] = strcmp(argument, "MACHINE") == 0 ? machine_path : argument;
  }
  return count;
}

static void case_check(const char *line, struct ending ending, const char *input_path) {
  const char *name = json_string(line, "name").data;
  const char *errors = ending.errors.data;
  ck_assert_msg(ending.status == strtol(json_find(line, "exit"), NULL, 10), "%s: exit %d: %s", name,
                ending.status, errors);
  blob_assert_equal(ending.output, json_string(line, "stdout"), name);
  if (ending.status == 0) return;

  ck_assert_msg(strchr(errors, '\n') == errors + ending.errors.size - 1, "%s: not one line: %s",
                name, errors);
  // A digit in the path must not pass for a position.
  const char *path = strstr(errors, input_path);
  if (path) errors = path + strlen(input_path);
  ck_assert_msg(strstr(errors, json_string(line, "stderr_has").data), "%s: %s", name, errors);
}

static void case_run(const char *line, bool from_pipe, bool tiny_chunks) {
  struct blob input = json_string(line, "input"), machine = json_string(line, "machine");
  struct temp_path input_path = temp_file(input.data, input.size);
  struct temp_path machine_path = temp_file(machine.data, machine.size);
  const char *arguments[MAX_ARGUMENTS] = {0};
  size_t count = case_list_arguments(line, machine_path.text, arguments);
  if (from_pipe && strstr(line, "\"--parts\"")) return;  // needs an input of known size

  arguments[count++] = test_engine == CLEAVE_ENGINE_CUDA ? "--engine=cuda" : "--engine=cpu";
  if (tiny_chunks) arguments[count++] = "--chunk-size=64";
  arguments[count] = from_pipe ? "-" : input_path.text;
  case_check(line, command_run(arguments, from_pipe ? pipe_holding(input) : -1), input_path.text);
}

START_TEST(case_gives_its_answer) {
  const char *start = case_lines.data;
  for (int i = 0; i < _i; i++) start = strchr(start, '\n') + 1;
  const char *line = blob_of(start, strcspn(start, "\n")).data;
  for (int way = 0; way < 4; way++) case_run(line, way & 1, way & 2);
}
END_TEST

void cases_add_tests(TCase *tests) {
  case_lines = blob_of_file("tests/socket/cases.jsonl");
  int count = 0;
  for (size_t i = 0; i < case_lines.size; i++) count += case_lines.data[i] == '\n';
  tcase_add_loop_test(tests, case_gives_its_answer, 0, count);
}
