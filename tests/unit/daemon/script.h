// A pass over a scripted source, with an operator that copies its span of CSV into batches.
//
// The test's thread takes the pass's turns, unless `on_workers` is set. Wherever the pass has
// dropped the lock, `meanwhile` can take more turns, as another worker would. So one thread plays
// out a race, and the same way each time.
#pragma once

#include "daemon/pass/pass.h"
#include "tests/unit/daemon/rig.h"

enum { MOST_INPUT = 512 };

enum point { AT_CLAIM, AT_FILL, AT_FINISH, AT_RUN };

// How the operator hands on the number of bytes that have been copied.
enum manner { PASSES_LATE, PASSES_EARLY, OFFERS, MANNERS };

// Each position may be NO_POSITION.
struct script {
  const char *input;
  size_t chunk_size;
  uint64_t range_begin, range_end;
  enum manner manner;
  bool on_workers;
  bool on_gpu;  // the CPU engine stands in for the card, so tasks park for their uploads
  bool has_decoder;

  uint64_t claim_fails_at, damage_at, run_fails_at;
  bool finish_fails;
  uint64_t fed;          // the source is blocked here
  uint64_t source_size;  // of the memory that a claim needs
  uint64_t blocks_at;    // the task that holds this lacks memory
  void (*meanwhile)(enum point point, uint64_t position);
};

// What has happened. Sets of chunks have a bit for each of the first 64.
struct outcome {
  char output[MOST_INPUT + 1];  // as the client has read it
  size_t output_size;
  _Atomic uint64_t placed;  // the chunks that have had both the carry and the operator's value
  uint64_t retired;         // how many
  uint64_t verified_up_to;
  atomic_int ends, started, released;
};

extern struct script script;
extern struct outcome outcome;
extern struct rig_job job;
extern struct program *csv;  // marks starts

void script_open(void);
void script_close(void);

// Sets a script in which nothing goes wrong.
void script_reset(const char *input, size_t chunk_size);
void script_start(void);

// Returns false if the pass wants no turn, or has all the workers that it may.
bool take_turn(void);

// Reads and releases the batches that have been delivered. False if there were none.
bool client_read(void);

// Runs the pass and its client to the end, and asserts that all has been given back.
struct pass_result script_finish(void);
