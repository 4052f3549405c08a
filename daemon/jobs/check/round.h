// Checked splits: `cleave check`, and `split --invalid`.
//
// A check starts afresh at any record's start, so each chunk checks all that follows its first
// start with no help from the chunk before it. Only the record that lies across the two needs them
// in order. A task goes through its window in rounds, and nearly always in one:
//
//   survey  in parallel: the engine lists the records' spans and the checks' faults
//   join    in order, and brief: the record that came in open is checked, and the next is handed on
//   judge   in parallel: each record gets its verdict
//   sift    in parallel: records go to the streams that want them
#pragma once

#include "daemon/jobs/options.h"

// A fault in a record. Its position is that of the byte that it lies in.
struct flaw {
  uint64_t position;
  uint8_t reason;  // enum fault, or 0
};

// The bytes of a record that began in an earlier round.
struct held {
  uint8_t *bytes;
  size_t size, capacity;
};

// What each round hands to the next. It belongs to the task whose place gate is open.
struct joint {
  bool is_open;                 // a record has begun and not ended; the rest is about that one
  uint64_t start, content_end;  // the second may be NO_POSITION
  struct flaw flaws[MAX_CHECKS];
  struct carry carries[MAX_CHECKS];
  struct held held;
};

// What a job's rounds share.
struct checking {
  struct joint joint;
  _Atomic uint64_t reach;       // how much input is likely to fit in one round's lists
  _Atomic uint64_t held_size;   // of all that is held, for the budget
  _Atomic uint64_t *user_held;  // the same for all jobs of the user
};

// Marks, with room for a few more at each end. Those of a check have a fault code each.
struct list {
  uint64_t *marks;
  uint8_t *codes;
  size_t count;
};

enum round_phase { ROUND_NEW, ROUND_SURVEYED, ROUND_JUDGED };

struct round {
  enum round_phase phase;
  bool drops_end, drops_content_end;  // at a range's first edge, where the record before it ends

  // From the survey. After the join, record i is marks 2i and 2i + 1 of both lists of spans.
  uint64_t begin, end;
  bool is_final;  // the job's records end with it
  struct tally tally;
  struct list spans, contents, faults[MAX_CHECKS];
  uint64_t first_start;  // or NO_POSITION
  struct carry carries[MAX_CHECKS];
  const uint8_t *bytes;  // those from `begin` on, in host memory, if the job holds records

  struct held held;  // from the join: the first record's bytes in front of `begin`

  // From the judge.
  size_t count, bad_count;  // of whole records, up to one that stops the job
  uint8_t *reasons;         // for each of them, if any is bad
  bool stops;               // record `count` fails the job
  uint8_t stop_reason;      // its fault, or 0 if it is too long to hold

  // How far the sift has come.
  size_t outlet, next;
  uint64_t written;  // of record `next`
};

struct job;
struct stint;

// The memory that each task needs for its lists, beside a chunk of the usual size.
size_t check_notes_size(size_t chunk_size);

// The steps of a round. Those that return false have failed the task, or found no slot.
bool round_survey(struct stint *stint);
bool round_join(struct stint *stint);
void round_judge(const struct job *job, struct round *round);
bool round_sift(struct stint *stint);

// Where the part of the round that needs the round before it ends.
static inline uint64_t round_seam_end(const struct round *round) {
  return round->first_start == NO_POSITION ? round->end : round->first_start;
}

static inline struct flaw list_flaw(const struct list *list, size_t index) {
  uint8_t code = list->codes[index];
  return (struct flaw){list->marks[index] - !!(code & FAULT_BEFORE), code & ~FAULT_BEFORE};
}

void held_release(struct checking *checking, struct held *held);
