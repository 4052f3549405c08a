#include "client/lib/shard/cutter.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { LEAST_LENT_SIZE = 64 << 10 };

static struct piece_block *block_create(struct piece *piece, size_t room) {
  struct piece_block *block = malloc(sizeof *block + room);
  if (block) *block = (struct piece_block){.piece = piece, .bytes = {block->own, 0}};
  return block;
}

static void cutter_flush(struct cutter *cutter, bool is_last) {
  if (cutter->block) writers_add(cutter->cutting->writers, cutter->block, is_last);
  cutter->block = NULL;
}

static bool cutter_copy(struct cutter *cutter, struct cleave_bytes bytes,
                        struct cleave_error *error) {
  for (size_t at = 0; at < bytes.size;) {
    if (!cutter->block) cutter->block = block_create(cutter->piece, BLOCK_SIZE);
    struct piece_block *block = cutter->block;
    if (!block) return error_no_memory(error);
    size_t size = MIN(bytes.size - at, BLOCK_SIZE - block->bytes.size);
    memcpy(block->own + block->bytes.size, (const uint8_t *)bytes.data + at, size);
    at += size;
    block->bytes.size += size;
    if (block->bytes.size == BLOCK_SIZE) cutter_flush(cutter, false);
  }
  return true;
}

// Returns whether the writers have taken over the batch.
static bool cutter_lend(struct cutter *cutter, const struct cleave_batch *batch,
                        struct cleave_bytes bytes) {
  if (cutter->cutting->packing != PACKING_NONE || bytes.size < LEAST_LENT_SIZE) return false;
  struct piece_block *block = block_create(cutter->piece, 0);
  if (!block) return false;
  block->bytes = bytes;
  block->batch = batch;
  cutter_flush(cutter, false);
  writers_add(cutter->cutting->writers, block, false);
  return true;
}

bool cutter_end_piece(struct cutter *cutter, struct cleave_error *error) {
  if (!cutter->piece) return true;
  if (!cutter->block) cutter->block = block_create(cutter->piece, 0);
  if (!cutter->block) return error_no_memory(error);
  cutter_flush(cutter, true);
  cutter->piece = NULL;
  return true;
}

static uint64_t part_end(const struct cutting *cutting, uint64_t start) {
  if (cutting->part_size == 0) return UINT64_MAX;
  uint64_t next = start / cutting->part_size + 1;
  return cutting->parts > 0 && next >= cutting->parts ? UINT64_MAX : next * cutting->part_size;
}

static bool cutter_begin_piece(struct cutter *cutter, uint64_t start, struct cleave_error *error) {
  struct cutting *cutting = cutter->cutting;
  if (!cutter_end_piece(cutter, error)) return false;
  int cause = writers_cause(cutting->writers);
  if (cause) return drafts_fail(&cutting->drafts, cause, error);
  cutter->piece = calloc(1, sizeof *cutter->piece);
  if (!cutter->piece) return error_no_memory(error);
  cutter->piece->fd = drafts_add(&cutting->drafts, cutter->section, error);
  cutter->records = 0;
  cutter->end = part_end(cutting, start);
  return cutter->piece->fd >= 0 && cutter_copy(cutter, cutting->header, error);
}

static uint64_t record_start(const struct cutter *cutter, const struct cleave_batch *batch,
                             size_t index) {
  return cutter->base + (uint64_t)cleave_value(batch, 2 * index);
}

// The first record after `first` that is not for its piece, or else the batch's count.
static size_t cutter_find_cut(const struct cutter *cutter, const struct cleave_batch *batch,
                              size_t first) {
  size_t low = first + 1, high = batch->value_count / 2;
  uint64_t most = cutter->cutting->part_records;
  if (most > 0) return low + MIN(high - low, most - cutter->records);
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (record_start(cutter, batch, middle) < cutter->end) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// Finds the bytes of the records from `*next` on that share a piece, and moves past them.
static bool cutter_take_run(struct cutter *cutter, const struct cleave_batch *batch, size_t *next,
                            struct cleave_bytes *run, struct cleave_error *error) {
  size_t first = *next;
  uint64_t start = record_start(cutter, batch, first);
  bool goes_on = cutter->piece && start == cutter->last_start;
  bool is_full =
      !cutter->piece || start >= cutter->end || cutter->records == cutter->cutting->part_records;
  if (!goes_on && is_full && !cutter_begin_piece(cutter, start, error)) return false;
  cutter->records += !goes_on;
  *next = cutter_find_cut(cutter, batch, first);
  cutter->records += *next - first - 1;
  cutter->last_start = record_start(cutter, batch, *next - 1);

  size_t from = first > 0 ? (size_t)cleave_value(batch, 2 * first - 1) : 0;
  size_t to = (size_t)cleave_value(batch, 2 * *next - 1);
  if (from > to || to > batch->data_size)
    return error_set(error, CLEAVE_ERROR_PROTOCOL, "the daemon sent a record outside its batch");
  *run = (struct cleave_bytes){batch->data + from, to - from};
  return true;
}

bool cutter_add(struct cutter *cutter, const struct cleave_batch *batch,
                struct cleave_error *error) {
  bool is_sound = true;
  for (size_t next = 0, count = batch->value_count / 2; is_sound && next < count;) {
    struct cleave_bytes run = {0};
    is_sound = cutter_take_run(cutter, batch, &next, &run, error);
    if (is_sound && next == count && cutter_lend(cutter, batch, run)) return true;
    is_sound = is_sound && cutter_copy(cutter, run, error);
  }
  cleave_release(batch);
  return is_sound;
}

void cutter_destroy(struct cutter *cutter) {
  if (cutter->piece && cutter->piece->fd >= 0) close(cutter->piece->fd);
  free(cutter->piece);
  free(cutter->block);
  cutter->piece = NULL;
  cutter->block = NULL;
}
