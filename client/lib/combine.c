// Combines the summaries of ranges into each range's starting carry. It needs no daemon.
#include <inttypes.h>
#include <stdlib.h>

#include "client/lib/client.h"

enum {
  STORED_VERSION = 2,
  MAX_CARRY_SIZE = 66,  // six fields, each a tag and at most ten bytes
};

static bool summary_is_whole(const Cleave__Wire__StoredSummary *summary) {
  size_t states = summary->next.len;
  if (!summary->has_fingerprint || summary->end < summary->begin || states == 0 ||
      summary->n_counter != states || summary->resets.len != states) {
    return false;
  }
  for (size_t state = 0; state < states; state++) {
    if (summary->next.data[state] >= states) return false;
  }
  return true;
}

static bool summary_check(const Cleave__Wire__StoredSummary *summary, size_t index,
                          struct cleave_error *error) {
  if (summary && summary->version > STORED_VERSION) {
    return error_set(error, CLEAVE_ERROR_USAGE,
                     "summary %zu has version %" PRIu32 ", and this library reads up to version %d",
                     index, summary->version, STORED_VERSION);
  }
  if (summary && summary->version > 0 && summary_is_whole(summary)) return true;
  return error_set(error, CLEAVE_ERROR_USAGE, "summary %zu is damaged, or is no summary", index);
}

static bool carry_advance(Cleave__Wire__StoredCarry *carry,
                          const Cleave__Wire__StoredSummary *summary, size_t index,
                          struct cleave_error *error) {
  if (carry->position == CLEAVE_TO_END) {
    return error_set(
        error, CLEAVE_ERROR_USAGE,
        "summary %zu reaches to the end of its input, so summary %zu cannot follow it: "
        "the summaries must be of adjoining ranges of one input, not of separate inputs",
        index - 1, index);
  }
  if (summary->fingerprint != carry->fingerprint || carry->state >= summary->next.len) {
    return error_set(error, CLEAVE_ERROR_USAGE,
                     "summary %zu is of other options or another input than summary 0", index);
  }
  if (summary->begin != carry->position) {
    return error_set(error, CLEAVE_ERROR_USAGE,
                     "summary %zu begins at %" PRIu64 ", not %" PRIu64
                     ": the ranges must follow one another from 0, with no gap or overlap",
                     index, summary->begin, carry->position);
  }
  int64_t base = summary->resets.data[carry->state] ? 0 : carry->counter;
  if (__builtin_add_overflow(base, summary->counter[carry->state], &carry->counter)) {
    return error_set(error, CLEAVE_ERROR_USAGE, "summary %zu is damaged", index);
  }
  carry->state = summary->next.data[carry->state];
  carry->position = summary->end;
  return true;
}

static struct cleave_bytes carry_store(const Cleave__Wire__StoredCarry *carry, uint8_t *room) {
  return (struct cleave_bytes){room, cleave__wire__stored_carry__pack(carry, room)};
}

// The carries' bytes go behind the array of them.
static bool carries_fill(struct cleave_bytes *carries, const struct cleave_bytes *summaries,
                         size_t count, struct arena *arena, struct cleave_error *error) {
  uint8_t *room = (uint8_t *)(carries + count + 1);
  Cleave__Wire__StoredCarry carry = CLEAVE__WIRE__STORED_CARRY__INIT;
  carry.has_version = carry.has_fingerprint = carry.has_position = true;
  carry.has_state = carry.has_counter = carry.has_whole = carry.whole = true;

  for (size_t i = 0; i < count; i++, room += MAX_CARRY_SIZE) {
    const Cleave__Wire__StoredSummary *summary = NULL;
    if (summaries[i].data) {
      summary = arena_unpack(arena, &cleave__wire__stored_summary__descriptor, summaries[i].data,
                             summaries[i].size);
    }
    if (!summary_check(summary, i, error) || !summary) return false;
    if (i == 0) carry.fingerprint = summary->fingerprint;
    carry.version = summary->version;
    carries[i] = carry_store(&carry, room);
    if (!carry_advance(&carry, summary, i, error)) return false;
  }
  carries[count] = carry_store(&carry, room);
  return true;
}

struct cleave_bytes *cleave_combine(const struct cleave_bytes *summaries, size_t count,
                                    struct cleave_error *error) {
  if (!summaries || count == 0) {
    error_set(error, CLEAVE_ERROR_USAGE, "there are no summaries to combine");
    return NULL;
  }
  struct cleave_bytes *carries = calloc(count + 1, sizeof *carries + MAX_CARRY_SIZE);
  if (!carries) {
    error_no_memory(error);
    return NULL;
  }
  struct arena arena = {0};
  bool filled = carries_fill(carries, summaries, count, &arena, error);
  arena_destroy(&arena);
  if (filled) return carries;
  free(carries);
  return NULL;
}
