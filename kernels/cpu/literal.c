// A record starts wherever the delimiter has just ended.
#include "kernels/cpu/literal.h"

#include "kernels/scalar.h"

struct tally literal_tile(const struct table *table, struct tile *tile, struct carry carry,
                          const struct sink *sink) {
  const struct program *program = table->program;
  const struct vector *vector = table->vector;
  const size_t length = program->delimiter_size;
  const size_t blocks = blocks_for(tile->size);
  vector->find(tile->data - length, blocks, program->delimiter, length, tile->masks);
  // The padding in front of the input holds no delimiter.
  for (size_t at = 0; at + tile->before < length; at++) {
    tile->masks[at / BLOCK] &= ~(1ULL << at % BLOCK);
  }
  tile->masks[0] = (tile->masks[0] & ~1ULL) | (carry.state == program->literal.between);

  struct tally tally = {.carry = carry, .last_start = NO_POSITION};
  if (sink) {
    tile_list(tile, vector);
    tally.marks = tile->visit_count;
    vector->widen(tile->visits, tally.marks, tile->position, sink->marks);
  } else {
    tile_trim_masks(tile);
    tally.marks = vector->count(tile->masks, blocks);
  }
  // The state after a byte does not depend on the state before it.
  tally.carry.position += tile->size - 1;
  tally.carry.state = scalar_rule_at(program, tile->chunk, tally.carry)->next;
  tally.carry.position++;
  return tally;
}
