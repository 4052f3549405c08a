// How the command has its input read, and what it says about that and about bad records.
#include <pty.h>
#include <string.h>
#include <unistd.h>

#include "tests/socket/command.h"

static const struct {
  const char *line, *output;
} READINGS[] = {
    {"printf '1,\"a\\nb\"\\n' >x.csv; cleave split --count x.csv", "1\n"},
    {"printf '1,\"a\\nb\"\\n' >x.csv; cleave split --count --delimiter '\\n' x.csv", "2\n"},
    {"echo '[1, [2]]' >x.json; cleave split --records x.json", "1\n[2]\n"},
    {"echo '[1, [2]]' >x.json; cleave split --records -z x.json | tr '\\0' @", "1@[2]@"},
    {"printf '[1]\\n[2]\\n' >x.json; cleave split --records x.json", "[1]\n[2]\n"},
    {"printf 'a,b\\n1,\"x' >x.csv; cleave split --records --chunk-size 64 x.csv; true", "a,b\n"},
    {"printf '1,\"a\\n2,\"b\"\\n' | cleave split --count --quoting loose", "1\n"},
    {"printf '1,\"a\\n2,\"b\"\\n' | cleave split --count --quoting line", "2\n"},
    {"printf '1,\"a~\"\\nb\"\\n' | cleave split --count --quote-escape '~'", "1\n"},
    {"printf '1,  \"a\\nb\"\\n' | cleave split --count --skip-spaces", "1\n"},
    {"printf '//x\\n1::\"a\\nb\"\\n' | cleave split --count --separator :: --comment //", "1\n"},
};

START_TEST(name_and_flags_choose_the_reading) {
  ck_assert_str_eq(output_of(shell_run(temp_directory(), READINGS[_i].line)).data,
                   READINGS[_i].output);
}
END_TEST

START_TEST(stats_tell_the_reading) {
  struct ending ending = shell_run(temp_directory(),
                                   "printf 'Report\\na\\tb\\n1\\t2\\n' >x.tsv; cleave split x.tsv "
                                   "--header --count --stats --encoding ASCII --quote-escape '\\'");
  ck_assert_str_eq(output_of(ending).data, "1\n");
  assert_holds(ending.errors,
               "encoding: ASCII\nformat: csv\nseparator: \\x09\nquote: \"\nquote-escape: \\\\\n"
               "title rows: 1\n");
}
END_TEST

START_TEST(check_explains_by_file_and_line) {
  struct ending ending = shell_run(
      temp_directory(), "printf 'a,b\\n1,\"x\\ny\"\\n2\\n' >x.csv; cleave check --explain x.csv");
  assert_fails(ending, 1, "1 of 3 records");
  const char *start = "x.csv:4: fields: ";
  ck_assert_msg(strncmp(ending.output.data, start, strlen(start)) == 0, "%s", ending.output.data);
  ck_assert_ptr_eq(strchr(ending.output.data, '\n'), ending.output.data + ending.output.size - 1);
}
END_TEST

START_TEST(skipping_explains_on_stderr_and_is_otherwise_quiet) {
  const char *const *arguments =
      ARGUMENTS("split", "--format=jsonl", "--records", "--invalid=skip", "--explain");
  struct ending ending = command_run_on(arguments, blob_of_text("1\n{]\n2\n"));
  ck_assert_str_eq(output_of(ending).data, "1\n2\n");
  assert_holds(ending.errors, "<stdin>:2: syntax: ");
  assert_holds(ending.errors, "\ncleave: skipped 1 bad record\n");

  ending = command_run_on(arguments, blob_of_text("1\n"));
  ck_assert_str_eq(output_of(ending).data, "1\n");
  ck_assert_str_eq(ending.errors.data, "");
}
END_TEST

START_TEST(terminal_gets_explanations_unless_told_otherwise) {
  int terminal, screen;
  if (openpty(&terminal, &screen, NULL, NULL, NULL) != 0) SKIP("no pseudo-terminals");
  struct process command = process_start(
      command_path(), ARGUMENTS("check", "--format=jsonl", _i ? "--no-explain" : NULL),
      file_holding(blob_of_text("1\n{]\n")), screen, -1);
  ck_assert_int_eq(process_finish(&command).status, 1);
  char shown[256] = "";
  ck_assert_int_gt(read(terminal, shown, sizeof shown - 1), 0);
  assert_holds(blob_of_text(shown), _i ? "2\tsyntax" : "<stdin>:2: syntax: ");
}
END_TEST

START_TEST(long_record_is_named_by_its_line) {
  struct blob line = blob_of_text("printf 'a,\"b\\nc\"\\r\\n\\n1,%02000d\\n' 0 | ");
  blob_add_text(&line, _i ? "gzip" : "cat");
  blob_add_text(&line, " >x.csv; cleave split --records --max-record-size 1K x.csv");
  assert_fails(shell_run(temp_directory(), line.data), 1,
               "x.csv: line 4: the record that starts at byte 10 is longer");
}
END_TEST

START_TEST(long_path_leaves_the_message_whole) {
  struct blob path = blob_repeat("./", 600);
  blob_add_text(&path, "x.csv");
  struct blob line = blob_of_text("printf 'a,%02000d' 0 >x.csv; cleave split --records ");
  blob_add_text(&line, "--max-record-size 1K ");
  blob_add_text(&line, path.data);
  struct ending ending = shell_run(temp_directory(), line.data);
  assert_fails(ending, 1, "--max-record-size (1024 bytes)\n");
  assert_holds(ending.errors, path.data);

  assert_fails(command_run(ARGUMENTS("split", path.data), -1), 1, "x.csv: No such file");
}
END_TEST

void command_reading_add_tests(TCase *tests) {
  tcase_add_loop_test(tests, name_and_flags_choose_the_reading, 0,
                      sizeof READINGS / sizeof *READINGS);
  tcase_add_test(tests, stats_tell_the_reading);
  tcase_add_test(tests, check_explains_by_file_and_line);
  tcase_add_test(tests, skipping_explains_on_stderr_and_is_otherwise_quiet);
  tcase_add_loop_test(tests, terminal_gets_explanations_unless_told_otherwise, 0, 2);
  tcase_add_loop_test(tests, long_record_is_named_by_its_line, 0, 2);
  tcase_add_test(tests, long_path_leaves_the_message_whole);
}
