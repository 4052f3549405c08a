// A regular file as a source.
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "daemon/sources/common.h"
#include "daemon/sources/origins/checksum.h"
#include "daemon/sources/origins/evidence.h"
#include "daemon/sources/origins/mapping.h"
#include "daemon/sources/origins/origin.h"

enum { DIRECT_ALIGNMENT = 4096, DIRECT_MOST = 256 * 1024, SUM_STEP = 64 * 1024 };

// How far the second reading has come.
struct recheck {
  uint64_t position, sum;
};

struct file {
  struct origin origin;
  int fd;
  uint64_t start;
  struct mapping mapping;
  struct evidence evidence;
  struct recheck recheck;
};

static bool fail_to_read(struct failure *failure) {
  char text[128];
  const char *hint = "";
  if (errno == EINVAL) hint = " (if it was opened with O_DIRECT, open it without)";
  if (errno == EOVERFLOW) hint = " (for a FUSE mount in a user namespace, run cleaved there too)";
  return fail(failure, FAILURE_IO, "cannot read the file: %s%s",
              strerror_r(errno, text, sizeof text), hint);
}

// As pread, for a descriptor with O_DIRECT, which takes only aligned places, sizes and memory. The
// flag is shared with the client, so it is not ours to clear.
static ssize_t pread_aligned(int fd, uint8_t *to, size_t size, uint64_t offset) {
  size_t lead = offset % DIRECT_ALIGNMENT;
  size_t room = smaller(lead + size, DIRECT_MOST);
  room += -room % DIRECT_ALIGNMENT;
  uint8_t *bounce = aligned_alloc(DIRECT_ALIGNMENT, room);
  if (!bounce) return -1;
  ssize_t got = pread(fd, bounce, room, (off_t)(offset - lead));
  int error = errno;
  if (got > 0) {
    got = (ssize_t)smaller(size, excess((size_t)got, lead));
    memcpy(to, bounce + lead, (size_t)got);
  }
  free(bounce);
  errno = error;
  return got;
}

static bool file_copy(const struct file *file, uint64_t offset, uint8_t *to, size_t size,
                      struct failure *failure) {
  for (size_t done = 0; done < size;) {
    uint64_t at = file->start + offset + done;
    ssize_t got = pread(file->fd, to + done, size - done, (off_t)at);
    if (got < 0 && errno == EINVAL) got = pread_aligned(file->fd, to + done, size - done, at);
    if (got > 0) {
      done += (size_t)got;
    } else if (got == 0) {
      return fail(failure, FAILURE_IO,
                  "the input changed while it was read: the file shrank from %" PRIu64 " bytes",
                  file->start + file->origin.size);
    } else if (errno != EINTR) {
      return fail_to_read(failure);
    }
  }
  return true;
}

// Takes one step through `*rest`, and adds to `*sum` what the file has there now.
static bool file_sum_step(const struct file *file, struct stretch *rest, uint64_t *sum,
                          struct failure *failure) {
  _Alignas(64) uint8_t data[SUM_STEP];
  size_t size = smaller(rest->end - rest->begin, sizeof data);
  if (!file_copy(file, rest->begin, data, size, failure)) return false;
  *sum += checksum_of(rest->begin, data, size);
  rest->begin += size;
  return true;
}

// Adds the checksum of a read, less that of the parts which another read has added meanwhile, such
// as a margin. If the file may have changed, those are read once more: a change between the two
// reads then leaves the sum wrong, whichever came first. `data` is NULL, or the stretch's bytes.
static bool file_note(struct file *file, const struct checksum *checksum, const uint8_t *data,
                      struct failure *failure) {
  struct evidence *evidence = &file->evidence;
  uint64_t surplus = 0;
  for (struct stretch rest = checksum->stretch, part; rest.begin < rest.end;) {
    if (!evidence_cover(evidence, rest, &part)) return fail_memory(failure);
    rest.begin = part.end;
    if (part.begin < part.end && data && !evidence_status_differs(evidence, file->fd)) {
      const uint8_t *bytes = data + (part.begin - checksum->stretch.begin);
      surplus += checksum_of(part.begin, bytes, part.end - part.begin);
      continue;
    }
    while (part.begin < part.end) {
      if (!file_sum_step(file, &part, &surplus, failure)) return false;
    }
  }
  evidence->sum += checksum->sum - surplus;
  return true;
}

