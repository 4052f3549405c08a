// A source: an origin, the readers on top of it, and its head.
//
// A seekable origin that needs no reader takes the short way: a claim is arithmetic, and a fill is
// one read, or none. All else is read in order: see sequential.h.
#include "daemon/sources/common.h"
#include "daemon/sources/head/head.h"
#include "daemon/sources/offload.h"
#include "daemon/sources/readers.h"
#include "daemon/sources/sequential.h"

// A read is fastest when its bytes have the same place in a page here as in the page cache.
enum { DATA_ALIGNMENT = 4096 };

// About what gzip makes of usual text.
enum { MODEST_RATIO = 3 };

struct source {
  const struct source_options *options;
  struct origin *origin;
  struct reservation reservation;
  struct readers readers;
  struct probe probe;
  struct offload offload;
  uint64_t position;  // of the next claim
};

static void origin_close(struct origin *origin) {
  if (origin->type->close) origin->type->close(origin);
  free(origin);
}

static void source_init(struct source *source, struct origin *origin,
                        const struct source_options *options) {
  *source =
      (struct source){.options = options, .origin = origin, .reservation = {.options = options}};
  readers_init(&source->readers, origin, &source->reservation);
  probe_start(&source->probe, options, &source->readers.window);
}

// Frees all but the origin.
static void source_clear(struct source *source) {
  offload_close(&source->offload);
  probe_free(&source->probe);
  readers_close(&source->readers);
  reservation_clear(&source->reservation);
}

struct source *source_create(struct origin *origin, const struct source_options *options,
                             struct failure *failure) {
  struct source *source = allocate(sizeof *source, failure);
  if (!source) {
    origin_close(origin);
    return NULL;
  }
  source_init(source, origin, options);
  return source;
}

void source_close(struct source *source) {
  if (!source) return;
  source_clear(source);
  origin_close(source->origin);
  free(source);
}

void source_rewind(struct source *source) {
  source_clear(source);
  source_init(source, source->origin, source->options);
}

static bool source_can_offload(const struct source *source) {
  return source->readers.window.reader->type->resume && origin_is_seekable(source->origin) &&
         !source->origin->on_device && !source->options->has_virtual_range;
}

enum progress source_read_head(struct source *source, const struct head **head,
                               struct failure *failure) {
  enum progress progress = readers_choose(&source->readers, &source->probe.head, failure);
  if (progress == PROGRESS_DONE) progress = probe_run(&source->probe, failure);
  if (progress != PROGRESS_DONE) return progress;
  if (source_can_offload(source)) source->probe.head.packed_size = source->origin->size;
  *head = &source->probe.head;
  source->position = (*head)->begin;
  if ((*head)->seekable && !source->options->is_for_table) window_free(&source->readers.window);
  return PROGRESS_DONE;
}

// A pass meets any damage again, after the rows in front of it.
enum progress source_peek(struct source *source, size_t size, struct chunk *chunk,
                          struct failure *failure) {
  struct window *window = &source->readers.window;
  struct failure cause;
  enum progress progress = window_need(window, size, &cause);
  *chunk = (struct chunk){window->data, window->size, window->position, .ends = window->ended};
  if (progress != PROGRESS_FAILED) return progress;
  if (window->failure.kind) return PROGRESS_DONE;
  *failure = cause;
  return PROGRESS_FAILED;
}

void source_seek(struct source *source, uint64_t position) {
  window_free(&source->readers.window);
  source->position = position;
}

void source_offload(struct source *source, struct offloader offloader) {
  offload_init(&source->offload, offloader, source->origin, &source->readers.window);
}

size_t source_claim_size(size_t most) {
  return DATA_ALIGNMENT + MARGIN + most + MARGIN;
}

static uint8_t *claim_data(const struct claim *claim) {
  uint8_t *earliest = claim->memory + MARGIN;
  return earliest + -(uintptr_t)earliest % DATA_ALIGNMENT;
}

