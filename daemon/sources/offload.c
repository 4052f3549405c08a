#include "daemon/sources/offload.h"

#include <assert.h>
#include <string.h>

#include "daemon/sources/common.h"

// A call takes milliseconds however little it has to do, so slabs are large.
#define MOST_ROOM (256 * MIB)
#define LEAST_ROOM (512 * KIB)
#define MOST_BACKOFF GIB

// One thread reads the input of a turn's first call, so that is a small part of the usual.
enum { FIRST_INPUT_DIVISOR = 8, LEAST_FIRST_INPUT = 128 * 1024 };

// The reader is done with less input than this part of a slab before a call would be.
enum { LEAST_INPUT_DIVISOR = 256 };

enum { CHUNKS_PER_SLAB = 16, USUAL_RATIO = 4, SLACK = 4096 };

// The link is idle until a first piece has been read.
#define UPLOAD_PIECE MIB

// A part of the next call's input.
struct upload {
  uint64_t offset;
  uint8_t *to;
  size_t size;
};

static_assert(sizeof(struct upload) <= sizeof((struct claim *)0)->notes, "the notes fit a claim");

void offload_init(struct offload *offload, struct offloader device, struct origin *origin,
                  struct window *window) {
  *offload = (struct offload){device, origin, .window = window};
}

// The memory holds the history, the slab and the input.
static uint8_t *offload_input(const struct offload *offload) {
  return offload->memory + INFLATION_HISTORY + offload->room + SLACK;
}

static size_t offload_memory_size(const struct offload *offload) {
  return (size_t)INFLATION_HISTORY + offload->room + SLACK + offload->input_room;
}

static void offload_free_memory(struct offload *offload) {
  struct offloader device = offload->device;
  if (offload->memory) device.free(device.context, offload->memory, offload_memory_size(offload));
  offload->memory = NULL;
}

void offload_close(struct offload *offload) {
  offload_free_memory(offload);
  free(offload->checkpoint);
}

static uint64_t room_for(const struct claim *claim) {
  return clamp(smaller(claim->most_on_device, MOST_ROOM) * CHUNKS_PER_SLAB, LEAST_ROOM, MOST_ROOM);
}

static void offload_plan_call(struct offload *offload, uint64_t wish) {
  uint64_t left = offload->origin->size - offload->checkpoint->offset;
  bool is_worth_it = left >= offload->room / LEAST_INPUT_DIVISOR;
  offload->input_size = is_worth_it ? smaller(smaller(wish, left), offload->input_room) : 0;
  offload->input_claimed = 0;
}

// The reader is asked for a checkpoint once its time is up. It has read on by the next claim, so
// the device starts a little way back, and makes the chunk's margin too.
static void offload_try_to_take_over(struct offload *offload, const struct claim *claim) {
  struct window *window = offload->window;
  struct checkpoint *checkpoint = offload->checkpoint;
  if (window->ended || window->failure.kind || claim->chunk.position < offload->tries_at) return;
  window->reader->checkpoint = checkpoint;
  if (!checkpoint->is_set || checkpoint->position > window->position) return;
  uint64_t left = offload->origin->size - checkpoint->offset;
  if (left < room_for(claim) / LEAST_INPUT_DIVISOR) return;

  offload->room = smaller(room_for(claim), larger(USUAL_RATIO * left, LEAST_ROOM));
  offload->room -= offload->room % SLACK;
  offload->input_room = smaller(room_for(claim) / 16 * 7, left);
  offload->memory = offload->device.allocate(offload->device.context, offload_memory_size(offload));
  checkpoint->is_set = offload->memory != NULL;
  offload->turn_begin = claim->chunk.position;
  offload_plan_call(offload, larger(room_for(claim) / 2 / FIRST_INPUT_DIVISOR, LEAST_FIRST_INPUT));
}

// If the device has given no chunk, the reader is still where it should be.
enum progress offload_hand_back(struct offload *offload, uint64_t position,
                                struct failure *failure) {
  if (!offload->memory) return PROGRESS_DONE;
  struct window *window = offload->window;
  struct checkpoint *checkpoint = offload->checkpoint;
  if (position > offload->turn_begin) {
    size_t held = smaller(checkpoint->position - window->position, (size_t)2 * MARGIN);
    enum progress progress = window_make_room(window, held, failure);
    if (progress == PROGRESS_DONE)
      progress = window->reader->type->resume(window->reader, checkpoint, failure);
    if (progress != PROGRESS_DONE) return progress;
    window_set(window, checkpoint->position - held, checkpoint->history + INFLATION_HISTORY - held,
               held);
  }
  offload_free_memory(offload);
  checkpoint->is_set = false;
  window->reader->checkpoint = NULL;
  offload->backoff = clamp(4 * offload->backoff, offload->room / LEAST_INPUT_DIVISOR, MOST_BACKOFF);
  offload->tries_at = position + offload->backoff;
  return PROGRESS_DONE;
}

static struct upload offload_claim_input(struct offload *offload, size_t size) {
  struct upload upload = {offload->checkpoint->offset + offload->input_claimed,
                          offload_input(offload) + offload->input_claimed, size};
  offload->input_claimed += size;
  return upload;
}

