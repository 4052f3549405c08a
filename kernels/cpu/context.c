// Finds contexts. A vector search gives the few places worth a look, and plain code does the rest.
#include "kernels/cpu/context.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/delimiter.h"

static void prepare_run(struct table *table, uint32_t index, uint8_t *matches) {
  const struct pattern_run *run = &table->program->pattern.runs[index];
  const struct byte_set *sets = &table->program->pattern.sets[run->first];
  for (int byte = 0; byte < 256; byte++) {
    for (uint32_t depth = 0; depth < FILTER_DEPTH; depth++) {
      bool fits = depth >= run->length || byte_set_has(&sets[depth], byte);
      table->filters[index / 64].runs[depth][byte] |= (uint64_t)fits << index % 64;
    }
    if (!run->begins_line && byte_set_has(sets, byte)) matches[byte] |= MATCH_SELF;
    if (run->begins_line && (byte == '\n' || byte == '\r')) matches[byte] |= MATCH_NEXT;
  }
}

bool context_prepare(struct table *table) {
  const struct program *program = table->program;
  for (uint32_t i = 0; i < program->plane_count; i++) {
    table->has_context |= program->planes[i].kind != PLANE_COUNTER;
  }
  if (!table->has_context) return true;
  uint8_t matches[256];
  memset(matches, MATCH_NEXT | MATCH_PREVIOUS, sizeof matches);
  matches[0] = 0;
  nibble_set_build(&table->nonzero, matches);
  if (program->pattern.run_count == 0) return true;

  table->filters = calloc((program->pattern.run_count + 63) / 64, sizeof *table->filters);
  if (!table->filters) return false;
  memset(matches, 0, sizeof matches);
  for (uint32_t run = 0; run < program->pattern.run_count; run++) prepare_run(table, run, matches);
  nibble_set_build(&table->run_starts, matches);
  return true;
}

// For a run that has passed the filter.
static bool run_matches(const struct pattern *pattern, const struct pattern_run *run,
                        const struct tile *tile, uint32_t offset) {
  const uint8_t *bytes = tile->data + offset;
  size_t left = tile->size + tile->after - offset;
  if (run->length > left) return false;
  if (run->ends_input && !(tile->chunk->ends && run->length == left)) return false;
  if (run->begins_line && tile->before + offset > 0 && bytes[-1] != '\n' && bytes[-1] != '\r') {
    return false;
  }
  for (uint32_t i = FILTER_DEPTH; i < run->length; i++) {
    if (!byte_set_has(&pattern->sets[run->first + i], bytes[i])) return false;
  }
  return true;
}

static bool pattern_matches(const struct table *table, const struct tile *tile, uint32_t offset) {
  const struct pattern *pattern = &table->program->pattern;
  for (uint32_t first = 0; first < pattern->run_count; first += 64) {
    uint64_t runs = UINT64_MAX;
#pragma GCC unroll 4
    for (uint32_t depth = 0; depth < FILTER_DEPTH; depth++) {
      runs &= table->filters[first / 64].runs[depth][tile->data[offset + depth]];
    }
    for (; runs; runs &= runs - 1) {
      if (run_matches(pattern, &pattern->runs[first + __builtin_ctzll(runs)], tile, offset)) {
        return true;
      }
    }
  }
  return false;
}

static void add_pattern(struct tile *tile, const struct table *table, uint8_t weight) {
  table->vector->match_bytes(tile->data, blocks_for(tile->size), &table->run_starts, tile->masks);
  tile->masks[0] |= 1;
  tile_list(tile, table->vector);
  for (size_t i = 0; i < tile->visit_count; i++) {
    if (pattern_matches(table, tile, tile->visits[i]))
      tile->own_contexts[tile->visits[i]] += weight;
  }
}

// `weights` says what each kind of plane adds to a symbol.
static void add_delimiters(struct tile *tile, const struct table *table, const uint8_t *weights) {
  const int64_t length = table->program->delimiter_size;
  const int64_t size = tile->size;
  const uint8_t starts = weights[PLANE_DELIMITER_STARTS];
  const uint8_t covers = weights[PLANE_DELIMITER_COVERS];
  const uint8_t ends = weights[PLANE_DELIMITER_ENDS];
  delimiter_list(tile, table);
  const size_t count = tile->visit_count;
  uint8_t *contexts = tile->own_contexts;
  int64_t covered = 0;
  for (size_t i = 0; i < count; i++) {
    int64_t end = tile->visits[i];
    int64_t start = end - length;
    if (covers) {
      if (covered < start) covered = start;
      for (; covered < end && covered < size; covered++) contexts[covered] += covers;
    }
    if (start >= 0) contexts[start] += starts;
    if (end <= size) contexts[end - 1] += ends;
  }
}

void context_find(struct tile *tile, const struct table *table) {
  if (!table->has_context) return;
  tile->contexts = tile->own_contexts;

  const struct program *program = table->program;
  uint8_t weights[PLANE_COUNTER + 1] = {0};
  for (uint32_t i = 0; i < program->plane_count; i++) {
    weights[program->planes[i].kind] += program->class_count << i;
  }
  memset(tile->own_contexts, 0, blocks_for(tile->size) * BLOCK);
  if (weights[PLANE_PATTERN]) add_pattern(tile, table, weights[PLANE_PATTERN]);
  if (weights[PLANE_DELIMITER_STARTS] || weights[PLANE_DELIMITER_COVERS] ||
      weights[PLANE_DELIMITER_ENDS]) {
    add_delimiters(tile, table, weights);
  }
}
