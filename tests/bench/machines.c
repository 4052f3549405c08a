// The seeded machines. The permutations are maps `factor * state + term` modulo 256: an engine sees
// only a table, but the reference can sum up a block in two bytes.
#include "tests/bench/machines.h"

#include <stdio.h>

enum { CLASSES = 16, CLASS_SIZE = 256 / CLASSES, MERGING_STATES = 64, PERMUTING_STATES = 256 };

struct table {
  uint8_t next[256][CLASSES];
  bool copies[256][CLASSES];
};

static struct table merging, permuting;

__attribute__((constructor)) static void tables_fill(void) {
  struct random random = {1};
  for (int kind = 0; kind < CLASSES; kind++) {
    uint64_t factor = random_next(&random) | 1, term = random_next(&random);
    for (int state = 0; state < 256; state++) {
      merging.next[state][kind] = random_below(&random, MERGING_STATES);
      merging.copies[state][kind] = random_percent(&random, 25);
      permuting.next[state][kind] = (uint8_t)(factor * state + term);
      permuting.copies[state][kind] = random_percent(&random, 25);
    }
  }
}

static char *table_text(const struct table *table, int states) {
  char *text = NULL;
  size_t size;
  FILE *stream = must_have(open_memstream(&text, &size));
  for (int state = 0; state < states; state++) {
    for (int kind = 0; kind < CLASSES; kind++) {
      fprintf(stream, "s%d [\\x%02x-\\x%02x] s%d%s\n", state, kind * CLASS_SIZE,
              (kind + 1) * CLASS_SIZE - 1, table->next[state][kind],
              table->copies[state][kind] ? " $" : "");
    }
  }
  fclose(stream);
  return must_have(text);
}

char *merging_machine_text(void) {
  return table_text(&merging, MERGING_STATES);
}

char *permuting_machine_text(void) {
  return table_text(&permuting, PERMUTING_STATES);
}

// The effect is where the block takes the entry state, and in the next byte the state after that.
static void table_run(const struct table *table, struct pass *pass) {
  struct block block = pass->block;
  uint8_t *out = pass->bytes;
  uint8_t state = pass->entry, neighbour = pass->entry + 1;
  for (size_t at = 0; at < block.size; at++) {
    int kind = block.data[at] / CLASS_SIZE;
    *out = block.data[at];
    out += table->copies[state][kind];
    state = table->next[state][kind];
    neighbour = table->next[neighbour][kind];
  }
  pass->bytes = out;
  pass->effect = state | neighbour << 8;
}

static void merging_run(struct pass *pass) {
  table_run(&merging, pass);
}

// All paths merge within some hundred bytes, so a block ends the same from any entry.
static uint64_t merging_advance(uint64_t entry, uint64_t effect) {
  (void)entry;
  return (uint8_t)effect;
}

static void permuting_run(struct pass *pass) {
  table_run(&permuting, pass);
}

// Where states 0 and 1 end up gives the whole map.
static uint64_t permuting_advance(uint64_t entry, uint64_t effect) {
  uint8_t term = (uint8_t)effect, factor = (uint8_t)((effect >> 8) - term);
  return (uint8_t)(factor * entry + term);
}

const struct reference MERGING_MACHINE = {merging_run, merging_advance};
const struct reference PERMUTING_MACHINE = {permuting_run, permuting_advance};
