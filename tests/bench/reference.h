// The right answer to each job, by plain loops that share no code with what is measured.
// They know only as much of a format as the benchmark's inputs use.
#pragma once

#include "tests/bench/digest.h"
#include "tests/bench/input.h"

// One block's turn through a reference.
struct pass {
  struct block block;
  const struct content *content;
  uint64_t entry;   // what the blocks before it come to, for a reference that has `advance`
  uint64_t effect;  // what the block does to that
  uint8_t *bytes;   // these two move on as they are written
  uint64_t *marks;
};

struct reference {
  void (*run)(struct pass *pass);
  // Where a block's answer depends on those before it: the entry of the next block.
  uint64_t (*advance)(uint64_t entry, uint64_t effect);
};

extern const struct reference DELIMITED_STARTS, STRIPPED_RECORDS, CSV_STARTS, LOG_STARTS;
extern const struct reference JSON_BRACKETS, JSONL_QUOTES, JSONL_MINIFY, JSONL_TOKENS;
extern const struct reference ELEMENT_STARTS, FLAWED_LINES, ONE_START;

struct answer reference_answer(const struct reference *reference, const struct input *input);

// The same for a client: offsets end with the input's size.
struct answer reference_client_answer(const struct reference *reference, const struct input *input);
