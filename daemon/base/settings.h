// What an operator can set. daemon/server/flags.c has each one's flag, meaning and default.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_GPUS = 16 };

struct gpu_list {
  size_t count;  // 0 for all that are visible
  int devices[MOST_GPUS];
};

struct settings {
  const char *socket;
  uint64_t connection_fd;  // of a private daemon's one client; 0 in a serving daemon
  bool require_gpu, no_gpu, allow_dumps;
  struct gpu_list gpus;

  uint64_t workers, gpu_lanes;
  uint64_t cpu_chunk_size, gpu_chunk_size;
  uint64_t memory, ring_size, feed_size;

  uint64_t max_frame, max_machine, max_zstd_window;
  uint64_t user_connections, user_running, user_queued, user_buffers;
  uint64_t user_host_buffers, user_gpu_buffers;          // the last is 0 for half of a card
  uint64_t hello_timeout, frame_timeout, drain_timeout;  // in milliseconds
};

static inline bool settings_are_private(const struct settings *settings) {
  return settings->connection_fd != 0;
}
