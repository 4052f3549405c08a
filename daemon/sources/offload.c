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

// On a crowded card, a slab may be this many times smaller.
enum { MOST_SHRINKING = 16 };

// What a chunk's fill has to do.
struct notes {
  struct upload_part part;
  bool calls;
};

static_assert(sizeof(struct notes) <= sizeof((struct claim *)0)->notes, "the notes fit a claim");

void offload_init(struct offload *offload, struct offloader device, struct origin *origin,
                  struct window *window) {
  *offload = (struct offload){device, origin, .window = window};
}

// The memory holds each slab behind its history, and then the input.
static size_t offload_slab_offset(const struct offload *offload, uint32_t index) {
  return index * ((size_t)INFLATION_HISTORY + offload->room + SLACK);
}

static size_t offload_memory_size(const struct offload *offload) {
  return offload_slab_offset(offload, offload->slab_count) + offload->input.room;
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

static uint64_t input_room_for(uint64_t room) {
  return room / 16 * 7;
}

static uint64_t offload_input_left(const struct offload *offload) {
  return offload->origin->size - offload->checkpoint->offset;
}

static bool offload_try_shape(struct offload *offload, uint64_t room, uint32_t slab_count) {
  uint64_t left = offload_input_left(offload), offset = offload->checkpoint->offset;
  offload->room = smaller(room, larger(USUAL_RATIO * left, LEAST_ROOM)) / SLACK * SLACK;
  offload->slab_count = slab_count;
  offload->input = (struct upload){
      .room = smaller(slab_count * input_room_for(room), left), offset, offset, offset};
  offload->memory = offload->device.allocate(offload->device.context, offload_memory_size(offload));
  if (offload->memory)
    offload->input.memory = offload->memory + offload_slab_offset(offload, slab_count);
  return offload->memory != NULL;
}

// A second slab is of use to a long file that has no others beside it.
static bool offload_allocate(struct offload *offload, uint64_t most) {
  uint64_t share = offload->device.share, room = most;
  bool is_long = offload_input_left(offload) > input_room_for(most);
  if (share == 0 && is_long && offload_try_shape(offload, most, 2)) return true;
  if (share > 0) room = clamp(share / 3 * 2, LEAST_ROOM, most);  // the rest is for its input
  for (; !offload_try_shape(offload, room, 1); room /= 2) {
    if (room / 2 < larger(most / MOST_SHRINKING, LEAST_ROOM)) return false;
  }
  return true;
}

static void offload_set_wish(struct offload *offload, uint64_t wish) {
  uint64_t left = offload_input_left(offload);
  bool is_worth_it = left >= offload->room / LEAST_INPUT_DIVISOR;
  uint64_t most = smaller(left, offload->input.room / offload->slab_count);
  offload->wish = is_worth_it ? smaller(wish, most) : 0;
}

// The reader is asked for a checkpoint once its time is up. It has read on by the next claim, so
// the device starts a little way back, and makes the chunk's margin too.
static void offload_try_to_take_over(struct offload *offload, const struct claim *claim) {
  struct window *window = offload->window;
  struct checkpoint *checkpoint = offload->checkpoint;
  if (window->ended || window->failure.kind || claim->chunk.position < offload->tries_at) return;
  window->reader->checkpoint = checkpoint;
  if (!checkpoint->is_set || checkpoint->position > window->position) return;
  if (offload_input_left(offload) < room_for(claim) / LEAST_INPUT_DIVISOR) return;

  checkpoint->is_set = offload_allocate(offload, room_for(claim));
  offload->turn_begin = claim->chunk.position;
  offload->calls_ahead = offload->has_called = false;
  offload_set_wish(offload, larger(room_for(claim) / 2 / FIRST_INPUT_DIVISOR, LEAST_FIRST_INPUT));
  offload->input.goal = checkpoint->offset + offload->wish;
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

static void checkpoint_move(struct checkpoint *checkpoint, const struct inflation *inflation) {
  if (inflation->member_offset > 0)
    checkpoint->member_offset = checkpoint->offset + inflation->member_offset;
  checkpoint->position += inflation->made;
  checkpoint->offset += inflation->used;
  checkpoint->place = inflation->place;
}

// The next call gets as much input as would fill the slab. There is none if this one has stopped
// early.
static void offload_judge_call(struct offload *offload, const struct inflation *call) {
  bool is_good = call->used > call->input_size / 8 || call->made > offload->room / 8;
  uint64_t wish = (uint64_t)call->used * offload->room / larger(call->made, 1);
  if (is_good) offload->backoff = 0;
  offload_set_wish(offload, is_good ? larger(wish, LEAST_FIRST_INPUT) : 0);
}

// Of the input behind the checkpoint.
static uint64_t offload_uploaded(const struct offload *offload) {
  return offload->input.claimed - offload->checkpoint->offset;
}

// `position` is that of the slab's first chunk, which is to be aligned.
static bool offload_prepare_call(struct offload *offload, uint64_t position,
                                 struct failure *failure) {
  struct checkpoint *checkpoint = offload->checkpoint;
  uint8_t *front = offload->memory +
                   offload_slab_offset(offload, offload->slabs_made % offload->slab_count) +
                   (checkpoint->position - position) % DEVICE_ALIGNMENT;
  offload->call = (struct inflation){upload_at(&offload->input, checkpoint->offset),
                                     smaller(offload_uploaded(offload), offload->wish),
                                     front + INFLATION_HISTORY,
                                     offload->room,
                                     offload->window->reader->type->is_bgzf,
                                     .place = checkpoint->place};
  return offload->device.copy(offload->device.context, front, checkpoint->history,
                              INFLATION_HISTORY, failure);
}

// A call that the device has no memory for makes nothing.
static bool offload_call(struct offload *offload, struct failure *failure) {
  struct failure cause;
  offload->has_called = offload->device.inflate(offload->device.context, &offload->call, &cause) ||
                        cause.kind == FAILURE_LIMIT;
  if (!offload->has_called) *failure = cause;
  return offload->has_called;
}

static bool offload_call_now(struct offload *offload, const struct claim *claim,
                             struct failure *failure) {
  struct upload_part rest = upload_claim(&offload->input, upload_left(&offload->input));
  return upload_send(rest, offload->origin, &offload->device, claim, failure) &&
         offload_prepare_call(offload, claim->chunk.position, failure) &&
         offload_call(offload, failure);
}

static bool offload_take_slab(struct offload *offload, struct failure *failure) {
  const struct inflation *call = &offload->call;
  offload->has_called = false;
  offload->slabs_made++;
  offload->slab_end = call->output + call->made;
  checkpoint_move(offload->checkpoint, call);
  offload_judge_call(offload, call);
  return offload->device.copy(offload->device.context, offload->checkpoint->history,
                              offload->slab_end - INFLATION_HISTORY, INFLATION_HISTORY, failure);
}

// Of the slab, but for the last chunk's margin.
static uint64_t offload_left(const struct offload *offload, const struct chunk *chunk) {
  return excess(offload->checkpoint->position, chunk->position + MARGIN);
}

// What the fills of a new slab's chunks are to do: upload input for a call on each slab, and make
// the first of those if enough of its input is there already.
static bool offload_plan_fills(struct offload *offload, const struct claim *claim,
                               struct failure *failure) {
  const struct checkpoint *checkpoint = offload->checkpoint;
  uint64_t wanted =
      smaller((uint64_t)offload->slab_count * offload->wish, offload_input_left(offload));
  if (!upload_move(&offload->input, &offload->device, checkpoint->offset,
                   checkpoint->offset + wanted, failure)) {
    return false;
  }
  offload->calls_ahead = offload->slab_count > 1 && offload->wish > 0 &&
                         offload_uploaded(offload) > offload->wish / 4 * 3 &&
                         offload_left(offload, &claim->chunk) > 0;
  return !offload->calls_ahead ||
         offload_prepare_call(offload, checkpoint->position - MARGIN, failure);
}

// A short slab has smaller chunks, or a few workers would upload all of the next input.
static size_t offload_chunk_size(const struct offload *offload, const struct claim *claim) {
  uint64_t left = offload_left(offload, &claim->chunk);
  uint64_t shares = upload_left(&offload->input) / (room_for(claim) / 2 / CHUNKS_PER_SLAB) + 1;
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
  uint64_t share = offload->calls_ahead ? 0 : upload_left(&offload->input) * chunk->size / left;
  struct notes notes = {upload_claim(&offload->input, share), offload->calls_ahead};
  memcpy(claim->notes, &notes, sizeof notes);
  offload->calls_ahead = false;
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
    if (offload->wish == 0) return offload_hand_back(offload, claim->chunk.position, failure);
    bool is_ready = (offload->has_called || offload_call_now(offload, claim, failure)) &&
                    offload_take_slab(offload, failure) &&
                    offload_plan_fills(offload, claim, failure);
    if (!is_ready) return PROGRESS_FAILED;
    if (offload_left(offload, &claim->chunk) == 0) return PROGRESS_AGAIN;
  }
  offload_cut_chunk(offload, claim);
  return PROGRESS_DONE;
}

bool offload_fill(struct offload *offload, const struct claim *claim, struct failure *failure) {
  struct notes notes;
  memcpy(&notes, claim->notes, sizeof notes);
  return notes.calls ? offload_call(offload, failure)
                     : upload_send(notes.part, offload->origin, &offload->device, claim, failure);
}
