#include "tests/socket/command.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct ending command_run_on(const char *const *arguments, struct blob input) {
  return command_run(arguments, file_holding(input));
}

struct ending shell_run(struct temp_path folder, const char *line) {
  char command[PATH_MAX];
  ck_assert_ptr_nonnull(realpath(command_path(), command));
  struct blob script = blob_of_text("cleave() { \"$0\" \"$@\"; }; cd \"$1\" && ");
  blob_add_text(&script, line);
  struct process shell =
      process_start("/bin/sh", ARGUMENTS("-c", script.data, command, folder.text), -1, -1, -1);
  return process_finish(&shell);
}

struct blob output_of(struct ending ending) {
  ck_assert_msg(ending.status == 0, "exit %d: %s", ending.status, ending.errors.data);
  return ending.output;
}

void assert_holds(struct blob text, const char *words) {
  ck_assert_msg(strstr(text.data, words), "no '%s' in: %.500s", words, text.data);
}

void assert_fails(struct ending ending, int status, const char *words) {
  ck_assert_msg(ending.status == status, "exit %d: %s", ending.status, ending.errors.data);
  assert_holds(ending.errors, words);
  ck_assert_ptr_eq(strchr(ending.errors.data, '\n'), ending.errors.data + ending.errors.size - 1);
}
