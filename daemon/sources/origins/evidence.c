#include "daemon/sources/origins/evidence.h"

#include <libdeflate.h>
#include <time.h>

#include "daemon/sources/common.h"

// The first two reads are of the input's two ends, where nearly every rewrite shows.
enum { KEPT_SPANS = 2 };

// An append sets the time before it sets the size, so one that is under way gets this long.
enum { APPEND_WAITS = 10, APPEND_WAIT_NANOSECONDS = 5 * 1000 * 1000 };

void evidence_init(struct evidence *evidence) {
  pthread_mutex_init(&evidence->lock, NULL);
  evidence->reads = evidence->count = 0;
  evidence->stride = 1;
}

void evidence_destroy(struct evidence *evidence) {
  pthread_mutex_destroy(&evidence->lock);
}

bool evidence_start(struct evidence *evidence, int fd) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  if (fstat(fd, &evidence->status) != 0) return false;
  evidence->is_recent = evidence->status.st_ctim.tv_sec >= now.tv_sec - 2;  // FAT's step is 2 s
  return true;
}

// Keeps every second span, so that those which are left lie evenly over all that was read.
static void evidence_thin_out(struct evidence *evidence) {
  size_t kept = KEPT_SPANS;
  for (size_t i = KEPT_SPANS; i < evidence->count; i += 2) {
    evidence->spans[kept++] = evidence->spans[i];
  }
  evidence->count = kept;
  evidence->stride *= 2;
}

void evidence_note_read(struct evidence *evidence, uint64_t offset, const uint8_t *data,
                        size_t size) {
  pthread_mutex_lock(&evidence->lock);
  if (evidence->reads++ % evidence->stride == 0) {
    if (evidence->count == EVIDENCE_MOST_SPANS) evidence_thin_out(evidence);
    size_t skipped = excess(size, EVIDENCE_SPAN_SIZE);
    evidence->spans[evidence->count++] = (struct read_span){
        .offset = offset + skipped,
        .size = (uint32_t)(size - skipped),
        .checksum = libdeflate_crc32(0, data + skipped, size - skipped),
    };
  }
  pthread_mutex_unlock(&evidence->lock);
}

static bool times_are_equal(struct timespec a, struct timespec b) {
  return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

enum file_change evidence_judge_status(const struct evidence *evidence, int fd) {
  const struct stat *before = &evidence->status;
  for (int waits = 0; waits < APPEND_WAITS; waits++) {
    struct stat now;
    if (fstat(fd, &now) != 0 || now.st_size > before->st_size) return FILE_IN_DOUBT;
    if (now.st_size < before->st_size) return FILE_REWRITTEN;
    if (times_are_equal(now.st_mtim, before->st_mtim)) {
      bool stands = times_are_equal(now.st_ctim, before->st_ctim) && !evidence->is_recent;
      return stands ? FILE_UNCHANGED : FILE_IN_DOUBT;
    }
    nanosleep(&(struct timespec){.tv_nsec = APPEND_WAIT_NANOSECONDS}, NULL);
  }
  return FILE_REWRITTEN;
}

bool evidence_span_matches(const struct read_span *span, const uint8_t *data) {
  return libdeflate_crc32(0, data, span->size) == span->checksum;
}
