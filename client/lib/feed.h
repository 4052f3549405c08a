// Pumps a pipe, or the caller's memory, into a job's circle of shared memory.
//
// It writes only into room that the daemon has given as credit, and reads only what poll has
// shown to be there, so it never blocks the thread that also reads the results.
#pragma once

#include "client/lib/job.h"

struct feed {
  struct cleave_job *job;
  LIST_ENTRY(feed) in_client;
  int fd;               // the feed's own, or -1 for memory and once stopped
  const uint8_t *data;  // bytes at hand: the rest of the caller's memory, or of the spill
  size_t size;
  uint8_t *spill;  // for reads that cannot go straight into the circle, or NULL
  bool is_direct;  // opened with O_DIRECT
  uint64_t written, taken;
  bool stopped;

  size_t watch;  // its place among the client's watches in this turn, or 0
  bool in_poller;
};

// Both set job->feed.
bool feed_open_fd(struct cleave_job *job, int fd, struct cleave_error *error);
bool feed_open_memory(struct cleave_job *job, const void *data, size_t size,
                      struct cleave_error *error);

// Whether it has both room and more to give.
bool feed_is_hungry(const struct feed *feed);

// Whether its next step reads its descriptor, and so must wait for that.
static inline bool feed_must_read(const struct feed *feed) {
  return feed->fd >= 0 && feed->size == 0;
}

// Moves one step's worth of a hungry feed, and tells the daemon.
void feed_pump(struct feed *feed);

// Lets go of the input. The feed stays listed, so that this is safe during a walk of the list.
void feed_stop(struct feed *feed);

void feed_close(struct feed *feed);
