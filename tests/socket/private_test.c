// A private daemon: its flags, why it does not start, and its end.
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/socket/command.h"

static struct temp_path script_of(const char *lines) {
  struct blob text = blob_of_text("#!/bin/sh\n");
  blob_add_text(&text, lines);
  struct temp_path path = temp_file(text.data, text.size);
  ck_assert_int_eq(chmod(path.text, 0700), 0);
  return path;
}

START_TEST(private_daemon_takes_flags_from_the_environment) {
  setenv("CLEAVED_FLAGS", " --no-gpu\t'--max-frame' \"4\"K ", 1);
  struct cleave_error error = {0};
  struct cleave_client *client = cleave_start(daemon_path(), &error);
  assert_done(&error);
  struct blob text = blob_repeat("#", 5000);
  ck_assert_ptr_null(cleave_submit(client, CLEAVE_MEMORY("a", 1),
                                   CLEAVE_OPTIONS(.machine_text = {text.data, text.size}), &error));
  assert_error(&error, CLEAVE_ERROR_LIMIT, "limit is 4096");
  cleave_disconnect(client);
}
END_TEST

START_TEST(bad_flags_are_blamed) {
  static const char *const FLAGS[] = {"--memroy 1G", "--memory", "--memory '1 G'", "--memory '1G"};
  setenv("CLEAVED_FLAGS", FLAGS[_i], 1);
  struct cleave_error error;
  ck_assert_ptr_null(cleave_start(daemon_path(), &error));
  assert_error(&error, CLEAVE_ERROR_USAGE, "CLEAVED_FLAGS");
  assert_error(&error, CLEAVE_ERROR_USAGE, FLAGS[_i]);
  ck_assert(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
}
END_TEST

// The empty /dev is seen only by this test's process.
START_TEST(missing_null_device_is_named) {
  if (unshare(CLONE_NEWNS) != 0 || mount("none", "/", "none", MS_REC | MS_PRIVATE, NULL) != 0 ||
      mount("none", "/dev", "tmpfs", 0, NULL) != 0) {
    SKIP("no mount namespaces");
  }
  struct cleave_error error;
  ck_assert_ptr_null(cleave_start(daemon_path(), &error));
  assert_error(&error, CLEAVE_ERROR_UNAVAILABLE, "needs /dev/null");
}
END_TEST

START_TEST(stopped_private_daemon_ends_with_its_client) {
  struct temp_path pid_file = temp_name("pid");
  setenv("PID_FILE", pid_file.text, 1);
  setenv("DAEMON", daemon_path(), 1);
  struct temp_path script = script_of("echo $$ >\"$PID_FILE\"; exec \"$DAEMON\" \"$@\"\n");
  struct cleave_client *client = cleave_start(script.text, NULL);
  ck_assert_ptr_nonnull(client);
  pid_t daemon = (pid_t)strtol(blob_of_file(pid_file.text).data, NULL, 10);
  ck_assert_int_gt(daemon, 1);
  kill(daemon, SIGSTOP);
  ck_assert_int_eq(waitpid(daemon, NULL, WUNTRACED), daemon);
  cleave_disconnect(client);
  ck_assert(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
}
END_TEST

static bool host_has_service(void) {
  return access("/run/cleave/cleaved.sock", F_OK) == 0 || errno != ENOENT;
}

START_TEST(command_leaves_a_private_daemon_that_hangs) {
  if (host_has_service()) SKIP("the command would use the system's daemon");
  unsetenv("CLEAVE_SOCKET");
  setenv("CLEAVE_DAEMON", script_of("exec sleep 3600\n").text, 1);
  assert_fails(command_run(ARGUMENTS("split", "--deadline=20ms"), -1), 1, "deadline");
}
END_TEST

START_TEST(status_starts_no_private_daemon) {
  if (host_has_service()) SKIP("the command would use the system's daemon");
  unsetenv("CLEAVE_SOCKET");
  setenv("CLEAVE_DAEMON", daemon_path(), 1);
  assert_fails(command_run(ARGUMENTS("status"), -1), 3, "no service is running");
}
END_TEST

void private_add_tests(TCase *tests) {
  tcase_add_test(tests, private_daemon_takes_flags_from_the_environment);
  tcase_add_loop_test(tests, bad_flags_are_blamed, 0, 4);
  tcase_add_test(tests, missing_null_device_is_named);
  tcase_add_test(tests, stopped_private_daemon_ends_with_its_client);
  tcase_add_test(tests, command_leaves_a_private_daemon_that_hangs);
  tcase_add_test(tests, status_starts_no_private_daemon);
}
