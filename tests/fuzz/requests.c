// Fuzzes frames and requests: each input is one connection to a daemon that runs in this process.
// Whatever comes, the daemon must answer in whole, valid frames, close in the end, and go on.
#include <pthread.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "daemon/server/flags.h"
#include "daemon/server/server.h"
#include "proto/cleave.pb-c.h"
#include "proto/frame.h"
#include "tests/fuzz/draw.h"

enum { MOST_REQUESTS = 12, WITH_FILE = 1, THEN_RAW_BYTES = 2 };

static char directory[] = "/tmp/cleave-fuzz-XXXXXX";
static struct sockaddr_un address = {.sun_family = AF_UNIX};
static struct settings settings;

static void *daemon_serve(void *unused) {
  (void)unused;
  server_run(&settings);
  abort();  // nothing that a client sends may stop it
}

static void directory_remove(void) {
  unlink(address.sun_path);
  rmdir(directory);
}

static void daemon_start(void) {
  REQUIRE(mkdtemp(directory));
  atexit(directory_remove);
  snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", directory);
  char *flags[] = {"cleaved",     "--socket", address.sun_path,      "--no-gpu", "--workers", "2",
                   "--feed-size", "64K",      "--user-host-buffers", "4M"};
  struct failure failure;
  REQUIRE(flags_parse(sizeof flags / sizeof *flags, flags, &settings, &failure) == FLAGS_SERVE);
  signal(SIGPIPE, SIG_IGN);
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, daemon_serve, NULL) == 0);
  pthread_detach(thread);
}

static int daemon_connect(void) {
  int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  REQUIRE(fd >= 0);
  while (connect(fd, (struct sockaddr *)&address, sizeof address) != 0) usleep(1000);
  return fd;
}

static int file_with(struct draw bytes) {
  int fd = memfd_create("fuzz", MFD_CLOEXEC);
  REQUIRE(write(fd, bytes.data, bytes.size) == (ssize_t)bytes.size);
  return fd;
}

static void hello_add(struct frame_writer *writer) {
  Cleave__Wire__Hello hello = CLEAVE__WIRE__HELLO__INIT;
  hello.has_version = true;
  hello.version = WIRE_VERSION;
  Cleave__Wire__Request request = CLEAVE__WIRE__REQUEST__INIT;
  request.kind_case = CLEAVE__WIRE__REQUEST__KIND_HELLO;
  request.hello = &hello;
  REQUIRE(frame_writer_add(writer, &request.base));
}

static void request_add(struct frame_writer *writer, struct draw *draw, uint8_t choice) {
  uint8_t bytes[DRAWN_MESSAGE_ROOM];
  size_t size = draw_message(draw, &cleave__wire__request__descriptor, bytes);
  Cleave__Wire__Request *request = cleave__wire__request__unpack(NULL, size, bytes);
  if (!request) return;
  if (!request->has_id) request->id = 1 + choice / 64;
  request->has_id = true;
  REQUIRE(choice & WITH_FILE
              ? frame_writer_add_with_fd(writer, &request->base, file_with(draw_bytes(draw)), true)
              : frame_writer_add(writer, &request->base));
  cleave__wire__request__free_unpacked(request, NULL);
}

static void replies_read(int fd) {
  struct frame_reader reader = {.max_size = FRAME_DEFAULT_MAX_SIZE};
  while (frame_reader_fill(&reader, fd, true) == FRAME_OK) {
    struct frame frame;
    enum frame_status status;
    while ((status = frame_reader_next(&reader, &frame)) == FRAME_OK) {
      Cleave__Wire__Reply *reply = cleave__wire__reply__unpack(NULL, frame.size, frame.message);
      REQUIRE(reply);
      cleave__wire__reply__free_unpacked(reply, NULL);
      for (size_t i = 0; i < frame.fd_count; i++) close(frame.fds[i]);
    }
    REQUIRE(status == FRAME_AGAIN);
  }
  frame_reader_destroy(&reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, daemon_start);
  struct draw draw = {data, size};
  struct frame_writer writer = {0};
  if (draw_byte(&draw) != UINT8_MAX) hello_add(&writer);
  for (int i = 0; i < MOST_REQUESTS && draw.size > 0; i++) {
    uint8_t choice = draw_byte(&draw);
    if (choice == THEN_RAW_BYTES) break;
    request_add(&writer, &draw, choice);
  }

  // The daemon may hang up at any point, so sending may fail.
  int fd = daemon_connect();
  frame_writer_flush(&writer, fd);
  send(fd, draw.data, draw.size, MSG_NOSIGNAL);
  shutdown(fd, SHUT_WR);
  replies_read(fd);
  close(fd);
  frame_writer_destroy(&writer);
  return 0;
}
