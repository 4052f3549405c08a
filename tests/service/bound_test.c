// --memory bounds the daemon, whatever clients ask for and whatever they leave undone.
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/service/watch.h"
#include "tests/socket/pack.h"

// Frames, as bytes: the size, the number of descriptors, and a request.
#define BYTES(text) blob_of(text, sizeof(text) - 1)
#define HELLO BYTES("\4\0\0\0\0\0\0\0\x12\2\x08\1")
#define ASK_STATUS BYTES("\6\0\0\0\0\0\0\0\x08\1\x5a\2\x08\2")

static struct watch watch_start_with(const char *memory) {
  return watch_start(daemon_path(), ARGUMENTS("--memory", memory, "--workers", "4"));
}

START_TEST(jobs_that_ask_for_huge_chunks_get_what_fits) {
  enum { JOBS = 60 };
  struct watch watch = watch_start_with("64M");
  struct cleave_client *client = server_connect(&watch.server);
  int file = file_of_zeros(GIB);
  struct cleave_job *jobs[JOBS];
  for (size_t i = 0; i < JOBS; i++) {
    jobs[i] = job_start(client, CLEAVE_FD(file),
                        CLEAVE_OPTIONS(.delimiter = {"", 1}, .chunk_size = 64 * MIB));
  }
  for (size_t i = 0; i < JOBS; i++) {
    const struct cleave_batch *batch;
    ck_assert_int_eq(cleave_next(jobs[i], CLEAVE_FOREVER, &batch, NULL), CLEAVE_BATCH);
  }
  assert_charged_within(client, 64 * MIB);
  cleave_disconnect(client);
  watch_stop_within_bound(&watch);
}
END_TEST

// Together they need several times the memory. None may fail for holding a part of what it needs.
START_TEST(long_headers_are_read_in_turn) {
  enum { JOBS = IS_SANITIZED ? 8 : 24 };
  const uint64_t longest = (IS_SANITIZED ? 2 : 4) * MIB;
  struct watch watch = watch_start_with("48M");
  struct cleave_client *client = server_connect(&watch.server);
  int file = file_holding(blob_repeat("x", 2 * longest));
  struct cleave_job *jobs[JOBS];
  for (size_t i = 0; i < JOBS; i++) {
    jobs[i] =
        job_start(client, CLEAVE_FD(file),
                  CLEAVE_OPTIONS(.format = "csv", .header = true, .max_record_size = longest));
  }
  for (size_t i = 0; i < JOBS; i++) {
    struct outcome outcome = outcome_of(jobs[i], CLEAVE_OFFSETS);
    assert_error(&outcome.error, CLEAVE_ERROR_LIMIT, "--max-record-size");
  }
  cleave_disconnect(client);
  watch_stop_within_bound(&watch);
}
END_TEST

// Each connection is greeted first, while there is room for it. The daemon may hang up on any.
static void connections_send(const struct server *server, struct blob bytes) {
  enum { CONNECTIONS = IS_SANITIZED ? 12 : 40 };
  struct cleave_client *client = server_connect(server);
  int fds[CONNECTIONS];
  char reply[64];
  for (size_t i = 0; i < CONNECTIONS; i++) {
    fds[i] = server_open_socket(server);
    ck_assert(write(fds[i], HELLO.data, HELLO.size) > 0 && read(fds[i], reply, sizeof reply) > 0);
  }
  for (size_t i = 0; i < CONNECTIONS; i++) {
    send(fds[i], bytes.data, bytes.size, MSG_NOSIGNAL);
    assert_charged_within(client, 32 * MIB);
  }
  for (size_t i = 0; i < CONNECTIONS; i++) close(fds[i]);
  cleave_disconnect(client);
}

START_TEST(half_sent_frames_are_charged) {
  struct watch watch = watch_start_with("32M");
  struct blob half = blob_of((uint32_t[]){8 * MIB, 0}, 8), body = blob_repeat("x", 3 * MIB);
  blob_add(&half, body.data, body.size);
  connections_send(&watch.server, half);
  watch_stop_within_bound(&watch);
}
END_TEST

START_TEST(unread_replies_are_charged) {
  struct watch watch = watch_start_with("32M");
  struct blob request = ASK_STATUS, requests = {0};
  for (int i = 0; i < 1000; i++) blob_add(&requests, request.data, request.size);
  connections_send(&watch.server, requests);
  watch_stop_within_bound(&watch);
}
END_TEST

START_TEST(an_idle_connection_keeps_nothing_of_a_large_request) {
  struct watch watch = watch_start_with("32M");
  struct cleave_client *client = server_connect(&watch.server);
  struct blob name = blob_repeat("x", 3 * MIB);
  struct cleave_job *job =
      job_start(client, CLEAVE_MEMORY("", 0), CLEAVE_OPTIONS(.format = name.data));
  ck_assert(!cleave_finish(job, NULL));
  ck_assert_uint_le(server_figure(&watch.server, "memory_bytes"), MIB);
  cleave_disconnect(client);
  watch_stop_within_bound(&watch);
}
END_TEST

