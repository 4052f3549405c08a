// The command beyond the cases: its flags, its results, and how it fails.
#include "tests/socket/command.h"

#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/socket/sample.h"

static const struct {
  const char *arguments[6];
  const char *words;
} MISUSES[] = {
    {{NULL}, "--help"},
    {{"slpit"}, "slpit"},
    {{"split", "--cuont"}, "--cuont: see cleave split --help"},
    {{"--cuont", "check"}, "see cleave check --help"},
    {{"--cuont"}, "see cleave --help"},
    {{"split", "--a\nb"}, "--a\\x0ab"},
    {{"split", "--format"}, "needs a value"},
    {{"split", "--format", "cvs"}, "cvs"},
    {{"split", "--count=3"}, "no value"},
    {{"split", "--count", "--spans"}, "only one"},
    {{"split", "--indexes"}, "not a flag of split"},
    {{"split", "--parts", "0"}, "--parts"},
    {{"split", "--part-size", "99999999999G"}, "--part-size"},
    {{"split", "--chunk-size", "63"}, "--chunk-size"},
    {{"split", "--skip-lines", "-1"}, "--skip-lines"},
    {{"split", "--format=lines", "--lines-per-record", "4294967297"}, "--lines-per-record"},
    {{"split", "--range", "5"}, "OFFSET:SIZE"},
    {{"split", "--delimiter", "a\\q"}, "a\\q"},
    {{"split", "--delimiter", "\\x4"}, "escapes"},
    {{"split", "--engine", "gpu"}, "cuda"},
    {{"split", "--format=lines", "--header"}, "--header"},
    {{"split", "--quoting", "lax"}, "strict, line or loose"},
    {{"split", "--separator", "123456789"}, "1 to 8 bytes"},
    {{"split", "--count", "--explain"}, "--invalid skip"},
    {{"check", "--explain", "--no-explain"}, "only one"},
    {{"split", "--records", "-z"}, "--strip"},
    {{"split", "--records", "--binary"}, "--binary"},
    {{"split", "-z"}, "--strip"},
    {{"split", "a", "b", "c"}, "one input"},
    {{"split", "--invalid", "drop"}, "fail or skip"},
    {{"split", "--count", "--rejects", "/dev/null"}, "--invalid"},
    {{"check", "--rejects", "-"}, "of its own"},
    {{"check", "--spans"}, "not a flag of check"},
    {{"transduce"}, "--machine"},
    {{"transduce", "--machine", "json-minfy"}, "json-minfy"},
    {{"transduce", "--machine", "./absent"}, "./absent"},
    {{"transduce", "--machine", "/dev/zero"}, "too large"},
    {{"machine", "show"}, "show NAME"},
    {{"status", "--json", "--prometheus"}, "--json"},
};

START_TEST(misuse_exits_2_and_names_the_cause) {
  assert_fails(command_run(MISUSES[_i].arguments, -1), 2, MISUSES[_i].words);
}
END_TEST

START_TEST(each_command_has_help_with_an_example) {
  static const char *const VERBS[] = {NULL,     "split", "transduce", "machine",
                                      "status", "check", "table"};
  struct blob help = output_of(command_run(ARGUMENTS("--help", VERBS[_i]), -1));
  assert_holds(help, "Example");
  assert_holds(help, "Exit status");
}
END_TEST

START_TEST(flags_take_sizes_and_escapes) {
  struct blob input = blob_repeat("0123456\t", 512);
  ck_assert_str_eq(output_of(command_run_on(ARGUMENTS("split", "--delimiter=\\x36\\t", "--range",
                                                      "1K:2k", "--part-size", "1K", "--", "-"),
                                            input))
                       .data,
                   "1024\n2048\n3072\n");
}
END_TEST