// Memory may be taken by this guess, and the ratio may fall. So the rest counts as no more than
// what has come so far, or than a modest ratio makes of it.
static uint64_t source_guess_size(const struct source *source, const struct chunk *chunk) {
  const struct reader *reader = source->readers.decompressor;
  const struct checkpoint *checkpoint = source->offload.checkpoint;
  if (!reader || source->origin->size == SIZE_UNKNOWN) return 0;
  uint64_t made = chunk->on_device ? checkpoint->position : source->position;
  uint64_t used = chunk->on_device       ? checkpoint->offset
                  : reader->type->offset ? reader->type->offset(reader)
                                         : 0;
  if (used == 0) return 0;
  uint64_t left = excess(source->origin->size, used), most = larger(made, MODEST_RATIO * left);
  double rest = (double)left * (double)made / (double)used;
  return made + (rest < (double)most ? (uint64_t)rest : most);
}

enum progress source_claim(struct source *source, size_t most, uint32_t lookahead,
                           struct claim *claim, struct failure *failure) {
  const struct head *head = &source->probe.head;
  struct chunk *chunk = &claim->chunk;
  *chunk = (struct chunk){
      .data = head->in_place ? source->origin->memory + source->position : claim_data(claim),
      .position = source->position,
      .before = (uint32_t)smaller(MARGIN, source->position - head->begin),
      .on_device = head->in_place && source->origin->on_device,
  };
  enum progress progress = offload_claim(&source->offload, claim, failure);
  if (progress != PROGRESS_DONE) return progress;
  if (head->seekable) {
    uint64_t left = head->size - source->position;
    chunk->size = smaller(most, left);
    // Else a header would leave all chunks unaligned.
    if (chunk->on_device && most < left && most >= DATA_ALIGNMENT)
      chunk->size -= (uintptr_t)(chunk->data + most) % DEVICE_ALIGNMENT;
    chunk->after = (uint32_t)smaller(MARGIN, left - chunk->size);
    chunk->ends = chunk->size + chunk->after == left;
  } else if (!chunk->on_device) {
    progress = sequential_claim(&source->readers.window, claim_data(claim), most, lookahead, claim,
                                failure);
  }
  source->position += chunk->size;
  claim->likely_size = source_guess_size(source, chunk);
  return progress;
}

static bool claim_read(struct claim *claim, struct origin *origin, struct failure *failure) {
  const struct chunk *chunk = &claim->chunk;
  uint64_t offset = chunk->position - chunk->before;
  uint8_t *to = claim_data(claim) - chunk->before;
  size_t size = chunk->before + chunk->size + chunk->after;
  return claim->for_upload ? origin_stage(origin, offset, to, size, failure)
                           : origin_read(origin, offset, to, size, failure);
}

bool source_fill(struct source *source, struct claim *claim, struct failure *failure) {
  const struct head *head = &source->probe.head;
  if (head->in_place) return true;
  if (claim->chunk.on_device) return offload_fill(&source->offload, claim, failure);
  if (!head->seekable)
    return sequential_fill(source->readers.window.reader, claim_data(claim), claim, failure);

  if (claim_read(claim, source->origin, failure)) return true;
  claim->chunk.size = claim->chunk.after = 0;
  claim->chunk.ends = false;
  return false;
}

bool source_is_unchanged(const struct source *source, struct failure *failure) {
  const struct origin *origin = source->origin;
  return !origin->type->verify || origin->type->verify(origin, failure);
}

enum progress source_finish(struct source *source, uint64_t end, struct failure *failure) {
  enum progress progress = offload_hand_back(&source->offload, source->position, failure);
  if (progress == PROGRESS_DONE) progress = PROGRESS_AGAIN;
  for (int step = 0; step < STEPS_PER_CALL && progress == PROGRESS_AGAIN; step++) {
    progress = window_verify(&source->readers.window, smaller(end, source->position), failure);
  }
  if (progress == PROGRESS_AGAIN || progress == PROGRESS_BLOCKED) return progress;
  // A rewrite is also the likelier cause of a checksum that does not hold.
  return source_is_unchanged(source, failure) ? progress : PROGRESS_FAILED;
}