static bool offload_upload(const struct offload *offload, struct upload upload,
                           const struct claim *claim, struct failure *failure) {
  struct offloader device = offload->device;
  for (size_t done = 0, size; done < upload.size; done += size) {
    size = upload.size - done < 2 * UPLOAD_PIECE ? upload.size - done : UPLOAD_PIECE;
    size = smaller(size, claim->memory_size);
    if (!origin_stage(offload->origin, upload.offset + done, claim->memory, size, failure) ||
        !device.copy(device.context, upload.to + done, claim->memory, size, failure)) {
      return false;
    }
  }
  return true;
}

static void checkpoint_move(struct checkpoint *checkpoint, const struct inflation *inflation) {
  if (inflation->member_offset > 0)
    checkpoint->member_offset = checkpoint->offset + inflation->member_offset;
  checkpoint->position += inflation->made;
  checkpoint->offset += inflation->used;
  checkpoint->place = inflation->place;
}

// The next call gets as much input as would fill the slab. There is none if this one has stopped
// early.
static void offload_judge_call(struct offload *offload, const struct inflation *inflation) {
  bool is_good = inflation->used > inflation->input_size / 8 || inflation->made > offload->room / 8;
  uint64_t wish = (uint64_t)inflation->used * offload->room / larger(inflation->made, 1);
  if (is_good) offload->backoff = 0;
  offload_plan_call(offload, is_good ? larger(wish, LEAST_FIRST_INPUT) : 0);
}

static bool offload_call(struct offload *offload, const struct claim *claim,
                         struct failure *failure) {
  struct offloader device = offload->device;
  struct checkpoint *checkpoint = offload->checkpoint;
  uint8_t *front =
      offload->memory + (checkpoint->position - claim->chunk.position) % DEVICE_ALIGNMENT;
  struct inflation inflation = {offload_input(offload),
                                offload->input_size,
                                front + INFLATION_HISTORY,
                                offload->room,
                                offload->window->reader->type->is_bgzf,
                                .place = checkpoint->place};
  struct upload rest = offload_claim_input(offload, offload->input_size - offload->input_claimed);
  if (!offload_upload(offload, rest, claim, failure) ||
      !device.copy(device.context, front, checkpoint->history, INFLATION_HISTORY, failure)) {
    return false;
  }
  struct failure cause;
  if (!device.inflate(device.context, &inflation, &cause) && cause.kind != FAILURE_LIMIT) {
    *failure = cause;
    return false;
  }
  checkpoint_move(checkpoint, &inflation);
  offload->slab_end = inflation.output + inflation.made;
  offload_judge_call(offload, &inflation);
  return device.copy(device.context, checkpoint->history, front + inflation.made, INFLATION_HISTORY,
                     failure);
}

// Of the slab, but for the last chunk's margin.
static uint64_t offload_left(const struct offload *offload, const struct chunk *chunk) {
  return excess(offload->checkpoint->position, chunk->position + MARGIN);
}

// A short slab has smaller chunks, or a few workers would upload all of the next input.
static size_t offload_chunk_size(const struct offload *offload, const struct claim *claim) {
  uint64_t left = offload_left(offload, &claim->chunk);
  uint64_t shares =
      (offload->input_size - offload->input_claimed) / (room_for(claim) / 2 / CHUNKS_PER_SLAB) + 1;
  return smaller(smaller(left, claim->most_on_device), round_up(left / shares + 1, SLACK));
}

static void offload_cut_chunk(struct offload *offload, struct claim *claim) {
  struct chunk *chunk = &claim->chunk;
  uint64_t left = offload_left(offload, chunk);
  chunk->data = offload->slab_end - MARGIN - left;
  chunk->size = offload_chunk_size(offload, claim);
  chunk->after = MARGIN;
  chunk->on_device = true;
  claim->drains = chunk->size == left;
  uint64_t share = (offload->input_size - offload->input_claimed) * (uint64_t)chunk->size / left;
  struct upload upload = offload_claim_input(offload, share);
  memcpy(claim->notes, &upload, sizeof upload);
}

// The first checkpoint is the file's start.
static enum progress offload_begin(struct offload *offload, struct failure *failure) {
  enum progress progress;
  offload->checkpoint = reservation_allocate(offload->window->reservation,
                                             sizeof *offload->checkpoint, &progress, failure);
  if (offload->checkpoint) *offload->checkpoint = (struct checkpoint){.is_set = true};
  return progress;
}

enum progress offload_claim(struct offload *offload, struct claim *claim, struct failure *failure) {
  claim->drains = false;
  if (!offload->origin) return PROGRESS_DONE;
  enum progress progress = offload->checkpoint ? PROGRESS_DONE : offload_begin(offload, failure);
  if (!offload->checkpoint) return progress;
  if (!offload->memory) offload_try_to_take_over(offload, claim);
  if (!offload->memory) return PROGRESS_DONE;
  if (offload_left(offload, &claim->chunk) == 0) {
    if (offload->input_size == 0) return offload_hand_back(offload, claim->chunk.position, failure);
    if (!offload_call(offload, claim, failure)) return PROGRESS_FAILED;
    if (offload_left(offload, &claim->chunk) == 0) return PROGRESS_AGAIN;
  }
  offload_cut_chunk(offload, claim);
  return PROGRESS_DONE;
}

bool offload_fill(const struct offload *offload, const struct claim *claim,
                  struct failure *failure) {
  struct upload upload;
  memcpy(&upload, claim->notes, sizeof upload);
  return offload_upload(offload, upload, claim, failure);
}
