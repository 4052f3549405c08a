// Whole records, for an operator that works on records and not on bytes.
//
// A task lists the spans of its chunk's records in its notes. If they are too many for that, it
// goes through its span in several rounds. The record that lies across two rounds is handed from
// one to the next by RELAY_OPERATOR, and is the first record of the round in which it ends. This is
// the only place that joins such a record, or that limits its size. A round has three steps:
//
//   round_list   in parallel: the engine lists the spans
//   round_join   in order, and brief: the open record comes in, and the next goes out
//   round_bytes  in parallel: the operator works on whole records
#pragma once

#include "daemon/operators/operators.h"

// Marks in the task's notes, with room for a few more at each end, and a byte for each.
struct list {
  uint64_t *marks;
  uint8_t *codes;
  size_t count;
};

// A record's first bytes, up to `records.keep` of them. With no capacity, they are borrowed.
struct held {
  uint8_t *bytes;
  size_t size, capacity;
  struct charge charge;
};

struct open_record {
  bool is_open;
  uint64_t start, content_end;  // the second may be NO_POSITION
  uint64_t line;                // if the operator counts lines
  struct held held;
};

// What a job's rounds share. The operator sets all but the last member.
struct records {
  struct job_operator *op;
  const struct runnable *spans;     // marks the records, whole
  const struct runnable *contents;  // marks them less their terminators, or is NULL
  size_t extra_lists;               // that the operator wants in each round
  uint64_t keep;                    // how much of a record that crosses rounds is kept, or 0
  struct open_record open;          // belongs to the task whose turn it is in the relay
};

enum { MOST_EXTRA_LISTS = MAX_CHECKS };

// Starts as zeros. After the join, record i is marks 2i and 2i + 1 of both lists of spans, and a
// last start alone is the record that goes out open.
struct round {
  uint64_t begin, end;
  struct tally tally;
  uint64_t first_start;  // of a record that starts in it, or NO_POSITION
  struct list spans, contents, extra[MOST_EXTRA_LISTS];
  uint8_t *tags;  // a byte for each record, for the operator
  size_t room;    // of each list

  struct open_record first;  // the one that came in open, once it is whole
  struct held last;          // room for the one that will go out
};

enum fit { FITS, OVERFLOWS, FIT_FAILED };

// Lists the next part of the task's span. If this or a list of the operator's overflows, call
// round_shrink and begin again; else round_settle. Both tune the size of later chunks.
enum fit round_list(struct round *round, const struct records *records, struct task *task);
void round_shrink(const struct round *round, const struct records *records);
void round_settle(const struct round *round, const struct records *records);

// Runs a program over a span, up to its failure, and adds its marks to a list of the round.
enum fit list_fill(struct list *list, const struct round *round, struct task *task,
                   const struct runnable *runnable, struct span span, struct tally *total);
void list_prepend(struct list *list, uint64_t mark, uint8_t code);

// Lays out a round with empty lists at `position`.
void round_lay_out(struct round *round, const struct records *records, struct task *task,
                   uint64_t position);

// Waits for the task's turn, and for the memory that the join will need. The turn lasts until
// round_pass_on, and meanwhile the operator may hand on state of its own.
enum progress round_await(struct round *round, struct records *records, struct task *task);
bool round_join(struct round *round, struct records *records, struct task *task);
void round_pass_on(const struct round *round, struct task *task);

// The bytes from `from` to `to` of a whole record, on the host. NULL if they were not kept.
const uint8_t *round_bytes(const struct round *round, const struct task *task, uint64_t from,
                           uint64_t to);
uint64_t round_line(const struct round *round, struct task *task, uint64_t start);

static inline bool record_is_too_long(const struct records *records, uint64_t start, uint64_t end) {
  return end - start > records->op->setup->max_record_size;
}
void record_refuse(const struct records *records, uint64_t start, struct failure *failure);

// Frees what it holds, and leaves zeros.
void round_clear(struct round *round);
void held_release(struct held *held);

// The seam is the part of a round in front of its first record start. Only that needs the round
// before it.
static inline uint64_t round_seam_end(const struct round *round) {
  return round->first_start == NO_POSITION ? round->end : round->first_start;
}