static bool file_read(const struct origin *origin, uint64_t offset, uint8_t *to, size_t size,
                      struct failure *failure) {
  struct file *file = (struct file *)origin;
  struct checksum checksum = {evidence_find_fresh(&file->evidence, offset, size),
                              .position = offset};
  if (!file_copy(file, offset, to, size, failure)) return false;
  checksum_feed(&checksum, to, size);
  evidence_sample(&file->evidence, offset, to, size);
  return file_note(file, &checksum, to + (checksum.stretch.begin - offset), failure);
}

// It needs no sample, since a file is mapped only if its next change will show in its status.
static bool file_stage(struct origin *origin, uint64_t offset, uint8_t *to, size_t size) {
  struct file *file = (struct file *)origin;
  struct checksum checksum = {evidence_find_fresh(&file->evidence, offset, size),
                              .position = offset};
  struct failure ignored;  // the read that follows a refusal meets it
  return mapping_copy(&file->mapping, file->start + offset, to, size, &checksum) &&
         file_note(file, &checksum, NULL, &ignored);
}

// The last bytes are read for evidence: a rewrite that changes the length of any record moves them.
static bool file_start(struct origin *origin, struct failure *failure) {
  struct file *file = (struct file *)origin;
  if (!evidence_start(&file->evidence, file->fd)) return fail_to_read(failure);
  uint8_t last[EVIDENCE_SPAN_SIZE];
  size_t size = smaller(excess(origin->size, ORIGIN_FIRST_SIZE), sizeof last);
  struct failure ignored;  // a job that gets that far meets it then
  if (size > 0) file_read(origin, origin->size - size, last, size, &ignored);
  return true;
}

static enum file_change file_judge(const struct file *file) {
  if (file->evidence.has_status) return file_judge_change(file->fd, &file->evidence.status);
  uint8_t byte;  // only growth shows without a status
  struct failure ignored;
  return file_copy(file, file->origin.size, &byte, 1, &ignored) ? FILE_IN_DOUBT : FILE_UNCHANGED;
}

static enum progress file_recheck(struct origin *origin, struct failure *failure) {
  struct file *file = (struct file *)origin;
  struct recheck *recheck = &file->recheck;
  if (recheck->position == 0) {
    enum file_change change = file_judge(file);
    if (change == FILE_UNCHANGED) return PROGRESS_DONE;
    if (change == FILE_REWRITTEN) return FAIL_STEP(failure, FAILURE_IO, FILE_REWRITTEN_MESSAGE);
  }
  struct stretch rest =
      coverage_find(&file->evidence.coverage, (struct stretch){recheck->position, origin->size});
  if (rest.begin < rest.end) {
    if (!file_sum_step(file, &rest, &recheck->sum, failure)) return PROGRESS_FAILED;
    recheck->position = rest.begin;
    return PROGRESS_AGAIN;
  }
  bool matches = recheck->sum == file->evidence.sum;
  *recheck = (struct recheck){0};  // another pass may follow
  return matches ? PROGRESS_DONE : FAIL_STEP(failure, FAILURE_IO, FILE_REWRITTEN_MESSAGE);
}

static bool file_verify(const struct origin *origin, struct failure *failure) {
  const struct file *file = (const struct file *)origin;
  const struct evidence *evidence = &file->evidence;
  enum file_change change = evidence_judge_status(evidence, file->fd);
  for (size_t i = 0; change == FILE_IN_DOUBT && i < evidence->count; i++) {
    const struct read_span *span = &evidence->spans[i];
    uint8_t data[EVIDENCE_SPAN_SIZE];
    if (!file_copy(file, span->offset, data, span->size, failure)) return false;
    if (!evidence_span_matches(span, data)) change = FILE_REWRITTEN;
  }
  return change != FILE_REWRITTEN || fail(failure, FAILURE_IO, FILE_REWRITTEN_MESSAGE);
}

static void file_close(struct origin *origin) {
  struct file *file = (struct file *)origin;
  evidence_destroy(&file->evidence);
  mapping_destroy(&file->mapping);
  close(file->fd);
}

struct source *source_open_file(int fd, uint64_t offset, uint64_t end,
                                const struct source_options *options, struct failure *failure) {
  static const struct origin_type type = {.read = file_read,
                                          .stage = file_stage,
                                          .start = file_start,
                                          .recheck = file_recheck,
                                          .verify = file_verify,
                                          .close = file_close};
  struct file *file = origin_create(sizeof *file, &type, excess(end, offset), failure);
  if (!file) {
    close(fd);
    return NULL;
  }
  file->fd = fd;
  file->start = offset;
  file->recheck = (struct recheck){0};
  mapping_init(&file->mapping, fd);
  evidence_init(&file->evidence);
  return source_create(&file->origin, options, failure);
}
