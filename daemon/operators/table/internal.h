// The inside of the table operator.
//
// A task lists and joins its rows as any operator on records does. It then takes them in runs, each
// of which the engine converts, and which becomes one batch: run.c. A batch is packed straight into
// its slot if it fits one, and else goes out in pieces.
#pragma once

#include "daemon/operators/table/format.h"

// Bytes of the result that still have to go into slots.
struct pending {
  const uint8_t *bytes;
  size_t size;
};

enum table_step { TABLE_FIND, TABLE_LIST, TABLE_JOIN, TABLE_CONVERT, TABLE_REPORT };

struct table_state {
  struct placement placement;
  enum table_step step;
  bool has_begun;
  struct round round;   // its verdict counts the rows that runs have taken
  size_t limit;         // of the round's rows that they may take
  bool stops_at_limit;  // as the row there is too long
  struct pending pending;
  struct held heap;  // for a run that the notes have no room for

  uint64_t list_density;  // that the next run is known to need
  bool is_too_dense;      // the row that stops the job has too much in its lists

  uint8_t reason;  // of the row that stops the job, or 0 if that is too long
  uint64_t row_count, bad_count, dropped_count, nulled_count, replaced_count;
};

struct table_operator {
  struct job_operator base;
  struct records records;
  struct table_reader *reader;
};

// run.c. The first takes the round's next rows.
enum progress run_take(struct table_reader *reader, struct task *task);
enum progress pending_write(struct sink *sink, struct task *task);
