// Checked splits: `cleave check`, and `split --invalid`.
//
// A check is a program that marks faults, and it can start afresh at any record's start. So each
// round checks all that follows its first start with no help from the round before it. Only the
// seam, which belongs to the record that came in open, is checked in order. Then each record gets
// its verdict (judge.c), and goes to the streams that want it.
#pragma once

#include "daemon/operators/records/records.h"

// A longer record is not kept just to say what is wrong with it.
#define MOST_EXPLAINED (4 * MIB)

// A fault in a record. Its position is that of the byte that it lies in.
struct found_fault {
  uint64_t position;
  uint8_t reason;  // enum fault, or 0
};

// How far one check has come in the open record.
struct open_check {
  struct found_fault fault;
  struct carry carry;
};

struct check {
  struct job_operator base;
  struct records records;  // its extra lists are the checks' faults
  const struct runnable *checks;
  struct open_check open[MAX_CHECKS];  // goes with records.open
};

enum check_step { CHECK_FIND, CHECK_LIST, CHECK_JOIN, CHECK_WRITE };

// Each check's place in its list of faults.
struct fault_cursor {
  size_t next[MAX_CHECKS];
};

struct check_state {
  struct placement placement;
  enum check_step step;
  struct round round;
  bool is_header;                    // the round is the header's
  struct carry carries[MAX_CHECKS];  // at the round's end, if a record starts in it
  struct found_fault stop_fault;     // of the record that stops the job, unless that is too long
  struct fault_cursor explained;
  uint64_t bad_count;  // in all of its rounds
  uint8_t reason;      // of the record that failed it
};

static inline struct found_fault list_fault(const struct list *list, size_t index) {
  uint8_t code = list->codes[index];
  return (struct found_fault){list->marks[index] - !!(code & FAULT_BEFORE), code & ~FAULT_BEFORE};
}

// The first fault from `start` up to `end`. Successive calls must go forward.
struct found_fault round_fault(const struct round *round, struct fault_cursor *cursor,
                               uint64_t start, uint64_t end);

// Sets the round's verdict and tags.
void round_judge(const struct check *check, struct check_state *state);

// Says what was expected and found in record `index`, which need not be whole.
void round_explain(const struct check *check, struct task *task, size_t index,
                   struct found_fault fault, char explanation[EXPLANATION_SIZE]);

// Whether a bad record's bytes, or all records', must be kept whole.
static inline bool check_holds_records(const struct operator_setup *setup) {
  return layout_has_records(setup->layout) || setup->check.rejects;
}
