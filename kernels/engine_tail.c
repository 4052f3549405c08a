// Hands the blank tail to the scalar interpreter, wherever the chunk and the output lie.
#include "kernels/engine_tail.h"

#include <string.h>

#include "kernels/backend.h"
#include "kernels/blank_tail.h"
#include "kernels/scalar.h"

static uint64_t least(uint64_t a, uint64_t b) {
  return a < b ? a : b;
}

// Host memory needs no wait for the lane.
static bool copy(struct lane *lane, bool on_device, void *to, const void *from, size_t size,
                 struct failure *failure) {
  if (on_device) return lane_copy(lane, to, from, size, failure);
  memcpy(to, from, size);
  return true;
}

bool tail_fetch(struct tail *tail, struct lane *lane, const struct program *program, uint64_t begin,
                uint64_t end, struct failure *failure) {
  const struct chunk *chunk = &lane->chunk;
  const uint64_t input_end = chunk->position + chunk->size + chunk->after;
  tail->begin = end;
  if (program->line_group.size == 0 || !chunk->ends || begin == end ||
      end + program->lookahead <= input_end) {
    return true;
  }
  size_t size = least(chunk->before + chunk->size + chunk->after, sizeof tail->bytes);
  tail->chunk =
      (struct chunk){.data = tail->bytes, .size = size, .position = input_end - size, .ends = true};
  if (!copy(lane, chunk->on_device, tail->bytes, chunk->data + chunk->size + chunk->after - size,
            size, failure)) {
    return false;
  }
  uint64_t blank = blank_tail_begin(program, &tail->chunk);
  tail->begin = blank < begin ? begin : least(blank, end);
  return true;
}

uint32_t tail_line_count(const struct tail *tail, const struct program *program, uint64_t end) {
  if (tail->begin == end) return 0;
  return blank_tail_count(&tail->chunk, blank_tail_begin(program, &tail->chunk), tail->begin, end);
}

// Writes behind what `tally` has counted, and fills in `rest`.
static bool tail_emit(const struct tail *tail, struct lane *lane, const struct program *program,
                      uint64_t end, const struct output *output, const struct tally *tally,
                      struct tally *rest, struct failure *failure) {
  uint8_t bytes[MARGIN];
  uint64_t marks[MARGIN];
  struct output own = {.bytes = bytes,
                       .byte_room = least(output->byte_room - tally->bytes, MARGIN),
                       .marks = marks,
                       .mark_room = least(output->mark_room - tally->marks, MARGIN),
                       .mark_width = output->mark_width,
                       .byte_base = output->byte_base + tally->bytes};
  *rest = scalar_run(program, &tail->chunk, tally->carry, end, &own);
  return (rest->bytes == 0 || copy(lane, output->on_device, output->bytes + tally->bytes, bytes,
                                   rest->bytes, failure)) &&
         (rest->marks == 0 ||
          copy(lane, output->on_device, (uint8_t *)output->marks + tally->marks * own.mark_width,
               marks, rest->marks * own.mark_width, failure));
}

bool tail_run(const struct tail *tail, struct lane *lane, const struct program *program,
              uint64_t end, const struct output *output, struct tally *tally,
              struct failure *failure) {
  if (tail->begin == end || tally->carry.position != tail->begin) return true;
  struct tally rest;
  if (!output) {
    rest = scalar_run(program, &tail->chunk, tally->carry, end, NULL);
  } else if (!tail_emit(tail, lane, program, end, output, tally, &rest, failure)) {
    return false;
  }
  // No record starts in the tail, and no rule of such a program fails.
  tally->carry = rest.carry;
  tally->bytes += rest.bytes;
  tally->marks += rest.marks;
  return true;
}
