// A stretch of a file on a device, which moves on through the file. Many workers upload its parts.
#pragma once

#include "daemon/sources/origins/origin.h"

struct upload {
  uint8_t *memory;
  uint64_t room;
  uint64_t begin, claimed, goal;  // offsets: of memory[0], of the next part, and past the last
};

struct upload_part {
  uint64_t offset;
  uint8_t *to;
  size_t size;
};

static inline uint8_t *upload_at(const struct upload *upload, uint64_t offset) {
  return upload->memory + (offset - upload->begin);
}

static inline uint64_t upload_left(const struct upload *upload) {
  return upload->goal - upload->claimed;
}

// Gives up what lies in front of `begin`, and aims at `end` as far as there is room. All parts that
// have been claimed must have been sent.
bool upload_move(struct upload *upload, const struct offloader *device, uint64_t begin,
                 uint64_t end, struct failure *failure);

struct upload_part upload_claim(struct upload *upload, size_t size);

// By way of the claim's memory.
bool upload_send(struct upload_part part, struct origin *origin, const struct offloader *device,
                 const struct claim *claim, struct failure *failure);