START_TEST(numbers_print_as_text_or_binary) {
  struct sample sample = sample_make(SAMPLE_NEWLINE, 2000000);
  struct blob spans = {0}, narrow = {0};
  for (size_t i = 0; i < blob_value_count(sample.starts); i++) {
    int32_t span[] = {(int32_t)blob_value(sample.starts, i), (int32_t)blob_value(sample.ends, i)};
    char line[32];
    blob_add(&spans, line, (size_t)snprintf(line, sizeof line, "%d\t%d\n", span[0], span[1]));
    blob_add(&narrow, span, sizeof span);
  }
  blob_assert_equal(output_of(command_run_on(ARGUMENTS("split", "--spans"), sample.text)), spans,
                    "text");
  blob_assert_equal(
      output_of(command_run_on(ARGUMENTS("split", "--spans", "--binary", "--offset-width=32"),
                               sample.text)),
      narrow, "32-bit spans");
  blob_add_value(&sample.starts, (int64_t)sample.text.size);
  blob_assert_equal(output_of(command_run_on(ARGUMENTS("split", "--binary"), sample.text)),
                    sample.starts, "offsets");
}
END_TEST

START_TEST(large_numbers_print_whole) {
  int fd = file_holding((struct blob){0});
  ck_assert_int_eq(pwrite(fd, "\na\nb", 4, 999999999998), 4);
  ck_assert_str_eq(output_of(command_run(ARGUMENTS("split", "--range", "999999999990:"), fd)).data,
                   "999999999999\n1000000000001\n1000000000002\n");
}
END_TEST

static struct blob csv_with_long_row(const char *ending) {
  struct blob input = blob_of_text("a,b\nc,\"");
  blob_add_text(&input, blob_repeat("x\n", 5000).data);
  blob_add_text(&input, ending);
  return input;
}

START_TEST(only_whole_records_are_written) {
  const char *chunk = _i ? "--chunk-size=100" : "--chunk-size=1M";
  const char *const *arguments = ARGUMENTS("split", "--format=csv", "--records", chunk);
  struct blob closed = csv_with_long_row("\"\n");
  blob_assert_equal(output_of(command_run_on(arguments, closed)), closed, "records");

  struct ending ending = command_run_on(arguments, csv_with_long_row(""));
  assert_fails(ending, 1, "4");
  ck_assert_str_eq(ending.output.data, "a,b\n");

  ending = command_run_on(
      ARGUMENTS("split", "--format=csv", "--records", chunk, "--max-record-size=1K"), closed);
  assert_fails(ending, 1,
               "line 2: the record that starts at byte 4 is longer than --max-record-size");
  ck_assert_str_eq(ending.output.data, "a,b\n");

  ending =
      command_run(ARGUMENTS("split", "--format=csv", "--records", chunk, "--max-record-size=1K"),
                  pipe_holding(csv_with_long_row("")));
  assert_fails(ending, 1, "record 2: the record that starts at byte 4");
}
END_TEST

START_TEST(check_lists_bad_records_and_exits_1) {
  struct temp_path list = temp_name("list");
  struct blob input = blob_of_text("1\n{]\n\"\xff\"\n[\n2\n");
  assert_fails(command_run_on(ARGUMENTS("check", "--format=jsonl", "-o", list.text), input), 1,
               "3 of 5 records");
  ck_assert_str_eq(blob_of_file(list.text).data, "2\tsyntax\n5\tutf8\n9\ttruncated\n");
}
END_TEST

START_TEST(failed_input_and_output_exit_1) {
  struct temp_path absent = temp_name("absent/file"), folder = temp_directory();
  assert_fails(command_run(ARGUMENTS("split", absent.text), -1), 1, absent.text);
  assert_fails(command_run(ARGUMENTS("split", folder.text), -1), 1, "directory");
  assert_fails(command_run(ARGUMENTS("split", "-o", absent.text), -1), 1, absent.text);
  assert_fails(command_run(ARGUMENTS("split", "--deadline", "20ms", "/dev/zero"), -1), 1,
               "deadline");
  for (size_t lines = 1; lines <= 1000000; lines *= 1000000) {
    struct process command =
        process_start(command_path(), ARGUMENTS("split"), file_holding(blob_repeat("a\n", lines)),
                      open("/dev/full", O_WRONLY), -1);
    assert_fails(process_finish(&command), 1, "No space");
  }
}
END_TEST

