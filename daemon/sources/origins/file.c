// A regular file as a source.
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "daemon/sources/common.h"
#include "daemon/sources/origins/evidence.h"
#include "daemon/sources/origins/mapping.h"
#include "daemon/sources/origins/origin.h"

enum { DIRECT_ALIGNMENT = 4096, DIRECT_MOST = 256 * 1024 };

struct file {
  struct origin origin;
  int fd;
  uint64_t start;
  struct mapping mapping;
  struct evidence evidence;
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

static bool file_read(const struct origin *origin, uint64_t offset, uint8_t *to, size_t size,
                      struct failure *failure) {
  struct file *file = (struct file *)origin;
  if (!file_copy(file, offset, to, size, failure)) return false;
  evidence_note_read(&file->evidence, offset, to, size);
  return true;
}

static bool file_stage(struct origin *origin, uint64_t offset, uint8_t *to, size_t size) {
  struct file *file = (struct file *)origin;
  if (!mapping_copy(&file->mapping, file->start + offset, to, size)) return false;
  evidence_note_read(&file->evidence, offset, to, size);
  return true;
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
                                          .verify = file_verify,
                                          .close = file_close};
  struct file *file = origin_create(sizeof *file, &type, excess(end, offset), failure);
  if (!file) {
    close(fd);
    return NULL;
  }
  file->fd = fd;
  file->start = offset;
  mapping_init(&file->mapping, fd);
  evidence_init(&file->evidence);
  return source_create(&file->origin, options, failure);
}
