// A batch points into the ring where it can. An inline one carries its bytes behind it.
#include "client/lib/batch.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

// The ring holds so few batches of this size that the daemon soon misses each.
enum { LARGE_BATCH = 1 << 20 };

struct ring {
  LIST_ENTRY(ring) in_client;
  uint64_t id;
  struct mapping memory;
};

static struct ring *ring_find(struct cleave_client *client, uint64_t id) {
  struct ring *ring;
  LIST_FOREACH(ring, &client->rings, in_client) {
    if (ring->id == id) break;
  }
  return ring;
}

void ring_add(struct cleave_client *client, uint64_t id, struct mapping memory) {
  struct ring *ring = malloc(sizeof *ring);
  if (!ring) {
    mapping_drop(&memory);
    client_lose_to_memory(client);
    return;
  }
  *ring = (struct ring){.id = id, .memory = memory};
  LIST_INSERT_HEAD(&client->rings, ring, in_client);
}

static void ring_free(struct ring *ring) {
  mapping_drop(&ring->memory);
  free(ring);
}

void ring_remove(struct cleave_client *client, uint64_t id) {
  struct ring *ring = ring_find(client, id);
  if (!ring) return;
  LIST_REMOVE(ring, in_client);
  ring_free(ring);
}

void ring_remove_all(struct cleave_client *client) {
  for (struct ring *ring = LIST_FIRST(&client->rings), *next; ring; ring = next) {
    next = LIST_NEXT(ring, in_client);
    ring_free(ring);
  }
  LIST_INIT(&client->rings);
}

void slots_flush(struct cleave_client *client) {
  if (client->deferred_count == 0) return;
  Cleave__Wire__Release release = CLEAVE__WIRE__RELEASE__INIT;
  release.n_slots = client->deferred_count;
  release.slots = client->deferred_slots;
  Cleave__Wire__Request request = request_for(0);
  request.kind_case = CLEAVE__WIRE__REQUEST__KIND_RELEASE;
  request.release = &release;
  client->deferred_count = 0;
  client_send(client, &request);
}

static void slot_defer(struct cleave_client *client, uint64_t slot) {
  client->deferred_slots[client->deferred_count++] = slot;
  if (client->deferred_count == MAX_DEFERRED_SLOTS) slots_flush(client);
}

// Finds one of a batch's two streams: inline if it has the size there, else in the ring.
static const uint8_t *stream_locate(ProtobufCBinaryData inline_bytes, const struct ring *ring,
                                    uint64_t offset, size_t size, uint8_t *inline_room) {
  if (inline_bytes.len == size) {
    if (size > 0) memcpy(inline_room, inline_bytes.data, size);
    return inline_room;
  }
  if (!ring || offset > ring->memory.size || size > ring->memory.size - offset) return NULL;
  return ring->memory.bytes + offset;
}

static bool batch_locate(struct batch *batch, const Cleave__Wire__Batch *wire) {
  struct cleave_batch *view = &batch->view;
  size_t values_size;
  if (__builtin_mul_overflow(view->value_count, view->value_width, &values_size)) return false;
  if (wire->value_offset % view->value_width != 0) return false;

  const struct ring *ring = batch->has_slot ? ring_find(batch->job->client, wire->ring) : NULL;
  view->values = stream_locate(wire->inline_values, ring, wire->value_offset, values_size,
                               batch->inline_bytes);
  view->data = stream_locate(wire->inline_data, ring, wire->data_offset, view->data_size,
                             batch->inline_bytes + wire->inline_values.len);
  return view->values && view->data;
}

// A mere position moves that of the last queued batch, so that an unread job gathers none.
static bool batch_merge_position(struct cleave_job *job, const Cleave__Wire__Batch *wire) {
  struct batch *last = TAILQ_LAST(&job->queued, batch_list);
  if (!last || wire->ring || wire->data_size || wire->value_count) return false;
  last->view.position = wire->position;
  return true;
}

static struct cleave_batch *batch_queue(struct batch *batch, struct cleave_job *job) {
  batch->job = job;
  TAILQ_INSERT_TAIL(&job->queued, batch, in_job);
  job->queued_count++;
  job_update_news(job);
  return &batch->view;
}

