// Raw frames that the library would never send. After each test its own daemon must still serve,
// hold the descriptors that it began with, and exit cleanly.
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "proto/arena.h"
#include "proto/cleave.pb-c.h"
#include "proto/frame.h"
#include "tests/socket/sample.h"
#include "tests/support/random.h"

// Requests, as bytes. Field 1 is the id.
#define BYTES(text) blob_of(text, sizeof(text) - 1)
#define HELLO BYTES("\x12\x02\x08\x01")
#define SUBMIT_FILE BYTES("\x08\x01\x1a\x00")
#define SUBMIT_FEED BYTES("\x08\x01\x1a\x02\x20\x01")
#define SUBMIT_DATA BYTES("\x08\x01\x1a\x04\x1a\x02x\n")

enum { MAX_SENT_FDS = 20 };

static struct server server;
static int server_descriptors;
static int connection = -1;
static struct frame_reader reader = {.max_size = FRAME_DEFAULT_MAX_SIZE};
static struct arena arena;

static void raw_disconnect(void) {
  if (connection >= 0) close(connection);
  connection = -1;
  frame_reader_destroy(&reader);
  arena_destroy(&arena);
}

static void raw_connect(void) {
  raw_disconnect();
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  memcpy(address.sun_path, server.socket.text, sizeof server.socket.text);
  connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (connection < 0 || connect(connection, (struct sockaddr *)&address, sizeof address) != 0) {
    ck_abort_msg("cannot connect");
  }
}

// Sends `fd_count` copies of `fd`. The daemon may well have hung up already.
static void raw_send(struct blob bytes, int fd, size_t fd_count) {
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(MAX_SENT_FDS * sizeof fd)] = {0};
  struct cmsghdr header = {CMSG_LEN(fd_count * sizeof fd), SOL_SOCKET, SCM_RIGHTS};
  memcpy(control, &header, sizeof header);
  for (size_t i = 0; i < fd_count; i++) memcpy(control + CMSG_LEN(i * sizeof fd), &fd, sizeof fd);
  struct msghdr message = {.msg_iov = &(struct iovec){bytes.data, bytes.size},
                           .msg_iovlen = 1,
                           .msg_control = control,
                           .msg_controllen = fd_count ? CMSG_SPACE(fd_count * sizeof fd) : 0};
  sendmsg(connection, &message, MSG_NOSIGNAL);
}

static struct blob framed(struct blob message, uint32_t fd_count) {
  struct blob frame = blob_of((uint32_t[]){(uint32_t)message.size, fd_count}, FRAME_HEADER_SIZE);
  blob_add(&frame, message.data, message.size);
  return frame;
}

static void raw_request(struct blob message) {
  raw_send(framed(message, 0), -1, 0);
}

// NULL once the daemon has hung up.
static const Cleave__Wire__Reply *raw_receive(void) {
  struct frame frame;
  while (frame_reader_next(&reader, &frame) != FRAME_OK) {
    if (frame_reader_fill(&reader, connection, true) > FRAME_AGAIN) return NULL;
  }
  for (size_t i = 0; i < frame.fd_count; i++) close(frame.fds[i]);
  return arena_unpack(&arena, &cleave__wire__reply__descriptor, frame.message, frame.size);
}

static const Cleave__Wire__Reply *raw_await(Cleave__Wire__Reply__KindCase kind) {
  for (;;) {
    const Cleave__Wire__Reply *reply = raw_receive();
    if (!reply) ck_abort_msg("the daemon hung up without a reply of kind %d", kind);
    if (reply->kind_case == kind) return reply;
  }
}

static void raw_greet(void) {
  raw_connect();
  raw_request(HELLO);
  ck_assert_uint_eq(raw_await(CLEAVE__WIRE__REPLY__KIND_HELLO)->hello->version, WIRE_VERSION);
}

static void assert_job_ends(enum cleave_code code, const char *words) {
  const Cleave__Wire__Reply *reply = raw_await(CLEAVE__WIRE__REPLY__KIND_DONE);
  const char *message = reply->done->message ? reply->done->message : "";
  ck_assert_msg(reply->id == 1 && (int)reply->done->code == (int)code && strstr(message, words),
                "id %d, code %d: %s", (int)reply->id, reply->done->code, message);
}

static void assert_hangs_up(const char *words) {
  const Cleave__Wire__Reply *reply;
  do {
    reply = raw_await(CLEAVE__WIRE__REPLY__KIND_DONE);
  } while (reply->id != 0);
  ck_assert_msg(reply->done->code && strstr(reply->done->message, words), "no '%s' in: %s", words,
                reply->done->message);
  while (raw_receive()) continue;
}

// Counts its descriptors while one connection is open. It has seen any earlier hang-up by the
// time that it answers twice, but a worker may close a file later.
static int server_count_descriptors(void) {
  for (int round = 0; round < 2; round++) {
    if (round == 0) raw_greet();
    raw_request(SUBMIT_DATA);
    assert_job_ends(CLEAVE_OK, "");
  }
  return process_fd_count(server.pid);
}

static void server_begin(void) {
  server = server_start(ARGUMENTS("--no-gpu"));
  server_descriptors = server_count_descriptors();
}

