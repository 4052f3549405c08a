// A regular file as a source.
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "daemon/sources/common.h"
#include "daemon/sources/origins/mapping.h"
#include "daemon/sources/origins/origin.h"

struct file {
  struct origin origin;
  int fd;
  uint64_t start;
  struct mapping mapping;
};

static bool file_read(const struct origin *origin, uint64_t offset, uint8_t *to, size_t size,
                      struct failure *failure) {
  const struct file *file = (const struct file *)origin;
  for (size_t done = 0; done < size;) {
    ssize_t got = pread(file->fd, to + done, size - done, (off_t)(file->start + offset + done));
    if (got > 0) {
      done += (size_t)got;
    } else if (got == 0) {
      return fail(failure, FAILURE_IO,
                  "the file shrank while it was read: it had %" PRIu64 " bytes at first",
                  file->start + origin->size);
    } else if (errno != EINTR) {
      char text[128];
      return fail(failure, FAILURE_IO, "cannot read the file: %s",
                  strerror_r(errno, text, sizeof text));
    }
  }
  return true;
}

static bool file_stage(struct origin *origin, uint64_t offset, uint8_t *to, size_t size) {
  struct file *file = (struct file *)origin;
  return mapping_copy(&file->mapping, file->start + offset, to, size);
}

static void file_close(struct origin *origin) {
  struct file *file = (struct file *)origin;
  mapping_destroy(&file->mapping);
  close(file->fd);
}

struct source *source_open_file(int fd, uint64_t offset, uint64_t end,
                                const struct source_options *options, struct failure *failure) {
  static const struct origin_type type = {
      .read = file_read, .stage = file_stage, .close = file_close};
  struct file *file = origin_create(sizeof *file, &type, excess(end, offset), failure);
  if (!file) {
    close(fd);
    return NULL;
  }
  file->fd = fd;
  file->start = offset;
  mapping_init(&file->mapping, fd);
  return source_create(&file->origin, options, failure);
}
