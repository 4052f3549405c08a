// Hashes all that gives a draft's carries their meaning. Users store the result in summaries, so
// it goes by values and not by memory layout, and any change here makes those summaries unusable.
#include "kernels/machine/draft.h"

// FNV-1a on whole numbers, with a shift that brings the high bits down again.
static uint64_t hash_add(uint64_t hash, uint64_t number) {
  hash = (hash ^ number) * 0x100000001b3;
  return hash ^ hash >> 29;
}

static uint64_t hash_bytes(uint64_t hash, const uint8_t *bytes, size_t size) {
  hash = hash_add(hash, size);
  for (size_t i = 0; i < size; i++) hash = hash_add(hash, bytes[i]);
  return hash;
}

static uint64_t hash_set(uint64_t hash, const struct byte_set *set) {
  for (int word = 0; word < 8; word++) hash = hash_add(hash, set->words[word]);
  return hash;
}

static uint64_t hash_planes(uint64_t hash, const struct draft *draft) {
  hash = hash_add(hash, draft->plane_count);
  for (uint32_t i = 0; i < draft->plane_count; i++) {
    const struct plane *plane = &draft->planes[i];
    hash = hash_add(hash_add(hash, plane->kind), plane->modulus);
    hash = hash_add(hash_add(hash, plane->low), plane->high);
  }
  return hash;
}

static uint64_t hash_pattern(uint64_t hash, const struct pattern *pattern) {
  for (uint32_t i = 0; i < pattern->run_count; i++) {
    const struct pattern_run *run = &pattern->runs[i];
    hash = hash_add(hash_add(hash_add(hash, run->length), run->begins_line), run->ends_input);
    for (uint32_t j = 0; j < run->length; j++)
      hash = hash_set(hash, &pattern->sets[run->first + j]);
  }
  return hash;
}

static uint64_t hash_steps(uint64_t hash, const struct draft *draft) {
  for (size_t i = 0; i < draft->state_count * draft_width(draft); i++) {
    const struct step *step = &draft->steps[i];
    hash = hash_add(hash, step->next | (uint64_t)step->copies << 16 | (uint64_t)step->events << 32 |
                              (uint64_t)step->counter << 40);
    hash = hash_bytes(hash, step->text, step->size);
  }
  return hash;
}

uint64_t draft_fingerprint(const struct draft *draft) {
  uint64_t hash = hash_add(0xcbf29ce484222325, draft->state_count);
  hash = hash_planes(hash, draft);
  hash = hash_bytes(hash, draft->delimiter.data, draft->delimiter.size);
  hash = hash_pattern(hash, &draft->pattern);
  if (draft->nest) hash = hash_set(hash_steps(hash, draft->nest), &draft->pushes_one);
  return hash_steps(hash, draft);
}