START_TEST(missing_daemon_or_engine_exits_3) {
  struct temp_path absent = temp_name("absent");
  assert_fails(command_run(ARGUMENTS("status", "--socket", absent.text), -1), 3, absent.text);
  struct server server = server_start(ARGUMENTS("--no-gpu"));
  assert_fails(command_run(ARGUMENTS("split", "--engine=cuda", "--socket", server.socket.text), -1),
               3, "--no-gpu");
  ck_assert_int_eq(server_stop(&server, SIGTERM), 0);
}
END_TEST

START_TEST(stats_and_warnings_go_to_stderr) {
  struct ending ending =
      command_run_on(ARGUMENTS("split", "--format=csv", "--count", "--stats", "--engine=cpu"),
                     blob_of_text("a,b;c\nd,e;f\n"));
  ck_assert_str_eq(output_of(ending).data, "2\n");
  assert_holds(ending.errors, "warning: ");
  assert_holds(ending.errors, "engine: cpu\n");
  assert_holds(ending.errors, "separator: ,\n");
  assert_holds(ending.errors, "bytes: 12\nrecords: 2\nseconds: ");
}
END_TEST

START_TEST(long_job_shows_progress_on_a_terminal) {
  int terminal, screen, ends[2];
  if (openpty(&terminal, &screen, NULL, NULL, NULL) != 0) SKIP("no pseudo-terminals");
  ck_assert_int_eq(pipe2(ends, O_CLOEXEC), 0);
  struct process command =
      process_start(command_path(), ARGUMENTS("split", "--count"), ends[0], -1, screen);
  char shown[256] = "";
  ck_assert_int_gt(read(terminal, shown, sizeof shown - 1), 0);
  assert_holds(blob_of_text(shown), "GB/s");
  close(ends[1]);
  ck_assert_str_eq(output_of(process_finish(&command)).data, "0\n");
}
END_TEST

START_TEST(shown_machine_runs_as_a_file) {
  assert_holds(output_of(command_run(ARGUMENTS("machine", "list"), -1)), "json-minify");
  struct temp_path path = temp_name("copy");
  output_of(command_run(ARGUMENTS("machine", "show", "json-minify", "-o", path.text), -1));
  assert_holds(output_of(command_run(ARGUMENTS("machine", "dot", path.text), -1)), "digraph");
  struct ending ending =
      command_run_on(ARGUMENTS("transduce", "--machine", path.text), blob_of_text("[ 1, \" \" ]"));
  ck_assert_str_eq(output_of(ending).data, "[1,\" \"]");
}
END_TEST

START_TEST(status_comes_in_three_styles) {
  assert_holds(output_of(command_run(ARGUMENTS("status"), -1)), "cpu");
  ck_assert_int_eq(output_of(command_run(ARGUMENTS("status", "--json"), -1)).data[0], '{');
  assert_holds(output_of(command_run(ARGUMENTS("status", "--prometheus"), -1)), "# TYPE cleave");
}
END_TEST

void command_add_tests(TCase *tests) {
  tcase_add_loop_test(tests, misuse_exits_2_and_names_the_cause, 0,
                      sizeof MISUSES / sizeof *MISUSES);
  tcase_add_loop_test(tests, each_command_has_help_with_an_example, 0, 7);
  tcase_add_test(tests, flags_take_sizes_and_escapes);
  tcase_add_test(tests, numbers_print_as_text_or_binary);
  tcase_add_test(tests, large_numbers_print_whole);
  tcase_add_loop_test(tests, only_whole_records_are_written, 0, 2);
  tcase_add_test(tests, check_lists_bad_records_and_exits_1);
  tcase_add_test(tests, failed_input_and_output_exit_1);
  tcase_add_test(tests, missing_daemon_or_engine_exits_3);
  tcase_add_test(tests, stats_and_warnings_go_to_stderr);
  tcase_add_test(tests, long_job_shows_progress_on_a_terminal);
  tcase_add_test(tests, shown_machine_runs_as_a_file);
  tcase_add_test(tests, status_comes_in_three_styles);
}