static void server_end(void) {
  AWAIT(server_count_descriptors() <= server_descriptors);
  raw_disconnect();
  ck_assert_int_eq(server_stop(&server, SIGTERM), 0);
}

START_TEST(junk_ends_the_connection) {
  raw_connect();
  raw_send(blob_of_text("GET / HTTP/1.1\r\n\r\n"), -1, 0);
  assert_hangs_up("frame");
  raw_greet();
  raw_request(BYTES("\xff\xff\xff"));
  assert_hangs_up("frame");
}
END_TEST

START_TEST(oversized_frame_names_the_limit) {
  raw_send(blob_of((uint32_t[]){FRAME_DEFAULT_MAX_SIZE + 1, 0}, FRAME_HEADER_SIZE), -1, 0);
  assert_hangs_up("--max-frame");
}
END_TEST

START_TEST(hello_comes_first_and_once) {
  raw_request(HELLO);
  assert_hangs_up("ello");
  raw_connect();
  raw_request(SUBMIT_DATA);
  assert_hangs_up("ello");
  raw_connect();
  raw_request(BYTES("\x12\x02\x08\x00"));
  assert_hangs_up("version");
  raw_connect();
  raw_request(BYTES("\x12\x04\x08\x63\x10\x7f"));  // a later version, with features
  const Cleave__Wire__Hello *hello = raw_await(CLEAVE__WIRE__REPLY__KIND_HELLO)->hello;
  ck_assert(hello->version == WIRE_VERSION &&
            hello->features == CLEAVE__WIRE__FEATURE__FEATURE_STORED_2);
}
END_TEST

// Each on a daemon of its own, where a busy host cannot make the short time end anything else.
// Such a client gives its first range no carry, and the others carries of version 1.
START_TEST(ranges_of_a_client_without_version_2_are_read_loosely) {
  raw_greet();
  // A count of CSV, in the range from 0 and then with no range. Text follows a closing quote.
  raw_request(
      BYTES("\x08\x01\x1a\x15\x0a\x09\x08\x02\x12\x03"
            "csv\x50\x00\x1a\x08\"a\nb\"c,\n"));
  assert_job_ends(CLEAVE_OK, "");
  raw_request(
      BYTES("\x08\x01\x1a\x13\x0a\x07\x08\x02\x12\x03"
            "csv\x1a\x08\"a\nb\"c,\n"));
  assert_job_ends(CLEAVE_ERROR_INPUT, "--quoting");
}
END_TEST

START_TEST(silence_and_half_a_frame_time_out) {
  const struct server patient = server;
  server = server_start(ARGUMENTS("--no-gpu", "--frame-timeout", "100ms"));
  raw_greet();
  raw_send(BYTES("\x10\x00\x00"), -1, 0);
  assert_hangs_up("--frame-timeout");
  ck_assert_int_eq(server_stop(&server, SIGTERM), 0);

  server = server_start(ARGUMENTS("--no-gpu", "--hello-timeout", "100ms"));
  raw_connect();
  assert_hangs_up("--hello-timeout");
  ck_assert_int_eq(server_stop(&server, SIGTERM), 0);
  server = patient;
}
END_TEST

START_TEST(stray_descriptors_are_closed) {
  static const struct {
    uint32_t declared, sent;
  } COUNTS[] = {{0, 1}, {1, 0}, {1, 3}, {9, 9}, {1, MAX_SENT_FDS}};
  int fd = file_holding(blob_of_text("a\n"));
  for (size_t i = 0; i < sizeof COUNTS / sizeof *COUNTS; i++) {
    raw_greet();
    raw_send(framed(SUBMIT_FILE, COUNTS[i].declared), fd, COUNTS[i].sent);
    assert_hangs_up("descriptor");
  }
  raw_greet();
  raw_send(framed(SUBMIT_FILE, 8), fd, 8);
  ck_assert(raw_await(CLEAVE__WIRE__REPLY__KIND_DONE)->done->code);
  raw_connect();
  raw_send(framed(HELLO, 2), fd, 2);
}
END_TEST

START_TEST(job_with_an_unknown_field_is_refused) {
  raw_request(BYTES("\x08\x01\x1a\x06\x1a\x01x\xf8\x07\x01"));  // in the Submit
  assert_job_ends(CLEAVE_ERROR_USAGE, "know");
  raw_request(BYTES("\x08\x01\x1a\x08\x1a\x01x\x0a\x03\xf8\x07\x01"));  // in its Options
  assert_job_ends(CLEAVE_ERROR_USAGE, "know");
  raw_request(BYTES("\x08\x01\x1a\x07\x1a\x01x\x0a\x02\x08\x63"));  // result 99
  assert_job_ends(CLEAVE_ERROR_USAGE, "result");
}
END_TEST

