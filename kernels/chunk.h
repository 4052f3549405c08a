// What goes into a run of a program, and what comes out.
#pragma once

#include "kernels/program.h"

// A piece of the input. `before` bytes can be read in front of it and `after` bytes behind it.
struct chunk {
  const uint8_t *data;
  size_t size;
  uint64_t position;  // of data[0]
  uint32_t before;    // MARGIN, or all that there is back to where the program began
  uint32_t after;     // at most MARGIN, and at least the program's lookahead unless `ends`
  bool ends;          // the input ends at data + size + after
  bool on_device;     // in memory from engine_allocate
};

// A GPU takes an extra round of launches for a start that is not a multiple of this: as an address
// on the device, or as an offset into a chunk on the host.
enum { DEVICE_ALIGNMENT = 16 };

// An emit with this much room in each stream that its program has always makes progress.
enum { OUTPUT_MIN_ROOM = 4096 };

// Where an emit writes. It stays inside the room, and writes nothing but the job's own output.
struct output {
  uint8_t *bytes;
  size_t byte_room;
  void *marks;          // aligned to mark_width
  size_t mark_room;     // in marks
  uint32_t mark_width;  // 8, or 4 for signed 32-bit marks
  uint64_t byte_base;   // for MARKS_IN_OUTPUT: the offset that bytes[0] stands at
  bool on_device;
};

#define NO_POSITION UINT64_MAX

// What a count or an emit did.
struct tally {
  struct carry carry;  // where it stopped; after a failure only the position means anything
  uint64_t bytes, marks;
  uint64_t last_start;  // of the last byte whose rule has RULE_STARTS, or NO_POSITION
  bool failed;          // the rule at carry.position failed; its output is included
  uint8_t reason;
};