void batch_receive(struct cleave_client *client, struct cleave_job *job,
                   const Cleave__Wire__Batch *wire) {
  if (!job) {
    if (wire->ring) slot_defer(client, wire->slot);
    slots_flush(client);
    return;
  }
  if (batch_merge_position(job, wire)) return;

  struct batch *batch = malloc(sizeof *batch + wire->inline_values.len + wire->inline_data.len);
  if (!batch) {
    client_lose_to_memory(client);
    return;
  }
  *batch = (struct batch){.job = job, .has_slot = wire->ring != 0, .slot = wire->slot};
  batch->view = (struct cleave_batch){
      .data_size = wire->data_size,
      .value_count = wire->value_count,
      .value_width = job->value_width,
      .unfinished = wire->unfinished,
      .position = wire->position,
      .unfinished_start = wire->has_unfinished_start ? (int64_t)wire->unfinished_start : -1,
      .stream = (enum cleave_stream)wire->stream,
  };
  if (!batch_locate(batch, wire)) {
    free(batch);
    struct cleave_error why;
    error_set(&why, CLEAVE_ERROR_PROTOCOL, "the daemon sent a batch that lies outside its memory");
    client_lose(client, &why);
    return;
  }
  batch->is_large = wire->data_size + wire->value_count * job->value_width >= LARGE_BATCH;
  batch_queue(batch, job);
}

struct cleave_batch *batch_move(struct cleave_job *from, struct cleave_job *to) {
  struct batch *batch = TAILQ_FIRST(&from->queued);
  TAILQ_REMOVE(&from->queued, batch, in_job);
  from->queued_count--;
  from->has_moved_batch = true;
  batch->inner_id = from->id;
  return batch_queue(batch, to);
}

struct cleave_batch *batch_add_empty(struct cleave_job *job) {
  struct batch *batch = malloc(sizeof *batch);
  if (!batch) return NULL;
  *batch = (struct batch){.view = {.data = batch->inline_bytes,
                                   .values = batch->inline_bytes,
                                   .value_width = job->value_width,
                                   .unfinished_start = -1}};
  return batch_queue(batch, job);
}

static size_t aligned(size_t size) {
  return roundup(size, BLOCK_ALIGNMENT);
}

size_t batch_spool_size(const struct batch *batch) {
  const struct cleave_batch *view = &batch->view;
  return aligned(sizeof *batch) + aligned(view->data_size) + view->value_count * view->value_width;
}

// The bytes follow the struct, as inline ones do. Python tells them from the ring's by that.
void batch_spool(struct batch *batch, struct block *block, uint8_t *room, struct copier *copier) {
  const struct cleave_batch *view = &batch->view;
  struct cleave_job *job = batch->job;
  struct batch *copy = (struct batch *)room;
  uint8_t *data = room + aligned(sizeof *batch), *values = data + aligned(view->data_size);
  *copy = (struct batch){.view = *view, .job = job, .spool = block};
  copy->view.data = data;
  copy->view.values = memcpy(values, view->values, view->value_count * view->value_width);
  TAILQ_INSERT_BEFORE(batch, copy, in_job);
  TAILQ_REMOVE(&job->queued, batch, in_job);
  TAILQ_INSERT_TAIL(&job->held, batch, in_job);
  if (copier && copier_add(copier, view, block, data, view->data, view->data_size)) return;
  memcpy(data, view->data, view->data_size);
  cleave_release(view);
}

const struct cleave_batch *batch_take(struct cleave_job *job) {
  struct batch *batch = TAILQ_FIRST(&job->queued);
  TAILQ_REMOVE(&job->queued, batch, in_job);
  job->queued_count--;
  job->read_from = true;
  TAILQ_INSERT_TAIL(&job->held, batch, in_job);
  return &batch->view;
}

static void batch_free(struct batch *batch) {
  free((void *)batch->view.joined.data);
  if (batch->spool) {
    block_drop(batch->spool);
  } else {
    free(batch);
  }
}

static void batch_release(struct batch *batch) {
  struct cleave_job *job = batch->job;
  struct cleave_client *client = job->client;
  if ((batch->has_slot || client->deferred_count > 0) && client_is_ours(client, NULL)) {
    if (batch->has_slot) slot_defer(client, batch->slot);
    // Small slots go back in bunches, but while the caller still has as many batches left to read.
    if (batch->is_large || client->deferred_count >= job->queued_count) slots_flush(client);
    poller_update(client);
  }
  TAILQ_REMOVE(&job->held, batch, in_job);
  batch_free(batch);
}

void cleave_release(const struct cleave_batch *batch) {
  if (batch) batch_release((struct batch *)batch);
}

void batch_list_release(struct cleave_client *client, struct batch_list *list) {
  struct batch *batch;
  TAILQ_FOREACH(batch, list, in_job) {
    if (batch->has_slot) slot_defer(client, batch->slot);
  }
}

void batch_list_free(struct batch_list *list) {
  for (struct batch *batch = TAILQ_FIRST(list), *next; batch; batch = next) {
    next = TAILQ_NEXT(batch, in_job);
    batch_free(batch);
  }
  TAILQ_INIT(list);
}
