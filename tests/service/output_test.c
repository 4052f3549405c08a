// The command's files appear whole or not at all: when the daemon dies at any step of the protocol,
// when any call of the command fails, and when the disk fills.
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/service/trial.h"
#include "tests/service/watch.h"

enum { REPEATS = 10000 };
enum errand { OFFSETS_OF_A_FILE, MINIFIED_PIPE, RECORDS_AND_REJECTS, ERRANDS };

// One run of the command, and the files that it is to write.
struct run {
  struct blob input, output, rejects;
  struct temp_path folder;
  char output_path[128], rejects_path[128];
};

static struct run run_make(enum errand errand) {
  struct run run = {.input = blob_repeat("[1, 2]\n[3,\n", REPEATS), .folder = temp_directory()};
  snprintf(run.output_path, sizeof run.output_path, "%s/output", run.folder.text);
  snprintf(run.rejects_path, sizeof run.rejects_path, "%s/rejects", run.folder.text);
  if (errand == OFFSETS_OF_A_FILE) {
    for (int64_t i = 0; i <= 2 * REPEATS; i++) blob_add_value(&run.output, i / 2 * 11 + i % 2 * 7);
  } else if (errand == MINIFIED_PIPE) {
    run.output = blob_repeat("[1,2]\n[3,\n", REPEATS);
  } else {
    run.output = blob_repeat("[1, 2]\n", REPEATS);
    run.rejects = blob_repeat("[3,\n", REPEATS);
  }
  return run;
}

static struct process run_start(const struct run *run, enum errand errand, const char *program,
                                const struct server *server) {
#define COMMON "--socket", server->socket.text, "--chunk-size", "40000", "-o", run->output_path
  const char *const *arguments[] = {
      [OFFSETS_OF_A_FILE] = ARGUMENTS("split", "--binary", COMMON),
      [MINIFIED_PIPE] = ARGUMENTS("transduce", "--machine", "jsonl-minify", COMMON),
      [RECORDS_AND_REJECTS] = ARGUMENTS("split", "--format", "jsonl", "--records", "--invalid",
                                        "skip", "--rejects", run->rejects_path, COMMON),
  };
  int input = errand == MINIFIED_PIPE ? pipe_holding(run->input) : file_holding(run->input);
  return process_start(program, arguments[errand], input, -1, -1);
}

static bool file_take_if_whole(const char *path, struct blob expected) {
  if (access(path, F_OK) != 0) return false;
  blob_assert_equal(blob_of_file(path), expected, path);
  ck_assert_int_eq(unlink(path), 0);
  return true;
}

static void assert_folder_is_empty(const char *path) {
  DIR *folder = opendir(path);
  ck_assert_ptr_nonnull(folder);
  for (const struct dirent *entry; (entry = readdir(folder));) {
    ck_assert_msg(entry->d_type == DT_DIR, "%s was left behind", entry->d_name);
  }
  closedir(folder);
}

// Checks the files against the exit status, and removes them.
static struct ending run_finish(const struct run *run, const struct process *command) {
  struct ending ending = process_finish(command);
  bool has_output = file_take_if_whole(run->output_path, run->output);
  bool has_rejects = file_take_if_whole(run->rejects_path, run->rejects);
  assert_folder_is_empty(run->folder.text);
  ck_assert_msg(has_output == (ending.status == 0), "exit %d: %s", ending.status,
                ending.errors.data);
  if (ending.status == 0) {
    ck_assert(has_rejects == (run->rejects.size > 0));
  } else {
    ck_assert_msg(ending.errors.size > 0, "exit %d in silence", ending.status);
    ck_assert_msg(ending.status == 1 || ending.status == 3, "exit %d: %s", ending.status,
                  ending.errors.data);
  }
  return ending;
}

START_TEST(daemon_dies_at_each_step) {
  struct fault_plan *plan = plan_create(0);
  struct run run = run_make(_i);
  int step = 1;
  for (;; step++) {
    struct server server = server_start_program(FAULTY_DAEMON, ARGUMENTS("--no-gpu"));
    plan->steps_until_death = step;
    struct process command = run_start(&run, _i, command_path(), &server);
    struct ending ending = run_finish(&run, &command);
    bool died = atomic_exchange(&plan->steps_until_death, 0) == 0;
    server_stop(&server, SIGKILL);
    if (!died) {
      ck_assert_int_eq(ending.status, 0);
      break;
    }
    ck_assert_msg(ending.status == 3 && strstr(ending.errors.data, "lost the daemon"),
                  "step %d: exit %d: %s", step, ending.status, ending.errors.data);
  }
  ck_assert_int_gt(step, 8);  // a hello, a start, a batch and an end, at the least
}
END_TEST

START_TEST(each_call_of_the_command_fails) {
  struct fault_plan *plan = plan_create(2);
  int full_disks = 0;
  for (enum errand errand = 0; errand < ERRANDS; errand++) {
    struct run run = run_make(errand);
    for (const char *call = ""; call;) {
      trial_begin(plan, FAULT_MEMORY | FAULT_SYSTEM | FAULT_FILES);
      struct process command = run_start(&run, errand, FAULTY_COMMAND, &shared_server);
      struct ending ending = run_finish(&run, &command);
      call = trial_end(plan);
      if (!call) ck_assert_msg(ending.status == 0, "%s", ending.errors.data);
      if (!call || !strstr("write mkostemp fsync rename", call)) continue;
      ck_assert_msg(ending.status == 1 && strstr(ending.errors.data, "No space"),
                    "%s failed: exit %d: %s", call, ending.status, ending.errors.data);
      full_disks++;
    }
  }
  ck_assert_int_ge(full_disks, 4);
}
END_TEST

// As on a disk that fills, a write comes up short and the next one fails.
START_TEST(file_cannot_grow_past_any_size) {
  struct run run = run_make(_i);
  const size_t sizes[] = {200, 32768, run.output.size - 1, run.output.size};
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
    char script[256];
    snprintf(script, sizeof script, "#!/bin/sh\nexec prlimit --fsize=%zu '%s' \"$@\"\n", sizes[i],
             command_path());
    struct temp_path limited = temp_file(script, strlen(script));
    ck_assert_int_eq(chmod(limited.text, 0700), 0);
    struct process command = run_start(&run, _i, limited.text, &shared_server);
    ck_assert_int_eq(run_finish(&run, &command).status, sizes[i] < run.output.size);
  }
}
END_TEST

void output_add_tests(TCase *tests) {
  tcase_add_loop_test(tests, daemon_dies_at_each_step, 0, ERRANDS);
  tcase_add_test(tests, each_call_of_the_command_fails);
  tcase_add_loop_test(tests, file_cannot_grow_past_any_size, 0, ERRANDS);
}
