// Replaces references by bytes.
//
// A reference points into the tail of an earlier segment, which is its last 32 KiB, and may find
// another reference there. To go through all tails in order would take long, so the segments are in
// groups, about as many as each has segments, and there are three passes:
//   1. Each group goes through its tails in order, and makes them refer to the group's start.
//   2. The groups' own tails become bytes, in order.
//   3. All else becomes bytes, at once. Each symbol takes two look-ups at most.
// All threads of a block call a function here, and wait for one another before the next call.
#pragma once

#include "kernels/inflate/copy.h"

// A thread loads a batch before it stores any of it, so that the loads overlap.
enum { RESOLVE_THREADS = 1024, RESOLVE_BATCH = 8 };

STEP uint32_t tail_begin(uint32_t begin, uint32_t end) {
  return end - least(end - begin, INFLATION_HISTORY);
}

STEP uint32_t symbol_for_group(const struct writing *writing, struct link link, uint32_t symbol) {
  if (symbol < REFERENCE) return symbol;
  uint32_t distance = reference_distance(symbol), inside = link.begin - link.group_begin;
  return distance > inside ? reference_of(distance - inside)
                           : writing->symbols[link.begin - distance];
}

STEP uint32_t symbol_as_byte(const struct writing *writing, struct link link, uint32_t symbol) {
  if (symbol < REFERENCE) return symbol;
  return *(writing->output + link.group_begin - reference_distance(symbol));
}

enum { FOR_GROUP = 1, AS_BYTES = 2 };

STEP void span_resolve(const struct writing *writing, struct link link, uint32_t begin,
                       uint32_t end, uint32_t thread, uint32_t steps) {
  for (uint32_t first = begin + thread; first < end; first += RESOLVE_BATCH * RESOLVE_THREADS) {
    uint32_t batch[RESOLVE_BATCH];
    UNROLL
    for (uint32_t i = 0, at = first; i < RESOLVE_BATCH; i++, at += RESOLVE_THREADS)
      batch[i] = at < end ? writing->symbols[at] : 0;
    UNROLL
    for (uint32_t i = 0; i < RESOLVE_BATCH; i++)
      batch[i] = steps & FOR_GROUP ? symbol_for_group(writing, link, batch[i]) : batch[i];
    UNROLL
    for (uint32_t i = 0; i < RESOLVE_BATCH; i++)
      batch[i] = steps & AS_BYTES ? symbol_as_byte(writing, link, batch[i]) : batch[i];
    UNROLL
    for (uint32_t i = 0, at = first; i < RESOLVE_BATCH; i++, at += RESOLVE_THREADS) {
      if (at < end && steps & AS_BYTES) writing->output[at] = (uint8_t)batch[i];
      if (at < end && !(steps & AS_BYTES)) writing->symbols[at] = (uint16_t)batch[i];
    }
  }
}

STEP void link_resolve_tail(const struct writing *writing, struct link link, uint32_t thread) {
  if (link.has_references && link.begin > link.group_begin)
    span_resolve(writing, link, tail_begin(link.begin, link.end), link.end, thread, FOR_GROUP);
}

// `link` is any of the group's.
STEP void group_resolve_tail(const struct writing *writing, struct link link, uint32_t thread) {
  span_resolve(writing, link, tail_begin(link.group_begin, link.group_end), link.group_end, thread,
               AS_BYTES);
}

STEP void link_resolve_rest(const struct writing *writing, struct link link, uint32_t thread) {
  uint32_t tail = tail_begin(link.begin, link.end);
  uint32_t end = least(link.end, tail_begin(link.group_begin, link.group_end));
  span_resolve(writing, link, link.begin, tail, thread, FOR_GROUP | AS_BYTES);
  span_resolve(writing, link, tail, end, thread, AS_BYTES);
}
