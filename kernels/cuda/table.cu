// Builds a program's tables and puts them on the device.
#include <algorithm>
#include <cstring>

#include "kernels/cuda/step.h"
#include "kernels/cuda/table.h"

namespace cleave {

template <class Item>
const Item *Prepared::upload(const Item *items, size_t count) {
  if (count == 0) return nullptr;
  Item *to = memory_.emplace_back().reserve<Item>(count, cudaStreamPerThread);
  check(cudaMemcpyAsync(to, items, count * sizeof(Item), cudaMemcpyHostToDevice,
                        cudaStreamPerThread));
  check(cudaStreamSynchronize(cudaStreamPerThread));
  return to;
}

template <class Item>
const Item *Prepared::upload(const std::vector<Item> &items) {
  return upload(items.data(), items.size());
}

Table Prepared::upload_table(const struct program &program) {
  uint32_t states = program.state_count;
  uint32_t symbols = program_symbol_count(&program);
  uint32_t row = (states + SMALL_STATES - 1) / SMALL_STATES * SMALL_STATES;
  std::vector<uint32_t> steps(size_t{states} * symbols);
  std::transform(program.rules, program.rules + steps.size(), steps.begin(), step_pack);
  std::vector<uint8_t> next;
  for (uint32_t symbol = 0; symbol < symbols; symbol++) {
    for (uint32_t state = 0; state < row; state++) {
      next.push_back(program_rule(&program, state < states ? state : 0, symbol)->next);
    }
  }
  return {static_cast<int>(states),
          static_cast<int>(program.class_count),
          static_cast<int>(symbols),
          upload(program.class_of, sizeof program.class_of),
          upload(program.rules, steps.size()),
          upload(steps),
          upload(next),
          static_cast<int>(row),
          program.mark_space == MARKS_IN_OUTPUT};
}

// Which of the filter's offsets the run allows `byte` at. Past its end it allows any.
static uint32_t offsets_allowed(const pattern &pattern, const pattern_run &run, uint8_t byte) {
  uint32_t allowed = 0;
  for (int i = 0; i < 8; i++) {
    if (i >= run.length || byte_set_has(&pattern.sets[run.first + i], byte)) allowed |= 0x80U >> i;
  }
  return allowed;
}

Matcher Prepared::upload_pattern(const pattern &pattern) {
  if (pattern.run_count == 0) return {};
  std::vector<uint8_t> filter(256, 0xff);
  for (uint32_t i = 0; i < pattern.run_count; i++) {
    if (pattern.runs[i].ends_input) continue;
    for (int byte = 0; byte < 256; byte++) {
      filter[byte] &= ~offsets_allowed(pattern, pattern.runs[i], static_cast<uint8_t>(byte));
    }
  }
  return {upload(filter), upload(pattern.runs, pattern.run_count),
          upload(pattern.sets, pattern.set_count), static_cast<int>(pattern.run_count)};
}

// A delimiter is a pattern of one run.
Matcher Prepared::upload_delimiter(const struct program &program) {
  if (program.delimiter_size == 0 || program.plane_count == 0) return {};
  std::vector<byte_set> sets(program.delimiter_size);
  for (uint32_t i = 0; i < program.delimiter_size; i++) {
    sets[i].words[program.delimiter[i] / 32] = 1U << program.delimiter[i] % 32;
  }
  pattern_run run = {0, static_cast<uint16_t>(program.delimiter_size), false, false};
  return upload_pattern({1, program.delimiter_size, &run, sets.data()});
}

Prepared::Prepared(const struct program &program) : prepared{} {
  delimiter.rules = program.literal;
  delimiter.size = static_cast<int>(program.delimiter_size);
  memcpy(delimiter.bytes, program.delimiter, sizeof delimiter.bytes);
  for (int i = 0; i < SEARCH_PREFIX; i++) delimiter.repeated[i] = delimiter.bytes[i] * 0x01010101U;

  table = upload_table(program);
  pattern_matcher = upload_pattern(program.pattern);
  delimiter_matcher = upload_delimiter(program);

  GramTable built = build_grams(program);
  grams = built.grams;
  grams.entries = upload(built.entries);
  grams.selectors = upload(built.selectors);
}

}  // namespace cleave
