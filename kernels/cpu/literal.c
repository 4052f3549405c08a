// Splits at a delimiter that cannot overlap itself: a record starts wherever one has just ended.
#include "kernels/cpu/literal.h"

#include <string.h>

#include "kernels/cpu/delimiter.h"
#include "kernels/scalar.h"

static size_t find_starts(const struct table *table, struct tile *tile, bool starts_record,
                          const struct tile_output *out) {
  delimiter_mask(tile, table, tile->size);
  tile->masks[0] = (tile->masks[0] & ~1ULL) | starts_record;
  if (!out) return table->vector->count(tile->masks, blocks_for(tile->size));
  tile_list(tile, table->vector);
  table->vector->widen(tile->visits, tile->visit_count, tile->position, out->marks);
  return tile->visit_count;
}

// If the input changes during the search, occurrences can seem to overlap and outnumber the room.
static void list_ends(struct tile *tile, const struct table *table) {
  size_t most = tile->size / table->program->delimiter_size + 2;
  delimiter_list(tile, table);
  if (tile->visit_count > most) tile->visit_count = most;
}

// Where the record of the tile's delimiter number `index` ends. The first and the last delimiter
// can reach out of the tile, and then the end can belong to another.
struct cut {
  size_t offset;  // brought into the tile
  bool is_ours;
};

static inline struct cut cut_at(const struct tile *tile, size_t index, size_t stripped) {
  size_t end = tile->visits[index];
  if (end < stripped) return (struct cut){0, false};
  if (end - stripped > tile->size) return (struct cut){tile->size, false};
  return (struct cut){end - stripped, true};
}

static size_t write_spans(const struct tile *tile, size_t stripped, bool starts_record,
                          uint64_t *marks) {
  const uint64_t position = tile->position;
  marks[0] = position;
  size_t count = starts_record;
  for (size_t i = 0; i < tile->visit_count; i++) {
    struct cut cut = cut_at(tile, i, stripped);
    marks[count] = position + cut.offset;
    count += cut.is_ours;
    marks[count] = position + tile->visits[i];
    count += tile->visits[i] < tile->size;
  }
  return count;
}

static void write_records(const struct tile *tile, size_t stripped, const struct tile_output *out,
                          struct tally *tally) {
  size_t from = 0;
  size_t bytes = 0;
  size_t marks = 0;
  for (size_t i = 0; i < tile->visit_count; i++) {
    struct cut cut = cut_at(tile, i, stripped);
    size_t size = cut.offset > from ? cut.offset - from : 0;
    if (stripped) memcpy(out->bytes + bytes, tile->data + from, size);
    bytes += size;
    out->marks[marks] = out->byte_base + bytes;
    marks += cut.is_ours;
    from = tile->visits[i];
  }
  size_t rest = from < tile->size ? tile->size - from : 0;
  if (stripped) memcpy(out->bytes + bytes, tile->data + from, rest);
  if (!stripped) memcpy(out->bytes, tile->data, tile->size);
  tally->bytes = bytes + rest;
  tally->marks = marks;
}

struct tally literal_tile(const struct table *table, struct tile *tile, struct carry carry,
                          const struct tile_output *out) {
  const struct program *program = table->program;
  const bool starts_record = carry.state == program->literal.between;
  const size_t stripped = program->literal.strip ? program->delimiter_size : 0;
  struct tally tally = {.carry = carry, .last_start = NO_POSITION};
  if (program->literal.shape == LITERAL_STARTS) {
    tally.marks = find_starts(table, tile, starts_record, out);
  } else if (program->literal.shape == LITERAL_SPANS) {
    list_ends(tile, table);
    tally.marks = write_spans(tile, stripped, starts_record, out->marks);
  } else {
    list_ends(tile, table);
    write_records(tile, stripped, out, &tally);
  }
  // The state after a byte does not depend on the state before it.
  tally.carry.position += tile->size - 1;
  tally.carry.state = scalar_rule_at(program, tile->chunk, tally.carry)->next;
  tally.carry.position++;
  return tally;
}
