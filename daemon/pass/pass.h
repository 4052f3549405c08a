// A pass: one reading of a source, with each chunk as a task for an operator.
//
// Chunks are claimed in order, filled and run side by side, and retired in order. Retiring adds up
// their tallies and lets their batches go to the client. The first task that fails ends the pass,
// and those behind it are dropped, so what has been delivered is always a prefix of the result.
#pragma once

#include "daemon/memory/pages.h"
#include "daemon/pass/operator.h"
#include "daemon/sources/source.h"

// What all the passes of one job have in common. It must outlive them.
struct pass_context {
  struct group *group;
  struct holder *holder;  // is woken when a pass is over; its waker must call pass_wake_locked
  struct devices *devices;
  struct page_pool *cpu_pages, *gpu_pages;
  struct share *share;

  // With the lock held, after each claim: the events, if any, for the completion.
  unsigned (*note_claim)(struct pass_context *context, uint64_t retired_up_to);
  struct completion *completion;
  unsigned batch_event;
};

// Finishes each batch in order, with the lock held, and returns its size. 0 drops it.
struct batch_joiner {
  size_t (*join)(struct batch_joiner *joiner, struct batch *batch);
};

struct pass_setup {
  struct chunk_operator *op;
  struct batch_joiner *joiner;  // NULL if the operator takes no slots
  struct source *source;        // at its beginning, if it cannot seek
  const struct head *head;
  bool on_device;   // the source's bytes are in place on `gpu`
  struct gpu *gpu;  // NULL for the CPU
  uint64_t shift;   // added to the source's positions
  uint32_t lookahead;
  size_t chunk_size;  // 0 for the usual; either is less when memory is short

  const struct runnable *main;    // whose carry goes from chunk to chunk
  const struct runnable *starts;  // finds a range's edges
  struct carry carry;             // where the pass begins; earlier bytes are read past if need be
  uint64_t record_start;          // of the record that is open there, or NO_POSITION
  uint64_t range_begin, range_end;
  bool vets;     // the bytes in front of the range are run too, and a failure there counts
  bool goes_on;  // more input follows, in another job
  bool counts_lines;
  bool offloads;       // the source may put any chunk on `gpu`
  bool is_slow;        // one core feeds the pass, so it needs little memory
  bool has_decoder;    // a claim decodes the chunk
  bool is_unverified;  // the source need not vouch for what was read
};

struct pass_result {
  struct tally total;
  struct failure failure;
  uint64_t blamed;       // the position of the record or byte that failed it, or NO_POSITION
  uint64_t blamed_line;  // its line from 1, or 0 if lines were not counted
  uint64_t lines;        // if they were counted: the line ends in front of where it ended
  uint64_t read_up_to;
  struct carry carry;  // where it ended
};

struct pass;

struct pass *pass_create(struct pass_context *context, struct failure *failure);
void pass_destroy(struct pass *pass);

// For a pass that is not running. If the holder is stopped, it ends early.
void pass_start(struct pass *pass, const struct pass_setup *setup);
bool pass_is_running(const struct pass *pass);
const struct pass_result *pass_result(const struct pass *pass);

// For wakers. Does nothing and returns false if it is not running.
bool pass_wake_locked(struct pass *pass);
