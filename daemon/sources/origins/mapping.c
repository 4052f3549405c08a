#include "daemon/sources/origins/mapping.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#include "daemon/sources/common.h"
#include "daemon/sources/origins/nontemporal_copy.h"
#include "proto/file_change.h"

// Neighbouring chunks share a view, because each mmap and munmap holds up all other threads.
enum { VIEW_SIZE = 64 << 20 };

struct view {
  LIST_ENTRY(view) link;
  uint8_t *data;
  uint64_t offset;
  size_t size, users;
};

void mapping_init(struct mapping *mapping, int fd) {
  *mapping = (struct mapping){.fd = fd, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void mapping_destroy(struct mapping *mapping) {
  pthread_mutex_destroy(&mapping->lock);
}

// A page fault that waits for a network or for a FUSE server could stall the whole daemon.
static bool file_is_local(int fd) {
  struct statfs system;
  return fstatfs(fd, &system) == 0 &&
         (system.f_type == TMPFS_MAGIC || system.f_type == EXT4_SUPER_MAGIC ||
          system.f_type == XFS_SUPER_MAGIC || system.f_type == BTRFS_SUPER_MAGIC);
}

// Whether the file reaches `end` and has no holes. Mapping a hole in tmpfs would fill it.
static bool file_is_solid(const struct stat *status, uint64_t end) {
  return (uint64_t)status->st_size >= end && status->st_blocks >= status->st_size / S_BLKSIZE;
}

static bool time_is_before(struct timespec a, struct timespec b) {
  return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

// Whether its next change will show in its time stamp, which moves by ticks or by whole seconds.
static bool file_is_settled(const struct stat *status) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return status->st_ctim.tv_nsec != 0 && time_is_before(status->st_ctim, now);
}

// pread is the better at reading ahead from a disk. tmpfs, which has none, may refuse the question.
static bool byte_is_cached(int fd, uint64_t offset) {
  uint8_t byte;
  return preadv2(fd, &(struct iovec){&byte, 1}, 1, (off_t)offset, RWF_NOWAIT) == 1 ||
         errno == EOPNOTSUPP;
}

static struct view *view_create(int fd, uint64_t offset, size_t size) {
  struct view *view = malloc(sizeof *view);
  if (!view) return NULL;
  size_t lead = offset % (size_t)getpagesize();
  *view = (struct view){.offset = offset - lead, .size = lead + larger(size, VIEW_SIZE)};
  view->data = mmap(NULL, view->size, PROT_READ, MAP_PRIVATE, fd, (off_t)view->offset);
  if (view->data != MAP_FAILED) return view;
  free(view);
  return NULL;
}

// Each thread drops the pages that it has read. Left to munmap, they would all fall to one thread.
static void view_drop_pages(const struct view *view, size_t at, size_t size) {
  size_t lead = at % (size_t)getpagesize();
  madvise(view->data + at - lead, lead + size, MADV_DONTNEED);
}

static struct view *mapping_take_view(struct mapping *mapping, uint64_t offset, size_t size) {
  pthread_mutex_lock(&mapping->lock);
  struct view *view;
  LIST_FOREACH(view, &mapping->views, link) {
    if (view->offset <= offset && offset + size <= view->offset + view->size) break;
  }
  if (!view && (view = view_create(mapping->fd, offset, size))) {
    LIST_INSERT_HEAD(&mapping->views, view, link);
  }
  if (view) view->users++;
  pthread_mutex_unlock(&mapping->lock);
  return view;
}

static void mapping_give_view(struct mapping *mapping, struct view *view) {
  pthread_mutex_lock(&mapping->lock);
  bool is_last = --view->users == 0;
  if (is_last) LIST_REMOVE(view, link);
  pthread_mutex_unlock(&mapping->lock);
  if (!is_last) return;
  munmap(view->data, view->size);
  free(view);
}

bool mapping_copy(struct mapping *mapping, uint64_t offset, uint8_t *to, size_t size,
                  struct checksum *checksum) {
  int fd = mapping->fd;
  uint64_t end = offset + size;
  struct stat status;
  if (size < MAPPING_LEAST_COPY || !file_is_local(fd) || fstat(fd, &status) != 0 ||
      !file_is_solid(&status, end) || !file_is_settled(&status) || !byte_is_cached(fd, offset) ||
      !byte_is_cached(fd, end - 1)) {
    return false;
  }
  struct view *view = mapping_take_view(mapping, offset, size);
  if (!view) return false;
  bool copied = nontemporal_copy(to, view->data + (offset - view->offset), size, checksum);
  view_drop_pages(view, offset - view->offset, size);
  mapping_give_view(mapping, view);
  // A file that was cut within a page gives zeros there, and no fault, even if it has grown back.
  // The read is refused while a cut is under way that does not show in the size yet.
  return copied && byte_is_cached(fd, end - 1) && file_is_unchanged(fd, &status);
}
