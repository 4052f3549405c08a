// Tells a file that was rewritten during a job from one that only grew, or was renamed.
//
// The file's status settles most cases. If it shows a change that may be harmless, all that was
// read is read again, and must add up to the checksum that it had when each byte was first read.
//
// The status could also miss a write, if the file is very new or the daemon may not see it. That
// is not worth a second reading of every such file, so a sample of the reads is compared.
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#include "daemon/sources/origins/coverage.h"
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

  _Atomic uint64_t sum;  // of the bytes that are covered

  pthread_mutex_t lock;  // guards the rest
  struct coverage coverage;
  uint64_t reads, stride;  // every `stride`th read leaves a span
  size_t count;
  struct read_span spans[EVIDENCE_MOST_SPANS];
};

void evidence_init(struct evidence *evidence);
void evidence_destroy(struct evidence *evidence);

// Comes before the first read. If it fails, errno says why.
bool evidence_start(struct evidence *evidence, int fd);

// Any number of these four may run at once.
bool evidence_status_differs(const struct evidence *evidence, int fd);
void evidence_sample(struct evidence *evidence, uint64_t offset, const uint8_t *data, size_t size);

// What a read that is about to start must sum: all but the ends that have been read before.
struct stretch evidence_find_fresh(struct evidence *evidence, uint64_t offset, size_t size);

// Covers `stretch` up to its first part that was covered already, and gives that part, which may be
// an empty one at its end. False if there is no memory.
bool evidence_cover(struct evidence *evidence, struct stretch stretch, struct stretch *repeated);

// What the file's status says now. A status that could miss a write leaves doubt.
enum file_change evidence_judge_status(const struct evidence *evidence, int fd);
bool evidence_span_matches(const struct read_span *span, const uint8_t *data);
