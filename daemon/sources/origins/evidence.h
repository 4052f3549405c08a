// Tells a file that was rewritten during a job from one that only grew, or was renamed.
//
// The file's status settles most cases. For the rest, and for a file whose status the daemon may
// not see, checksums of a bounded number of the spans that were read are kept, and the spans are
// read again.
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#include "proto/file_change.h"

enum { EVIDENCE_MOST_SPANS = 128, EVIDENCE_SPAN_SIZE = 8192 };

struct read_span {
  uint64_t offset;
  uint32_t size, checksum;
};

struct evidence {
  struct stat status;  // before the first read
  bool has_status;
  bool is_recent;  // a write could still leave the time stamps as they are

  pthread_mutex_t lock;
  uint64_t reads, stride;  // every `stride`th read leaves a span
  size_t count;
  struct read_span spans[EVIDENCE_MOST_SPANS];
};

void evidence_init(struct evidence *evidence);
void evidence_destroy(struct evidence *evidence);

// Comes before the first read. If it fails, errno says why.
bool evidence_start(struct evidence *evidence, int fd);

// Any number may run at once.
void evidence_note_read(struct evidence *evidence, uint64_t offset, const uint8_t *data,
                        size_t size);

// What the file's status says now. If that leaves doubt, the spans decide.
enum file_change evidence_judge_status(const struct evidence *evidence, int fd);
bool evidence_span_matches(const struct read_span *span, const uint8_t *data);
