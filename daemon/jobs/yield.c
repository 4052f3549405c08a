#include "daemon/jobs/yield.h"

#include <string.h>

void yield_init(struct yield *yield) {
  yield->tally = (struct tally){.last_start = NO_POSITION};
  yield->bad_count = 0;
  yield->culprit = (struct flaw){.position = NO_POSITION};
  STAILQ_INIT(&yield->slots);
}

void yield_add_vetted(struct yield *yield, const struct tally *next) {
  struct tally *tally = &yield->tally;
  if (next->carry.position >= tally->carry.position || next->failed) tally->carry = next->carry;
  if (next->last_start != NO_POSITION) tally->last_start = next->last_start;
  tally->failed = next->failed;
  tally->reason = next->reason;
}

void yield_add(struct yield *yield, const struct tally *next) {
  yield_add_vetted(yield, next);
  yield->tally.bytes += next->bytes;
  yield->tally.marks += next->marks;
}

struct output scrap_output(struct scrap *scrap) {
  return (struct output){
      .bytes = scrap->bytes,
      .byte_room = sizeof scrap->bytes,
      .marks = scrap->marks,
      .mark_room = sizeof scrap->marks / sizeof scrap->marks[0],
      .mark_width = sizeof scrap->marks[0],
  };
}

void scrap_drop_first_mark(struct scrap *scrap) {
  if (scrap->tally.marks == 0) return;
  scrap->tally.marks--;
  memmove(scrap->marks, scrap->marks + 1, scrap->tally.marks * sizeof scrap->marks[0]);
}

struct scrap scrap_of_mark(uint64_t mark, struct carry carry) {
  return (struct scrap){
      .tally = {.carry = carry, .marks = 1, .last_start = NO_POSITION},
      .marks = {mark},
  };
}

bool scrap_write_values(const struct scrap *scrap, uint64_t base, uint32_t width, uint8_t *values,
                        struct failure *failure) {
  for (size_t i = 0; i < scrap->tally.marks; i++) {
    uint64_t value = base + scrap->marks[i];
    if (!value_fits(value, width, failure)) return false;
    value_set(values, width, i, value);
  }
  return true;
}
