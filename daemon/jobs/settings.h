// What an operator can set. daemon/server/flags.c has each one's flag, meaning and default.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct settings {
  const char *socket;
  uint64_t connection_fd;  // of a private daemon's one client; 0 in a serving daemon
  bool require_gpu, no_gpu;
  uint64_t gpu_device;

  uint64_t workers, gpu_lanes;
  uint64_t cpu_chunk_size, gpu_chunk_size;
  uint64_t memory, ring_size, feed_size;

  uint64_t max_frame, max_machine, max_zstd_window;
  uint64_t user_connections, user_running, user_queued;
  uint64_t user_host_buffers, user_gpu_buffers;
  uint64_t hello_timeout, frame_timeout;  // in milliseconds
};

static inline bool settings_are_private(const struct settings *settings) {
  return settings->connection_fd != 0;
}
