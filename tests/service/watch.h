// A daemon of a test's own, and a watch on what it holds.
#pragma once

#include "tests/socket/outcome.h"

// A sanitizer's own memory hides a program's, and it is too slow for the largest inputs.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define IS_SANITIZED true
#else
#define IS_SANITIZED false
#endif

#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

struct watch {
  struct server server;
  int idle_fds;        // sockets, files and shared memory, before any job
  uint64_t idle_size;  // resident
  uint64_t peak_size;
  uint64_t idle_charge;  // what counted against --memory
};

// Returns once the daemon serves on the test's engine. For the CPU it leaves the GPU alone.
struct watch watch_start(const char *program, const char *const *flags);

// Waits until it holds no job, connection, buffer or descriptor of a client.
void watch_await_idle(const struct watch *watch);

// Notes its resident size.
void watch_sample(struct watch *watch);

// Over all samples, it has grown by no more than this.
void watch_assert_growth(const struct watch *watch, uint64_t most);

// It must become idle and exit cleanly, which under ASan also means that it leaked nothing.
void watch_stop(const struct watch *watch);

// Likewise, for a daemon of 128 MiB at most. It must also never have been larger than --memory and
// 64 MiB, and all that was charged must have been refunded.
void watch_stop_within_bound(const struct watch *watch);

// Whether this process can connect as other users, which takes root.
bool host_has_other_users(void);

// User 0 is the test's own. Where there are no others, so are all.
struct cleave_client *server_connect_as(const struct server *server, int user);

// A connection that has not said hello.
int server_open_socket(const struct server *server);

// Whether its status in JSON has this text.
bool server_status_has(const struct server *server, const char *text);

// What counts against --memory is no more than this. It asks on a connection that is open already,
// as there may be no room for another.
void assert_charged_within(struct cleave_client *client, uint64_t limit);

// A new client runs a small job on the test's engine, and checks the result.
void assert_serves(const struct server *server);
