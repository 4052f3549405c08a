// A connection to a daemon, and the loop that serves all its jobs.
//
// Every reply is read and stored with its job, whichever job the caller waits for. Once the
// connection is lost, every job is over and nothing more is sent.
#pragma once

#include <poll.h>
#include <sys/queue.h>
#include <sys/types.h>

#include "client/lib/error.h"
#include "proto/arena.h"
#include "proto/cleave.pb-c.h"
#include "proto/frame.h"

enum {
  JOB_BUCKETS = 256,
  MAX_DEFERRED_SLOTS = 32,
  NANOSECONDS_PER_MS = 1000000,
};

// Shared memory from the daemon. All zeros where there is none.
struct mapping {
  uint8_t *bytes;
  size_t size;
};

struct poller {
  bool open;
  int epoll, event, alarm;
  int64_t alarm_ns;  // what it is set to
  uint32_t socket_events;
  bool signalled;
};

TAILQ_HEAD(job_list, cleave_job);

struct cleave_client {
  int socket;
  pid_t owner;   // the process that connected
  pid_t daemon;  // a private one, or 0
  bool greeted;
  size_t watch_count;    // of its jobs' files
  bool daemon_is_older;  // it agreed to none of the features offered
  size_t max_frame;
  struct cleave_error loss;  // why the connection is of no more use

  struct frame_reader reader;
  struct frame_writer writer;
  struct arena arena;

  uint64_t last_id;  // of jobs, buffers and questions alike
  LIST_HEAD(, cleave_job) jobs[JOB_BUCKETS];
  struct job_list jobs_with_news;
  size_t awaited_jobs;  // whose end the caller has not seen
  LIST_HEAD(, cleave_buffer) buffers;
  LIST_HEAD(, ring) rings;
  LIST_HEAD(, feed) feeds;

  struct job_list timed_jobs;  // that have a deadline, and have not ended
  int64_t heard_ns;            // when the daemon last sent something, while there were any
  int64_t buffer_deadline_ns;  // of the job on whose behalf buffers are made now, or 0
  bool has_lost_buffers;       // some were given up for that, and the daemon may still make them

  uint64_t deferred_slots[MAX_DEFERRED_SLOTS];  // released, but the daemon is not yet told
  size_t deferred_count;
  struct pollfd *watches;  // the socket, then the feeds that wait for input
  size_t watch_room;
  struct poller poller;
};

// False in the child of a fork, which must leave the connection alone.
bool client_is_ours(const struct cleave_client *client, struct cleave_error *error);

// Whether new work can be started.
bool client_is_usable(const struct cleave_client *client, struct cleave_error *error);

static inline bool client_is_lost(const struct cleave_client *client) {
  return client->loss.code != CLEAVE_OK;
}

// Ends the connection, and every job with it.
void client_lose(struct cleave_client *client, const struct cleave_error *why);
void client_lose_to_memory(struct cleave_client *client);

// A request with this id and nothing else.
Cleave__Wire__Request request_for(uint64_t id);

// Sends what the socket takes now, and queues the rest. A failure loses the connection.
void client_send(struct cleave_client *client, const Cleave__Wire__Request *request);

// Returns once a job's request has left, or its deadline has passed. The caller can then close
// `fd`, which may be -1.
void client_send_now(struct cleave_job *job, const Cleave__Wire__Request *request, int fd);

// One round of sending, feeding and receiving. It sleeps only if none can go on, and never past
// the time to give up a job.
void client_turn(struct cleave_client *client, int timeout_ms);

int64_t clock_now_ns(void);

// A time limit that spans several turns.
struct timer {
  int64_t end_ns;
  int timeout_ms;
  bool tried;
  bool is_busy;  // the caller has work of its own, so a turn must not wait
};

struct timer timer_start(int timeout_ms);

// Takes a turn, or returns false if the time has run out. There is always time for one.
bool client_turn_until(struct cleave_client *client, struct timer *timer);

// replies.c: acts on one reply. `fd` is the frame's descriptor or -1, and stays the caller's.
void client_take_reply(struct cleave_client *client, const Cleave__Wire__Reply *reply, int fd);
void mapping_drop(struct mapping *mapping);
void job_keep_reasons(struct cleave_job *job, char **words, size_t count);

// A copy with a NUL after it. If memory runs out, the connection is lost.
void *client_keep(struct cleave_client *client, const void *data, size_t size);

// poller.c: makes the descriptor to poll tell the truth. Due before a public call returns.
void poller_update(struct cleave_client *client);
void poller_forget_feed(struct cleave_client *client, struct feed *feed);
void poller_close(struct poller *poller);
