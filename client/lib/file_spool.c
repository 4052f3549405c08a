#include "client/lib/file_spool.h"

#include <string.h>
#include <sys/param.h>

#include "client/lib/batch.h"
#include "client/lib/table_reader.h"
#include "proto/host.h"

enum { ROOM_PER_CORE = 64 << 20, MOST_ROOM = 1 << 30, HOST_MEMORY_PER_ROOM = 16 };

// A whole table is all kept anyway. Only its slots keep a scan to the GPU from filling the card.
void file_spool_init(struct file_queue *queue) {
  if (queue->options->on_gpu && !queue->options->whole) return;
  uint64_t most = MIN(host_memory() / HOST_MEMORY_PER_ROOM, MOST_ROOM);
  queue->spool_room = queue->options->whole ? UINT64_MAX : MIN(host_cores() * ROOM_PER_CORE, most);
}

// The oldest of the job's batches that are still in the ring, or NULL.
static struct batch *job_first_in_ring(struct cleave_job *job) {
  struct batch *batch, *first = NULL;
  TAILQ_FOREACH_REVERSE(batch, &job->queued, batch_list, in_job) {
    if (batch->spool) break;
    if (batch->has_slot) first = batch;
  }
  return first;
}

static bool job_is_compressed(const struct cleave_job *job) {
  return job->report.compression && strcmp(job->report.compression, "none") != 0;
}

// The file to spool next, or the queue's `next`. A file that is only partly spooled when its turn
// comes does the rest on one core, so the room goes to as many files as it can hold whole.
static size_t spool_pick(const struct file_queue *queue) {
  uint64_t spooled = 0;
  for (size_t i = queue->head + 1; i < queue->next; i++) spooled += queue->files[i].spooled;
  if (spooled >= queue->spool_room) return queue->next;
  size_t reach = MIN(queue->spool_room / MAX(queue->most_output, 1), MOST_FILES_AT_ONCE) + 1;
  for (size_t i = queue->head + 1; i < queue->next && i <= queue->head + reach; i++) {
    struct cleave_job *job = file_queue_job(queue, i);
    if (job_is_compressed(job) && job_first_in_ring(job)) return i;
  }
  return queue->next;
}

bool file_spool_has_work(const struct file_queue *queue) {
  return spool_pick(queue) < queue->next;
}

static bool spool_take_batch(struct file_queue *queue, size_t index, struct cleave_error *error) {
  struct table_reader *table = queue->set->table;
  struct batch *batch = job_first_in_ring(file_queue_job(queue, index));
  size_t size = batch_spool_size(batch);
  uint8_t *room;
  struct block_pool *pool = table_reader_pool_for(table, &batch->view);
  struct block *block = block_take(pool, size, &room, error);
  if (!block) return false;
  batch_spool(batch, block, room, pool ? table->copier : NULL);
  queue->files[index].spooled += size;
  return true;
}

// The further the copies fall behind, the more batches the next call has to share among threads.
bool file_spool_take(struct file_queue *queue, struct cleave_error *error) {
  bool has_memory = true;
  for (size_t index; has_memory && (index = spool_pick(queue)) < queue->next;)
    has_memory = spool_take_batch(queue, index, error);
  if (queue->set->table) copier_finish(queue->set->table->copier);
  slots_flush(queue->set->client);
  return has_memory;
}
