#include "client/lib/shard/writers.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "client/lib/shard/drafts.h"
#include "client/lib/signals.h"

// A few even on one core, since some wait for the disk.
enum { LEAST_THREADS = 4, MOST_THREADS = 64, BLOCKS_PER_THREAD = 2 };

STAILQ_HEAD(block_list, piece_block);

struct writers {
  enum packing packing;
  pthread_t threads[MOST_THREADS];
  size_t thread_count, most_threads;
  size_t block_count, batch_count;  // that are not collected yet
  atomic_int cause;

  pthread_mutex_t lock;  // for all below, and for the pieces
  pthread_cond_t has_work, has_placed, has_written;
  struct block_list waiting, written;
  bool is_closed;
};

struct writers *writers_create(enum packing packing, size_t cores) {
  struct writers *writers = malloc(sizeof *writers);
  if (!writers) return NULL;
  *writers = (struct writers){
      .packing = packing,
      .most_threads = MIN(MAX(cores, LEAST_THREADS), MOST_THREADS),
      .lock = PTHREAD_MUTEX_INITIALIZER,
      .has_work = PTHREAD_COND_INITIALIZER,
      .has_placed = PTHREAD_COND_INITIALIZER,
      .has_written = PTHREAD_COND_INITIALIZER,
  };
  STAILQ_INIT(&writers->waiting);
  STAILQ_INIT(&writers->written);
  return writers;
}

static void writers_fail(struct writers *writers, int cause) {
  atomic_compare_exchange_strong(&writers->cause, &(int){0}, cause);
}

static uint64_t block_take_place(struct writers *writers, const struct piece_block *block,
                                 size_t size) {
  struct piece *piece = block->piece;
  pthread_mutex_lock(&writers->lock);
  while (piece->placed != block->turn) pthread_cond_wait(&writers->has_placed, &writers->lock);
  uint64_t offset = piece->size;
  piece->size += size;
  piece->placed++;
  pthread_cond_broadcast(&writers->has_placed);
  pthread_mutex_unlock(&writers->lock);
  return offset;
}

// Synced, or a crash could leave the name on a file that lacks its bytes.
static void piece_note_written(struct writers *writers, struct piece *piece) {
  pthread_mutex_lock(&writers->lock);
  bool is_done = ++piece->written == piece->added && piece->is_whole;
  pthread_mutex_unlock(&writers->lock);
  if (!is_done) return;
  if (!writers->cause && fsync(piece->fd) != 0) writers_fail(writers, errno);
  if (close(piece->fd) != 0) writers_fail(writers, errno);
  free(piece);
}

static void block_write(struct writers *writers, struct packer *packer,
                        const struct piece_block *block) {
  struct cleave_bytes bytes =
      writers->cause ? block->bytes : packer_pack(packer, writers->packing, block->bytes);
  if (!bytes.data) writers_fail(writers, ENOMEM);
  uint64_t offset = block_take_place(writers, block, bytes.size);
  for (size_t at = 0; at < bytes.size && !writers->cause;) {
    ssize_t size = pwrite(block->piece->fd, (const uint8_t *)bytes.data + at, bytes.size - at,
                          (off_t)(offset + at));
    if (size < 0 && errno != EINTR) writers_fail(writers, errno);
    at += (size_t)MAX(size, 0);
  }
  piece_note_written(writers, block->piece);
}

// The caller holds the lock, which is free meanwhile.
static void writers_write_next(struct writers *writers, struct packer *packer) {
  struct piece_block *block = STAILQ_FIRST(&writers->waiting);
  STAILQ_REMOVE_HEAD(&writers->waiting, in_list);
  pthread_mutex_unlock(&writers->lock);
  block_write(writers, packer, block);
  pthread_mutex_lock(&writers->lock);
  STAILQ_INSERT_TAIL(&writers->written, block, in_list);
  pthread_cond_signal(&writers->has_written);
}

static void *writer_run(void *context) {
  struct writers *writers = context;
  struct packer packer = {0};
  pthread_mutex_lock(&writers->lock);
  while (!STAILQ_EMPTY(&writers->waiting) || !writers->is_closed) {
    if (STAILQ_EMPTY(&writers->waiting)) {
      pthread_cond_wait(&writers->has_work, &writers->lock);
    } else {
      writers_write_next(writers, &packer);
    }
  }
  pthread_mutex_unlock(&writers->lock);
  packer_destroy(&packer);
  return NULL;
}

// Fewer threads will do, but not none.
static void writers_add_thread(struct writers *writers) {
  int cause = thread_start(&writers->threads[writers->thread_count], writer_run, writers);
  if (cause == 0) writers->thread_count++;
  if (writers->thread_count == 0) writers_fail(writers, cause);
}

void writers_add(struct writers *writers, struct piece_block *block, bool is_last) {
  writers_collect(writers, writers->block_count >= BLOCKS_PER_THREAD * writers->most_threads);
  writers->block_count++;
  writers->batch_count += block->batch != NULL;
  if (writers->thread_count < MIN(writers->block_count, writers->most_threads))
    writers_add_thread(writers);
  pthread_mutex_lock(&writers->lock);
  block->turn = block->piece->added++;
  block->piece->is_whole = is_last;
  STAILQ_INSERT_TAIL(&writers->waiting, block, in_list);
  if (writers->thread_count == 0) writers_write_next(writers, NULL);  // which only drops it
  pthread_mutex_unlock(&writers->lock);
  pthread_cond_signal(&writers->has_work);
}

bool writers_are_busy(const struct writers *writers) {
  return writers->block_count > 0;
}

bool writers_hold_batches(const struct writers *writers) {
  return writers->batch_count > 0;
}

void writers_collect(struct writers *writers, bool waits) {
  pthread_mutex_lock(&writers->lock);
  while (waits && writers->block_count > 0 && STAILQ_EMPTY(&writers->written))
    pthread_cond_wait(&writers->has_written, &writers->lock);
  struct piece_block *block = STAILQ_FIRST(&writers->written);
  STAILQ_INIT(&writers->written);
  pthread_mutex_unlock(&writers->lock);
  for (struct piece_block *next; block; block = next) {
    next = STAILQ_NEXT(block, in_list);
    writers->block_count--;
    writers->batch_count -= block->batch != NULL;
    cleave_release(block->batch);
    free(block);
  }
}

int writers_cause(const struct writers *writers) {
  return writers->cause;
}

void writers_close(struct writers *writers) {
  if (!writers) return;
  writers_fail(writers, ECANCELED);
  pthread_mutex_lock(&writers->lock);
  writers->is_closed = true;
  pthread_cond_broadcast(&writers->has_work);
  pthread_mutex_unlock(&writers->lock);
  for (size_t i = 0; i < writers->thread_count; i++) pthread_join(writers->threads[i], NULL);
  for (struct piece_block *block = STAILQ_FIRST(&writers->written), *next; block; block = next) {
    next = STAILQ_NEXT(block, in_list);
    free(block);
  }
  free(writers);
}