// The last job stays, so malloc cannot simply shorten its heap.
START_TEST(the_heap_gives_back_what_queued_jobs_held) {
  enum { JOBS = 600 };
  if (IS_SANITIZED) SKIP("a sanitizer has a heap of its own");
  struct watch watch =
      watch_start(daemon_path(), ARGUMENTS("--memory", "128M", "--user-running", "1"));
  struct cleave_client *client = server_connect(&watch.server);
  job_start_endless(client, 0);
  struct blob machine = blob_repeat("\n", 80000);
  struct cleave_job *jobs[JOBS];
  for (size_t i = 0; i < JOBS; i++) {
    jobs[i] = job_start(client, CLEAVE_MEMORY("", 0),
                        CLEAVE_OPTIONS(.machine_text = {machine.data, machine.size}));
  }
  assert_charged_within(client, 128 * MIB);  // the answer comes after all have been taken
  uint64_t full = process_resident_size(watch.server.pid);
  for (size_t i = 0; i + 1 < JOBS; i++) cleave_job_close(jobs[i]);
  assert_charged_within(client, 128 * MIB);
  AWAIT(process_resident_size(watch.server.pid) < full - 24 * MIB);
  cleave_disconnect(client);
  watch_stop_within_bound(&watch);
}
END_TEST

START_TEST(a_closed_buffer_is_charged_until_it_is_unmapped) {
  struct watch watch = watch_start(daemon_path(), ARGUMENTS("--user-host-buffers", "8M"));
  struct cleave_client *client = server_connect(&watch.server);
  struct cleave_error error;
  struct cleave_buffer *buffer = cleave_buffer_create(client, 6 * MIB, CLEAVE_ON_HOST, &error);
  ck_assert_ptr_nonnull(cleave_buffer_data(buffer));
  pid_t mapper = process_fork();
  if (mapper == 0) _exit(pause());
  cleave_buffer_close(buffer);
  ck_assert_ptr_null(cleave_buffer_create(client, 6 * MIB, CLEAVE_ON_HOST, &error));
  assert_error(&error, CLEAVE_ERROR_LIMIT, "--user-host-buffers");
  ck_assert_uint_eq(server_figure(&watch.server, "host_buffer_bytes"), 6 * MIB);

  kill(mapper, SIGKILL);
  process_wait(mapper);
  ck_assert_ptr_nonnull(cleave_buffer_create(client, 6 * MIB, CLEAVE_ON_HOST, &error));
  cleave_disconnect(client);
  watch_stop(&watch);
}
END_TEST

START_TEST(a_private_daemon_has_the_limits_of_its_host) {
  if ((uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) < 5 * GIB)
    SKIP("too little memory");
  int file = file_of_packed_run('\n', MIB, 31);
  const struct cleave_options *counting = CLEAVE_OPTIONS(.result = CLEAVE_COUNT);
  struct outcome outcome =
      outcome_of(job_start(test_client, CLEAVE_FD(file), counting), CLEAVE_COUNT);
  assert_error(&outcome.error, CLEAVE_ERROR_LIMIT, "--max-zstd-window");

  struct cleave_client *client = cleave_start(daemon_path(), NULL);
  outcome = outcome_of(job_start(client, CLEAVE_FD(file), counting), CLEAVE_COUNT);
  assert_done(&outcome.error);
  ck_assert_uint_eq(outcome.report.count, MIB);
  cleave_disconnect(client);

  setenv("CLEAVED_FLAGS", "--memory 1G", 1);
  client = cleave_start(daemon_path(), NULL);
  outcome = outcome_of(job_start(client, CLEAVE_FD(file), counting), CLEAVE_COUNT);
  assert_error(&outcome.error, CLEAVE_ERROR_LIMIT, "--memory");
  cleave_disconnect(client);
}
END_TEST

void bound_add_tests(TCase *tests) {
  tcase_add_test(tests, jobs_that_ask_for_huge_chunks_get_what_fits);
  tcase_add_test(tests, long_headers_are_read_in_turn);
  tcase_add_test(tests, half_sent_frames_are_charged);
  tcase_add_test(tests, unread_replies_are_charged);
  tcase_add_test(tests, an_idle_connection_keeps_nothing_of_a_large_request);
  tcase_add_test(tests, the_heap_gives_back_what_queued_jobs_held);
  tcase_add_test(tests, a_closed_buffer_is_charged_until_it_is_unmapped);
  tcase_add_test(tests, a_private_daemon_has_the_limits_of_its_host);
}
