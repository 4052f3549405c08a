// The files that the command writes: they appear whole, keep their rights, and cost no other file.
#include <fcntl.h>
#include <glob.h>
#include <linux/capability.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tests/socket/command.h"

static size_t temporaries_beside(struct temp_path path) {
  struct blob pattern = blob_of(path.text, (size_t)(strrchr(path.text, '/') - path.text));
  blob_add_text(&pattern, "/.cleave-*");
  glob_t found;
  size_t count = glob(pattern.data, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
  globfree(&found);
  return count;
}

START_TEST(output_file_appears_whole_or_not_at_all) {
  struct temp_path path = temp_name("out");
  const char *const *arguments = ARGUMENTS("split", "--format", "csv", "-o", path.text);
  assert_fails(command_run_on(arguments, blob_of_text("a\n\"")), 1, "quote");
  ck_assert_int_ne(access(path.text, F_OK), 0);
  output_of(command_run_on(arguments, blob_of_text("a\n")));
  ck_assert_int_eq(chmod(path.text, 0640), 0);
  assert_fails(command_run_on(arguments, blob_of_text("ab\n\"")), 1, "quote");
  ck_assert_str_eq(blob_of_file(path.text).data, "0\n2\n");

  output_of(command_run_on(arguments, blob_of_text("abc\n")));
  ck_assert_str_eq(blob_of_file(path.text).data, "0\n4\n");
  struct stat status;
  ck_assert(stat(path.text, &status) == 0 && (status.st_mode & 0777) == 0640);
  ck_assert_uint_eq(temporaries_beside(path), 0);
}
END_TEST

START_TEST(rejects_appear_whole_or_not_at_all) {
  struct temp_path rejects = temp_name("rejects");
  const char *const *arguments = ARGUMENTS("split", "--format=json-array", "--records",
                                           "--invalid=skip", "--rejects", rejects.text);
  assert_fails(command_run_on(arguments, blob_of_text("[1, {2}, [")), 1, "9");
  ck_assert_int_ne(access(rejects.text, F_OK), 0);
  ck_assert_uint_eq(temporaries_beside(rejects), 0);

  struct ending ending = command_run_on(arguments, blob_of_text("[1, {2}, tru, []]"));
  ck_assert_str_eq(output_of(ending).data, "1\n[]\n");
  assert_holds(ending.errors, "skipped 2");
  ck_assert_str_eq(blob_of_file(rejects.text).data, "{2}\ntru\n");

  struct temp_path output = temp_name("output");
  ending = command_run_on(
      ARGUMENTS("split", "--count", "--invalid=skip", "--rejects=/dev/full", "-o", output.text),
      blob_of_text("a\n\xff\n"));
  ck_assert_int_eq(ending.status, 1);
  assert_holds(ending.errors, "/dev/full: No space");
  ck_assert_int_ne(access(output.text, F_OK), 0);
}
END_TEST

static bool pipe_is_empty(int fd) {
  int size;
  return ioctl(fd, FIONREAD, &size) == 0 && size == 0;
}

START_TEST(killed_daemon_or_command_leaves_no_output_file) {
  struct server server = server_start(ARGUMENTS("--no-gpu"));
  struct temp_path path = temp_name("out");
  int ends[2];
  ck_assert_int_eq(pipe2(ends, O_CLOEXEC), 0);
  struct process command = process_start(
      command_path(), ARGUMENTS("split", "--socket", server.socket.text, "-o", path.text), ends[0],
      -1, -1);
  struct blob input = blob_repeat("line\n", 100000);
  ck_assert_int_eq(write(ends[1], input.data, input.size), input.size);
  AWAIT(pipe_is_empty(ends[1]));
  ck_assert_uint_eq(temporaries_beside(path), 1);

  if (_i == 0) {
    server_stop(&server, SIGKILL);
    assert_fails(process_finish(&command), 3, "lost the daemon");
  } else {
    kill(command.pid, SIGTERM);
    ck_assert_int_eq(process_finish(&command).status, 128 + SIGTERM);
    ck_assert_int_eq(server_stop(&server, SIGTERM), 0);
  }
  ck_assert_int_ne(access(path.text, F_OK), 0);
  ck_assert_uint_eq(temporaries_beside(path), 0);
}
END_TEST

// Each line runs beside `in`, which holds a good and a bad record, and `log`, which holds "old".
static struct temp_path folder_with_files(void) {
  struct temp_path folder = temp_directory();
  output_of(shell_run(folder, "printf '1\\n{\\n' >in; echo old >log"));
  return folder;
}

#define COUNT "cleave split --count in "
#define SKIP_BAD "cleave split --format jsonl --records --invalid skip in "

static const struct {
  const char *line, *output;
} WRITES[] = {
    {COUNT "-o /dev/stdout >>log; cat log", "old\n2\n"},
    {COUNT "-o /dev/fd/7 7>>log; cat log", "old\n2\n"},
    {COUNT "-o /proc/self/fd/1 >>log; cat log", "old\n2\n"},
    {"exec 7>>log; " COUNT "-o /proc/$$/fd/7; echo new >&7; cat log", "old\n2\nnew\n"},
    {"ln -s /dev/fd d; ln -s d/1 l; " COUNT "-o l >>log; cat log", "old\n2\n"},
    {"{ echo a; " COUNT "-o /dev/stdout; echo b; } >log; cat log", "a\n2\nb\n"},
    {SKIP_BAD "--rejects /dev/stderr 2>>log; grep -v cleave: log", "1\nold\n{\n"},
    {SKIP_BAD "--rejects /dev/stderr >log 2>&1; grep -v cleave: log", "1\n{\n"},
    {SKIP_BAD "--rejects /dev/stderr >>log 2>>log; grep -v cleave: log", "old\n1\n{\n"},
    {SKIP_BAD "--rejects /dev/null -o /dev/null && echo done", "done\n"},
    {"mkdir d; ln -s ../new d/l; ln -s d/l l; " COUNT "-o l; test -L l -a -L d/l && cat new",
     "2\n"},
    {"ln -s log l; " COUNT "-o l; test -L l && cat log", "2\n"},
    {SKIP_BAD "-o in; cat in", "1\n"},
    {COUNT ">>in; cat in", "1\n{\n2\n"},
};

START_TEST(results_go_where_they_are_sent) {
  ck_assert_str_eq(output_of(shell_run(folder_with_files(), WRITES[_i].line)).data,
                   WRITES[_i].output);
}
END_TEST

static const struct {
  const char *line, *words;
} LOSSES[] = {
    {SKIP_BAD "--rejects ./new -o new", "of its own"},
    {SKIP_BAD "--rejects ./log -o log", "of its own"},
    {SKIP_BAD "--rejects log >>log", "of its own"},
    {SKIP_BAD "--rejects - -o log >>log", "of its own"},
    {SKIP_BAD "--rejects /dev/stdout", "of its own"},
    {SKIP_BAD "--rejects /dev/fd/7 1<>log 7<>log", "of its own"},
    {"ln log l; " SKIP_BAD "--rejects l -o log", "of its own"},
    {"ln -s new l; " SKIP_BAD "--rejects l -o new", "of its own"},
    {"ln -s . d; " SKIP_BAD "--rejects d/new -o new", "of its own"},
    {"ln -s in l; " SKIP_BAD "--rejects l", "the input"},
    {COUNT "-o ./in", "the input"},
    {"cleave check -o in <in", "the input"},
    {SKIP_BAD "1<>in", "the input"},
    {"(" SKIP_BAD "--rejects e 2>>e; s=$?; cat e >&2; exit $s)", "/dev/stderr"},
};

START_TEST(names_that_would_cost_a_file_are_refused) {
  struct temp_path folder = folder_with_files();
  assert_fails(shell_run(folder, LOSSES[_i].line), 2, LOSSES[_i].words);
  ck_assert_str_eq(output_of(shell_run(folder, "test ! -e new && cat in log")).data, "1\n{\nold\n");
}
END_TEST

// Its number would be that of the output's hidden file.
START_TEST(descriptor_that_is_not_open_is_an_error) {
  assert_fails(shell_run(folder_with_files(), SKIP_BAD "-o new --rejects /dev/fd/3 3>&-"), 1,
               "/dev/fd/3");
}
END_TEST

// The second time the command may not give a file away, as no ordinary user may.
START_TEST(output_keeps_owner_group_and_mode) {
  struct temp_path path = temp_name("out");
  const char *const *arguments = ARGUMENTS("split", "--format=csv", "-o", path.text);
  output_of(command_run_on(arguments, blob_of_text("a\nb\n")));
  if (chown(path.text, 1234, 4321) != 0) SKIP("cannot give a file away");
  ck_assert_int_eq(chmod(path.text, 02664), 0);
  if (_i && prctl(PR_CAPBSET_DROP, CAP_CHOWN) != 0) SKIP("cannot drop a capability");

  assert_fails(command_run_on(arguments, blob_of_text("abc\n\"")), 1, "quote");
  ck_assert_str_eq(blob_of_file(path.text).data, "0\n2\n4\n");
  output_of(command_run_on(arguments, blob_of_text("abc\n")));
  ck_assert_str_eq(blob_of_file(path.text).data, "0\n4\n");
  struct stat status;
  ck_assert_int_eq(stat(path.text, &status), 0);
  ck_assert(status.st_uid == 1234 && status.st_gid == 4321);
  ck_assert_int_eq(status.st_mode & ALLPERMS, 02664);
  ck_assert_uint_eq(temporaries_beside(path), 0);
}
END_TEST

START_TEST(output_keeps_its_access_list) {
  // Version 2, and then a tag with its rights and an id for: the owner, user 1234, the group, the
  // mask and others.
  static const uint32_t LIST[] = {2,   0x60001, ~0U, 0x60002, 1234, 0x4,
                                  ~0U, 0x60010, ~0U, 0x20,    ~0U};
  const char *name = "system.posix_acl_access";
  struct temp_path path = temp_file("old", 3);
  if (setxattr(path.text, name, LIST, sizeof LIST, 0) != 0) SKIP("no access lists");
  output_of(command_run_on(ARGUMENTS("split", "-o", path.text), blob_of_text("a\n")));
  char kept[sizeof LIST];
  ck_assert_int_eq(getxattr(path.text, name, kept, sizeof kept), sizeof kept);
  ck_assert_mem_eq(kept, LIST, sizeof LIST);
}
END_TEST

void command_files_add_tests(TCase *tests) {
  tcase_add_test(tests, output_file_appears_whole_or_not_at_all);
  tcase_add_test(tests, rejects_appear_whole_or_not_at_all);
  tcase_add_loop_test(tests, killed_daemon_or_command_leaves_no_output_file, 0, 2);
  tcase_add_loop_test(tests, results_go_where_they_are_sent, 0, sizeof WRITES / sizeof *WRITES);
  tcase_add_loop_test(tests, names_that_would_cost_a_file_are_refused, 0,
                      sizeof LOSSES / sizeof *LOSSES);
  tcase_add_test(tests, descriptor_that_is_not_open_is_an_error);
  tcase_add_loop_test(tests, output_keeps_owner_group_and_mode, 0, 2);
  tcase_add_test(tests, output_keeps_its_access_list);
}
