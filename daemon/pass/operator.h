// An operator computes something from each chunk of a pass. The pass knows nothing else of it.
#pragma once

#include "daemon/pass/task.h"

struct chunk_operator;

struct operator_type {
  size_t state_size;  // of task->state, which starts as zeros

  // Runs on any worker, beside other tasks, without the lock. It is called again after
  // PROGRESS_BLOCKED, which it returns only where a call below it has said so. The task has failed
  // if its failure is set or its tally has failed, whatever this returns.
  enum progress (*run)(struct chunk_operator *op, struct task *task);

  // These two may be NULL. The first frees what the state holds, once: after the last run, or when
  // the task is dropped. The second is called in the chunks' order, with the lock held, up to the
  // first that fails.
  void (*release)(struct chunk_operator *op, struct task *task);
  void (*retire)(struct chunk_operator *op, const struct task *task);

  bool is_stateless;  // it needs no carry, so its pass ends exactly at the range's end
  bool has_notes;     // it needs task->notes
};

// The first member of each operator's own struct.
struct chunk_operator {
  const struct operator_type *type;
  bool reads_on_host;             // it needs task->host_data even if the input is on a GPU
  bool counts_lines;              // it calls task_line_at
  bool never_parks;               // since later tasks wait for each one to be counted
  uint32_t chunk_factor;          // unless it is 0, chunks are so many times the usual size
  uint32_t notes_quarters;        // unless it is 0, notes are so many quarters of a chunk
  _Atomic uint64_t most_input;    // unless it is 0, later chunks are no larger
  atomic_bool holds_long_record;  // so the pass keeps a chunk's pages for the next
};
