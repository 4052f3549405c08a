#include "daemon/sources/upload.h"

#include "daemon/sources/common.h"

// The link is idle until a first piece has been read.
#define PIECE_SIZE MIB

// The ends of a copy may not overlap, so a move takes steps. A short one is put off.
enum { MOST_MOVE_STEPS = 4 };

bool upload_move(struct upload *upload, const struct offloader *device, uint64_t begin,
                 uint64_t end, struct failure *failure) {
  uint64_t step = begin - upload->begin, kept = upload->claimed - begin;
  if (step * MOST_MOVE_STEPS >= kept) {
    for (uint64_t done = 0; done < kept; done += step) {
      uint8_t *to = upload->memory + done;
      if (!device->copy(device->context, to, to + step, smaller(step, kept - done), failure))
        return false;
    }
    upload->begin = begin;
  }
  upload->goal = clamp(end, upload->claimed, upload->begin + upload->room);
  return true;
}

struct upload_part upload_claim(struct upload *upload, size_t size) {
  struct upload_part part = {upload->claimed, upload_at(upload, upload->claimed), size};
  upload->claimed += size;
  return part;
}

bool upload_send(struct upload_part part, struct origin *origin, const struct offloader *device,
                 const struct claim *claim, struct failure *failure) {
  for (size_t done = 0, size; done < part.size; done += size) {
    size = part.size - done < 2 * PIECE_SIZE ? part.size - done : PIECE_SIZE;
    size = smaller(size, claim->memory_size);
    if (!origin_stage(origin, part.offset + done, claim->memory, size, failure) ||
        !device->copy(device->context, part.to + done, claim->memory, size, failure)) {
      return false;
    }
  }
  return true;
}
