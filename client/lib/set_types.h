// The rounds in which a set of files comes to one schema. Each round runs a job for each file.
//
//   survey -> write
//   sample -> guess -> end, or from the first news on survey -> write       for a whole table
//
// A job is told the news that earlier files have had so far, and gives its own. They are kept in
// the files' order, so the outcome does not depend on which job was told what.
#pragma once

#include "client/lib/job.h"

struct set_types {
  Cleave__Wire__SetStep step;  // of the jobs that start now; none unless the result is a table
  uint8_t *known;
  size_t size, room;
  void *facts;    // a tree of those in `known`
  char *warning;  // about the columns, while a guess holds; or NULL

  bool has_schema;       // this round's has been passed on
  uint64_t schema_left;  // bytes of the head's schema that are still to come
  bool has_head_begun, drops_schema;
};

void set_types_destroy(struct set_types *types);

// Each returns how many of the `count` files the round reads, or 0 if none is left.
size_t set_types_begin(struct set_types *types, const Cleave__Wire__Options *options, size_t count);
size_t set_types_next_round(struct set_types *types, size_t count);

// Whether the caller gets the batches of this round.
bool set_types_deliver(const struct set_types *types);

// Whether a batch of the head's job is part of a schema that an earlier file has given.
bool set_types_repeats(struct set_types *types, const struct cleave_batch *batch);

// Takes the news of the head's job, which has succeeded.
bool set_types_learn(struct set_types *types, struct cleave_job *job, struct cleave_error *error);

// Points the options at the step and at all that is known.
void set_types_to_wire(const struct set_types *types, Cleave__Wire__Options *options);