START_TEST(descriptor_that_is_no_readable_file_is_refused) {
  int ends[2];
  ck_assert_int_eq(pipe(ends), 0);
  raw_send(framed(SUBMIT_FILE, 1), open(temp_directory().text, O_RDONLY), 1);
  assert_job_ends(CLEAVE_ERROR_IO, "directory");
  raw_send(framed(SUBMIT_FILE, 1), open(temp_file("a", 1).text, O_WRONLY), 1);
  assert_job_ends(CLEAVE_ERROR_IO, "read");
  raw_send(framed(SUBMIT_FILE, 1), open(temp_file("a", 1).text, O_PATH), 1);
  assert_job_ends(CLEAVE_ERROR_IO, "read");
  raw_send(framed(SUBMIT_FILE, 1), ends[0], 1);
  ck_assert(raw_await(CLEAVE__WIRE__REPLY__KIND_DONE)->done->code);
  raw_request(SUBMIT_FILE);
  ck_assert(raw_await(CLEAVE__WIRE__REPLY__KIND_DONE)->done->code);
}
END_TEST

START_TEST(broken_rules_get_an_error) {
  const struct blob REQUESTS[] = {
      SUBMIT_DATA,                                        // an id in use
      BYTES("\x08\x01\x22\x06\x08\xff\xff\xff\xff\x7f"),  // more fed than the feed holds
      BYTES("\x2a\x03\x0a\x01\x63"),                      // a slot that was never given
  };
  for (size_t i = 0; i < sizeof REQUESTS / sizeof *REQUESTS; i++) {
    raw_greet();
    raw_request(SUBMIT_FEED);
    raw_await(CLEAVE__WIRE__REPLY__KIND_MEMORY);
    raw_request(REQUESTS[i]);
    ck_assert(raw_await(CLEAVE__WIRE__REPLY__KIND_DONE)->done->code);
  }
}
END_TEST

START_TEST(damaged_requests_do_no_harm) {
  const struct blob REQUESTS[] = {
      SUBMIT_FEED,
      BYTES("\x08\x01\x22\x04\x08\x05\x10\x01"),  // Fed
      BYTES("\x08\x02\x42\x02\x08\x40"),          // MakeBuffer
      BYTES("\x08\x03\x1a\x0e\x0a\x04\x08\x03\x50\x02\x28\x02\x30\x08\x40\x01\x48\x01"),  // count
                                                                                          // first
      BYTES("\x08\x03\x3a\x04\x08\x02\x10\x02"),                                          // Supply
      BYTES("\x08\x02\x52\x06\x08\x02\x10\x08\x20\x08"),  // CopyBuffer
      BYTES("\x08\x02\x4a\x00"),                          // free_buffer
      BYTES("\x08\x01\x32\x00"),                          // cancel
  };
  struct random random = {test_seed()};
  for (int round = 0; round < 300; round++) {
    raw_greet();
    for (size_t i = 0; i < sizeof REQUESTS / sizeof *REQUESTS; i++) {
      struct blob request = blob_of(REQUESTS[i].data, REQUESTS[i].size);
      if (random_percent(&random, 20)) {
        request.data[random_below(&random, request.size)] ^= (char)(1 << random_below(&random, 7));
      }
      raw_request(request);
    }
    ck_assert_ptr_nonnull(raw_receive());
  }
}
END_TEST

START_TEST(vanishing_client_leaves_nothing_behind) {
  int zeros = file_holding((struct blob){0}), ends[2];
  ck_assert(ftruncate(zeros, (off_t)1 << 40) == 0 && pipe(ends) == 0);
  for (int round = 0; round < 10; round++) {
    struct cleave_client *client = server_connect(&server);
    ck_assert_ptr_nonnull(cleave_buffer_create(client, 1 << 20, CLEAVE_ON_HOST, NULL));
    job_start(client, CLEAVE_FD(ends[0]), CLEAVE_OPTIONS());
    job_start(client, CLEAVE_FD(zeros), CLEAVE_OPTIONS(.result = CLEAVE_COUNT));
    struct cleave_job *job =
        job_start(client, CLEAVE_FD(zeros), CLEAVE_OPTIONS(.delimiter = {"", 1}));
    const struct cleave_batch *batch;
    for (int i = 0; i < round % 4; i++) {
      ck_assert_int_eq(cleave_next(job, CLEAVE_FOREVER, &batch, NULL), CLEAVE_BATCH);
    }
    cleave_disconnect(client);
  }
  raw_send(blob_of(framed(SUBMIT_FILE, 1).data, FRAME_HEADER_SIZE + 1), zeros, 1);
}
END_TEST

void protocol_add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, server_begin, server_end);
  tcase_add_test(tests, junk_ends_the_connection);
  tcase_add_test(tests, oversized_frame_names_the_limit);
  tcase_add_test(tests, hello_comes_first_and_once);
  tcase_add_test(tests, ranges_of_a_client_without_version_2_are_read_loosely);
  tcase_add_test(tests, silence_and_half_a_frame_time_out);
  tcase_add_test(tests, stray_descriptors_are_closed);
  tcase_add_test(tests, job_with_an_unknown_field_is_refused);
  tcase_add_test(tests, descriptor_that_is_no_readable_file_is_refused);
  tcase_add_test(tests, broken_rules_get_an_error);
  tcase_add_test(tests, damaged_requests_do_no_harm);
  tcase_add_test(tests, vanishing_client_leaves_nothing_behind);
}
