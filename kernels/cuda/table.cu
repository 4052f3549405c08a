// Builds a program's tables and puts them on the device.
#include <algorithm>
#include <cstring>
#include <map>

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

Automaton Prepared::upload_automaton(const struct program &program, bool with_output) {
  uint32_t states = program.state_count;
  uint32_t symbols = program_symbol_count(&program);
  uint32_t row = (states + SMALL_STATES - 1) / SMALL_STATES * SMALL_STATES;
  std::vector<uint32_t> steps(size_t{states} * symbols);
  std::transform(program.rules, program.rules + steps.size(), steps.begin(),
                 with_output ? pack_output_step : pack_counter_step);
  std::vector<uint8_t> next;
  for (uint32_t symbol = 0; symbol < symbols; symbol++) {
    for (uint32_t state = 0; state < row; state++) {
      next.push_back(program_rule(&program, state < states ? state : 0, symbol)->next);
    }
  }
  uint32_t pairs = states > SMALL_STATES && symbols * symbols <= 256 ? symbols * symbols : 0;
  for (uint32_t pair = 0; pair < pairs; pair++) {
    for (uint32_t state = 0; state < row; state++) {
      uint8_t last = next[pair / symbols * row + next[pair % symbols * row + state]];
      next.push_back(last);
    }
  }
  Table table = {static_cast<int>(states),
                 static_cast<int>(program.class_count),
                 static_cast<int>(symbols),
                 upload(program.class_of, sizeof program.class_of),
                 upload(program.rules, with_output ? steps.size() : 0),
                 upload(steps),
                 upload(next),
                 static_cast<int>(row),
                 static_cast<int>(pairs),
                 program.mark_space == MARKS_IN_OUTPUT};
  GramTable built = build_grams(program, with_output);
  built.grams.entries = upload(built.entries);
  return {table, built.grams, with_output ? selection_of(program) : Selection{}};
}

// Merges the classes that differ only in their output, and drops the last planes if they only gate
// it.
Automaton Prepared::upload_motion(const struct program &program) {
  struct program motion = program;
  while (motion.plane_count > 0 && motion.planes[motion.plane_count - 1].kind == PLANE_COUNTER) {
    motion.plane_count--;
  }
  auto for_each_row = [&](auto visit) {
    for (uint32_t state = 0; state < program.state_count; state++) {
      for (uint32_t context = 0; context < 1U << motion.plane_count; context++) {
        visit(program_rule(&program, state, context * program.class_count));
      }
    }
  };
  std::map<std::vector<uint32_t>, uint8_t> numbers;
  std::vector<uint32_t> examples;  // an old class for each new one
  std::vector<uint8_t> merged;
  for (uint32_t old = 0; old < program.class_count; old++) {
    std::vector<uint32_t> column;
    for_each_row([&](const rule *row) { column.push_back(pack_counter_step(row[old])); });
    auto [found, is_new] = numbers.try_emplace(column, static_cast<uint8_t>(examples.size()));
    if (is_new) examples.push_back(old);
    merged.push_back(found->second);
  }
  std::vector<rule> rules;
  for_each_row([&](const rule *row) {
    for (uint32_t old : examples) rules.push_back(row[old]);
  });
  for (uint8_t &byte_class : motion.class_of) byte_class = merged[byte_class];
  motion.class_count = static_cast<uint32_t>(examples.size());
  motion.rules = rules.data();
  return upload_automaton(motion, false);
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

  pattern_matcher = upload_pattern(program.pattern);
  delimiter_matcher = upload_delimiter(program);
  whole = upload_automaton(program, true);
  motion = upload_motion(program);
  if (program.nest) nest = upload_motion(*program.nest);
}

}  // namespace cleave
