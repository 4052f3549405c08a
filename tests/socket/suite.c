// Starts the shared daemon, and gives each topic a case for each engine.
#include "tests/socket/suite.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct server shared_server;
struct cleave_client *test_client;
enum cleave_engine test_engine;

static struct cleave_error cuda_absence;
static int shared_server_status;

static void test_begin_on_cpu(void) {
  test_engine = CLEAVE_ENGINE_CPU;
  test_client = server_connect(&shared_server);
}

static void test_begin_on_cuda(void) {
  test_engine = CLEAVE_ENGINE_CUDA;
  test_client = server_connect(&shared_server);
}

static void test_end(void) {
  cleave_disconnect(test_client);
}

START_TEST(on_cuda) {
  SKIP(cuda_absence.message);
}
END_TEST

// In the parent of the tests, which alone can wait for the daemon.
static void shared_server_stop(void) {
  shared_server_status = server_stop(&shared_server, SIGTERM);
}

// Under a sanitizer, this also shows that no test made it leak.
START_TEST(shared_daemon_exits_cleanly) {
  ck_assert_int_eq(shared_server_status, 0);
}
END_TEST

static TCase *suite_add_case(Suite *suite, const char *name, const char *tag, SFun begin) {
  TCase *tests = tcase_create(name);
  tcase_set_tags(tests, tag);
  if (begin) tcase_add_checked_fixture(tests, begin, test_end);
  suite_add_tcase(suite, tests);
  return tests;
}

Suite *suite_of_topics(const char *name, const struct topic *topics, size_t count) {
  shared_server = server_start(ARGUMENTS("--workers", "4"));
  setenv("CLEAVE_SOCKET", shared_server.socket.text, 1);
  bool has_cuda = server_has_cuda(&shared_server, &cuda_absence);

  Suite *suite = suite_create(name);
  for (const struct topic *topic = topics; topic < topics + count; topic++) {
    if (topic->name) topic->add_tests(suite_add_case(suite, topic->name, "cpu", test_begin_on_cpu));
    if (!topic->cuda_name) continue;
    TCase *tests = suite_add_case(suite, topic->cuda_name, "cuda", test_begin_on_cuda);
    if (has_cuda) {
      topic->add_tests(tests);
    } else {
      tcase_add_test(tests, on_cuda);
    }
  }
  TCase *last = suite_add_case(suite, "exit", "cpu cuda", NULL);
  tcase_add_unchecked_fixture(last, shared_server_stop, NULL);
  tcase_add_test(last, shared_daemon_exits_cleanly);
  return suite;
}
