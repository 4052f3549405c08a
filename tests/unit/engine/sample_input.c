// The inputs of all samples.
#include <string.h>

#include "tests/unit/engine/sample.h"

static void fill_stretch(const struct sample *sample, struct random *random, uint8_t *input,
                         size_t size) {
  static const uint32_t longest_gaps[] = {0, 0, 2, 8, 30, 30, 200, 200, 3000, 200000};
  static const uint32_t word_counts[] = {1, 2, 4, 8, SAMPLE_MAX_WORDS, SAMPLE_MAX_WORDS};
  uint32_t longest_gap = RANDOM_PICK(random, longest_gaps);
  uint32_t word_count = RANDOM_PICK(random, word_counts);
  uint64_t chosen[SAMPLE_MAX_WORDS] = {0};
  for (uint32_t i = 0; i < word_count; i++) {
    chosen[i] = random_below(random, sample->word_count);
  }
  uint32_t fillers = sample->last_filler - sample->first_filler + 1U;
  for (size_t at = 0; at < size;) {
    for (size_t gap = random_between(random, 0, longest_gap); gap > 0 && at < size; gap--) {
      input[at++] = (uint8_t)(sample->first_filler + ((random_next(random) >> 32) * fillers >> 32));
    }
    const struct word *word = &sample->words[chosen[random_below(random, word_count)]];
    for (uint32_t i = 0; i < word->size && at < size; i++) input[at++] = word->bytes[i];
  }
}

void sample_fill(const struct sample *sample, struct random *random, uint8_t *input, size_t size) {
  if (sample->json != JSON_NONE && !random_one_in(random, 6)) {
    sample_fill_json(sample->json, random, input, size);
    return;
  }
  for (size_t at = 0; at < size;) {
    size_t stretch = random_one_in(random, 3) ? size - at : random_between(random, 1, size - at);
    fill_stretch(sample, random, input + at, stretch);
    at += stretch;
  }
  if (sample->program->line_group.size > 0) {
    size_t blanks = random_size(random, size < MARGIN ? size : MARGIN);
    random_fill(random, input + size - blanks, blanks, "\n\n\r", 3);
  }
  const struct word *rare = &sample->rare_word;
  if (rare->size <= size) {
    memcpy(input + random_between(random, 0, size - rare->size), rare->bytes, rare->size);
  }
  if (size > 0 && random_one_in(random, 2)) input[random_below(random, size)] = SAMPLE_RARE_BYTE;
}
