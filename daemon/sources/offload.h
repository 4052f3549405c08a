// gzip that a device inflates, so that its content never visits the host.
//
// The reader and the device take turns, and hand over at checkpoints. The device does all that it
// can. The reader does the rest: the head, the end, streams that give the device too little to do
// at once, and any time for which the device has no memory. So all verdicts are the reader's.
//
// One call of the device fills a slab, which is then handed out as chunks. The fills of those
// upload more input, side by side. With two slabs, the first chunk's fill makes the next call
// meanwhile. The next slab is begun once all chunks are done.
#pragma once

#include "daemon/sources/upload.h"
#include "daemon/sources/window.h"

// Starts as zeros, and then does nothing.
struct offload {
  struct offloader device;
  struct origin *origin;
  struct window *window;
  struct checkpoint *checkpoint;  // on the device's turn, at the slab's end

  // On the reader's turn.
  uint64_t tries_at;  // the position from which the device is tried again
  uint64_t backoff;   // how much further that will be, if it is of no use then

  // On the device's.
  uint8_t *memory;  // or NULL
  uint32_t room, slab_count, slabs_made;
  uint64_t turn_begin;  // a position
  const uint8_t *slab_end;
  struct upload input;
  uint32_t wish;  // for the next call's input, or 0 if there is to be none

  struct inflation call;  // the next
  bool calls_ahead;       // the next chunk's fill is to make it
  bool has_called;
};

void offload_init(struct offload *offload, struct offloader device, struct origin *origin,
                  struct window *window);
void offload_close(struct offload *offload);

// The chunk has its position and `before`. If this is done and has not put the chunk on the device,
// it is the reader's turn.
enum progress offload_claim(struct offload *offload, struct claim *claim, struct failure *failure);
bool offload_fill(struct offload *offload, const struct claim *claim, struct failure *failure);

// Makes it the reader's turn. `position` is the next claim's, and no chunk may be in use.
enum progress offload_hand_back(struct offload *offload, uint64_t position,
                                struct failure *failure);
