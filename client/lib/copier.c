#include "client/lib/copier.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <unistd.h>

#include "client/lib/signals.h"
#include "proto/host.h"

// A small table is done before a thread has started.
enum { MOST_HELPERS = 8, BYTES_PER_HELPER = 4 << 20 };

struct copy {
  TAILQ_ENTRY(copy) link;
  const struct cleave_batch *batch;
  struct block *block;
  uint8_t *to;
  const uint8_t *from;
  size_t size, claimed, copied;
};

TAILQ_HEAD(copy_list, copy);

struct copier {
  pid_t process;
  uint64_t total_size, cores;
  size_t helper_count, helpers_tried;
  pthread_t helpers[MOST_HELPERS];

  pthread_mutex_t lock;  // for all below
  pthread_cond_t has_work, has_news;
  struct copy_list copies;    // with bytes that are not yet claimed
  struct copy_list finished;  // whose batches are not yet released
  size_t unfinished_count, busy_threads;
  bool is_closed;
};

struct copier *copier_create(void) {
  struct copier *copier = malloc(sizeof *copier);
  if (!copier) return NULL;
  *copier = (struct copier){.process = getpid(),
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .has_work = PTHREAD_COND_INITIALIZER,
                            .has_news = PTHREAD_COND_INITIALIZER};
  TAILQ_INIT(&copier->copies);
  TAILQ_INIT(&copier->finished);
  return copier;
}

// A piece ends with its huge page, so one thread faults that in, and fills it while it is cached.
// The caller holds the lock.
static void copier_do_piece(struct copier *copier) {
  struct copy *copy = TAILQ_FIRST(&copier->copies);
  size_t start = copy->claimed;
  size_t page_rest = HUGE_PAGE_SIZE - (uintptr_t)(copy->to + start) % HUGE_PAGE_SIZE;
  size_t size = MIN(page_rest, copy->size - start);
  copy->claimed += size;
  if (copy->claimed == copy->size) TAILQ_REMOVE(&copier->copies, copy, link);
  if (!TAILQ_EMPTY(&copier->copies)) pthread_cond_signal(&copier->has_work);
  copier->busy_threads++;
  pthread_mutex_unlock(&copier->lock);

  memcpy(copy->to + start, copy->from + start, size);

  pthread_mutex_lock(&copier->lock);
  copier->busy_threads--;
  copy->copied += size;
  if (copy->copied == copy->size) {
    copier->unfinished_count--;
    TAILQ_INSERT_TAIL(&copier->finished, copy, link);
    pthread_cond_signal(&copier->has_news);
  }
}

static void *helper_run(void *argument) {
  struct copier *copier = argument;
  pthread_setname_np(pthread_self(), "cleave-copy");
  pthread_mutex_lock(&copier->lock);
  while (!copier->is_closed) {
    if (TAILQ_EMPTY(&copier->copies)) {
      pthread_cond_wait(&copier->has_work, &copier->lock);
    } else {
      copier_do_piece(copier);
    }
  }
  pthread_mutex_unlock(&copier->lock);
  return NULL;
}

// With no more threads, the job's own copies.
static void copier_hire(struct copier *copier) {
  if (copier->helpers_tried >= MIN(copier->total_size / BYTES_PER_HELPER, MOST_HELPERS)) return;
  if (copier->helpers_tried == 0) copier->cores = host_cores();  // once, since it reads files
  if (++copier->helpers_tried >= copier->cores) return;
  if (thread_start(&copier->helpers[copier->helper_count], helper_run, copier) == 0)
    copier->helper_count++;
}

bool copier_add(struct copier *copier, const struct cleave_batch *batch, struct block *block,
                uint8_t *to, const uint8_t *from, size_t size) {
  struct copy *copy = malloc(sizeof *copy);
  if (!copy) return false;
  *copy = (struct copy){.batch = batch, .block = block_retain(block), .from = from, .size = size};
  copy->to = to;
  pthread_mutex_lock(&copier->lock);
  TAILQ_INSERT_TAIL(&copier->copies, copy, link);
  copier->unfinished_count++;
  pthread_mutex_unlock(&copier->lock);
  pthread_cond_signal(&copier->has_work);
  copier->total_size += size;
  copier_hire(copier);
  return true;
}

static void copies_free(struct copy_list *copies, bool release) {
  for (struct copy *copy = TAILQ_FIRST(copies), *next; copy; copy = next) {
    next = TAILQ_NEXT(copy, link);
    if (release) cleave_release(copy->batch);
    block_drop(copy->block);
    free(copy);
  }
}

bool copier_collect(struct copier *copier) {
  struct copy_list finished = TAILQ_HEAD_INITIALIZER(finished);
  pthread_mutex_lock(&copier->lock);
  TAILQ_CONCAT(&finished, &copier->finished, link);
  bool has_more = copier->unfinished_count > 0;
  pthread_mutex_unlock(&copier->lock);
  copies_free(&finished, true);
  return has_more;
}

void copier_advance(struct copier *copier) {
  pthread_mutex_lock(&copier->lock);
  // While this thread copies it takes in no batches, so it leaves the work to a helper that is
  // idle.
  if (!TAILQ_EMPTY(&copier->copies) && copier->busy_threads >= copier->helper_count) {
    copier_do_piece(copier);
  } else if (TAILQ_EMPTY(&copier->finished) && copier->unfinished_count > 0) {
    pthread_cond_wait(&copier->has_news, &copier->lock);
  }
  pthread_mutex_unlock(&copier->lock);
}

void copier_finish(struct copier *copier) {
  while (copier && copier_collect(copier)) copier_advance(copier);
}

void copier_close(struct copier *copier) {
  if (!copier || copier->process != getpid()) return;  // a fork may have copied a held lock
  pthread_mutex_lock(&copier->lock);
  copier->is_closed = true;
  pthread_cond_broadcast(&copier->has_work);
  pthread_mutex_unlock(&copier->lock);
  for (size_t i = 0; i < copier->helper_count; i++) pthread_join(copier->helpers[i], NULL);
  copies_free(&copier->copies, false);
  copies_free(&copier->finished, false);
  free(copier);
}
