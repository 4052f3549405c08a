// What a stretch of input has produced, and the scraps of output that are made outside the engines.
#pragma once

#include "daemon/jobs/check/round.h"
#include "daemon/jobs/ring.h"

struct yield {
  struct tally tally;
  struct slot_list slots;  // batches that wait for those of earlier chunks
  uint64_t bad_count;
  struct flaw culprit;  // the start of a checked record that failed the job, or NO_POSITION
};

// The output of one rule: at a range's edge, or at the end of the input.
struct scrap {
  struct tally tally;
  uint8_t bytes[RULE_MAX_OUTPUT];
  uint64_t marks[RULE_MAX_OUTPUT + 1];  // those in the output count from bytes[0]
};

void yield_init(struct yield *yield);

// Adds the tally of what came next; and that of a run before the range, whose output is no one's.
void yield_add(struct yield *yield, const struct tally *next);
void yield_add_vetted(struct yield *yield, const struct tally *next);

struct output scrap_output(struct scrap *scrap);
void scrap_drop_first_mark(struct scrap *scrap);

// A scrap of one mark.
struct scrap scrap_of_mark(uint64_t mark, struct carry carry);

// Writes the marks as values, each plus `base`. Fails if one is too large for the width.
bool scrap_write_values(const struct scrap *scrap, uint64_t base, uint32_t width, uint8_t *values,
                        struct failure *failure);
