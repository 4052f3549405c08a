// Whole records, for an operator that works on records and not on bytes.
//
// A task lists the spans of its chunk's records in its notes. If they are too many for that, it
// goes through its span in several rounds. The record that lies across two rounds is handed from
// one to the next by RELAY_OPERATOR, and is the first record of the round in which it ends. This is
// the only place that joins such a record, or that limits its size. A round has four steps:
//
//   round_list   in parallel: the engine lists the spans
//   round_join   in order, and brief: the open record comes in, and the next goes out
//   round_bytes  in parallel: the operator works on whole records
//   round_write  in parallel: good and bad records go to the streams that want them
#pragma once

#include "daemon/operators/operators.h"
#include "daemon/operators/records/one_line.h"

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

// Says what was expected and found in a bad record of the task's round. Calls go forward.
typedef void record_explainer(struct job_operator *op, struct task *task, size_t index,
                              char explanation[EXPLANATION_SIZE]);

// What a job's rounds share. The operator sets all but the last member.
struct records {
  struct job_operator *op;
  const struct runnable *spans;     // marks the records, whole
  const struct runnable *contents;  // marks them less their terminators, or is NULL
  size_t extra_lists;               // that the operator wants in each round
  uint64_t keep;                    // how much of a record that crosses rounds is kept, or 0
  uint32_t copies;       // of a long one that the operator will make, and that are charged with it
  size_t list_quarters;  // of a task's notes that the lists get, or 0 for all
  bool needs_lane;       // the operator has work for the engine after the join
  bool are_the_result;   // or else round_write writes only the bad ones
  record_explainer *explain;
  struct open_record open;  // belongs to the task whose turn it is in the relay
};

enum { MOST_EXTRA_LISTS = MAX_CHECKS };

// If any record is bad, round.tags has each one's enum fault, or 0.
struct verdict {
  size_t count, bad_count;  // of whole records, up to one that stops the job
  bool stops;               // record `count` fails the job
};

// How far round_write has come.
struct written {
  size_t outlet, next;
  uint64_t bytes;  // of record `next`
  struct one_line one_line;
};

// A copy of some bytes of a chunk that is only on a GPU.
struct excerpt {
  uint64_t position;
  uint8_t *bytes;
  size_t size;
};

// Starts as zeros. After the join, record i is marks 2i and 2i + 1 of both lists of spans, and a
// last start alone is the record that goes out open.
struct round {
  uint64_t begin, end;
  struct tally tally;
  uint64_t first_start;  // of a record that starts in it, or NO_POSITION; not with `needs_lane`
  struct list spans, contents, extra[MOST_EXTRA_LISTS];
  uint8_t *tags;      // a byte for each record, for the operator
  size_t room;        // of each list
  size_t lists_size;  // in bytes; the rest of the notes is the operator's

  struct excerpt ends[2];    // where the open records are likely to be
  struct open_record first;  // the one that came in open, once it is whole
  struct held last;          // room for the one that will go out

  struct verdict verdict;  // the operator's
  struct written written;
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

// The task's state begins with its placement.
enum progress round_write(struct round *round, const struct records *records, struct task *task);

static inline bool record_is_too_long(const struct records *records, uint64_t start, uint64_t end) {
  return end - start > records->op->setup->max_record_size;
}
void record_refuse(const struct records *records, uint64_t start, struct failure *failure);
void record_blame(uint64_t start, enum fault reason, const char *explanation,
                  struct failure *failure);

// Frees what it holds, and leaves zeros.
void round_clear(struct round *round);
void held_release(struct held *held);

// For scratch memory, once that is charged: room for `size` bytes, aligned to 64. Its bytes are
// lost.
bool held_make_room(struct held *held, size_t size, struct failure *failure);

// A build without 64-bit kernels writes narrow marks. This makes them wide, in place.
void marks_widen(uint64_t *marks, size_t count, uint32_t width);

// The seam is the part of a round in front of its first record start. Only that needs the round
// before it.
static inline uint64_t round_seam_end(const struct round *round) {
  return round->first_start == NO_POSITION ? round->end : round->first_start;
}
