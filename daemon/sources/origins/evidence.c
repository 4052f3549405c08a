#include "daemon/sources/origins/evidence.h"

#include <errno.h>
#include <libdeflate.h>
#include <time.h>

#include "daemon/sources/common.h"

// The first two reads are of the input's two ends, where nearly every rewrite shows.
enum { KEPT_SPANS = 2 };

void evidence_init(struct evidence *evidence) {
  pthread_mutex_init(&evidence->lock, NULL);
  evidence->sum = evidence->reads = evidence->count = 0;
  evidence->coverage = (struct coverage){0};
  evidence->stride = 1;
}

void evidence_destroy(struct evidence *evidence) {
  coverage_free(&evidence->coverage);
  pthread_mutex_destroy(&evidence->lock);
}

bool evidence_start(struct evidence *evidence, int fd) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  evidence->has_status = fstat(fd, &evidence->status) == 0;
  if (!evidence->has_status) return errno == EACCES;
  evidence->is_recent = evidence->status.st_ctim.tv_sec >= now.tv_sec - 2;  // FAT's step is 2 s
  return true;
}

bool evidence_status_differs(const struct evidence *evidence, int fd) {
  return evidence->has_status && !file_is_unchanged(fd, &evidence->status);
}

struct stretch evidence_find_fresh(struct evidence *evidence, uint64_t offset, size_t size) {
  pthread_mutex_lock(&evidence->lock);
  struct stretch fresh =
      coverage_trim(&evidence->coverage, (struct stretch){offset, offset + size});
  pthread_mutex_unlock(&evidence->lock);
  return fresh;
}

bool evidence_cover(struct evidence *evidence, struct stretch stretch, struct stretch *repeated) {
  pthread_mutex_lock(&evidence->lock);
  *repeated = coverage_find(&evidence->coverage, stretch);
  bool is_added = coverage_add(&evidence->coverage, (struct stretch){stretch.begin, repeated->end});
  pthread_mutex_unlock(&evidence->lock);
  return is_added;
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

void evidence_sample(struct evidence *evidence, uint64_t offset, const uint8_t *data, size_t size) {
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

enum file_change evidence_judge_status(const struct evidence *evidence, int fd) {
  if (!evidence->has_status) return FILE_IN_DOUBT;
  enum file_change change = file_judge_change(fd, &evidence->status);
  return change == FILE_UNCHANGED && evidence->is_recent ? FILE_IN_DOUBT : change;
}

bool evidence_span_matches(const struct read_span *span, const uint8_t *data) {
  return libdeflate_crc32(0, data, span->size) == span->checksum;
}
