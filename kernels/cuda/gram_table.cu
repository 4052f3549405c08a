// Builds a small machine's table for four bytes at a step, and finds the most that it can do.
#include <algorithm>
#include <string>

#include "kernels/cuda/table.h"

namespace cleave {
namespace {

constexpr uint32_t MAX_GRAM_SYMBOLS = 8;       // 37 KiB of entries
constexpr size_t MAX_REWRITE_SIZE = 43 << 10;  // with the stripes, what every card gives a block
constexpr size_t MAX_CONSTANTS = 3;            // the fourth is zero, for the bytes past the output
constexpr uint32_t PICK_ZERO = 7;

template <class Test>
bool every_rule(const program &program, Test test) {
  size_t count = size_t{program.state_count} * program_symbol_count(&program);
  return std::all_of(program.rules, program.rules + count, test);
}

// Whether all the rules that have output have the same: one mark at the byte, its copy, or both.
bool only_selects(const program &program) {
  if (program.most_marks > 1 || program.most_bytes > 1) return false;
  if (program.most_marks > 0 && program.mark_space != MARKS_IN_INPUT) return false;
  if (program.flags & RULE_MARK_AFTER) return false;
  uint32_t starts = program.flags & RULE_STARTS;
  return every_rule(program, [&](const rule &rule) {
    if (rule.bytes + rule.marks == 0) return (rule.flags & RULE_STARTS) == 0;
    return rule.marks == program.most_marks && rule.bytes == program.most_bytes &&
           (rule.bytes == 0 || (rule.copies & 1)) && (rule.flags & RULE_STARTS) == starts;
  });
}

// Whether the output is at most two bytes a rule, from the input and from a few `constants`.
bool only_rewrites(const program &program, std::string &constants) {
  if (program.most_marks > 0 || program.most_bytes == 0 || program.most_bytes > 2) return false;
  if (program.flags & (RULE_STARTS | RULE_FAILS)) return false;
  return every_rule(program, [&](const rule &rule) {
    for (int i = 0; i < rule.bytes; i++) {
      auto text = static_cast<char>(rule.text[i]);
      if (!(rule.copies >> i & 1) && constants.find(text) == std::string::npos) constants += text;
    }
    return constants.size() <= MAX_CONSTANTS;
  });
}

// What one gram does from one state.
struct Outcome {
  uint32_t next;
  uint32_t selected = 0;  // a bit for each symbol that has output
  uint32_t size = 0;      // of the output
  bool fails = false;
  uint32_t selector = PICK_ZERO * 0x11111111U;

  void pick(uint32_t source) {
    selector ^= (PICK_ZERO ^ source) << (4 * size++);
  }
};

Outcome run_gram(const program &program, const Grams &grams, const std::string &constants,
                 uint32_t gram, int length, uint32_t state) {
  uint32_t symbols = program_symbol_count(&program);
  Outcome outcome = {state};
  for (int i = 0; i < length; i++, gram /= symbols) {
    const rule *rule = program_rule(&program, outcome.next, gram % symbols);
    outcome.next = rule->next;
    if (rule->flags & RULE_FAILS) outcome.fails = true;
    if (rule->bytes + rule->marks > 0) outcome.selected |= 1U << i;
    for (int k = 0; grams.kind == Grams::REWRITE && k < rule->bytes; k++) {
      outcome.pick(rule->copies >> k & 1 ? i
                                         : GRAM + constants.find(static_cast<char>(rule->text[k])));
    }
  }
  return outcome;
}

// The parts of the table, which are stored one after another.
struct Parts {
  std::vector<uint32_t> next, outputs, selectors;
};

void add_gram(const program &program, const Grams &grams, const std::string &constants,
              uint32_t gram, int length, Parts &parts) {
  bool rewrites = grams.kind == Grams::REWRITE;
  bool tiny = program.state_count <= TINY_STATES;
  uint32_t next = 0;
  uint32_t outputs = 0;
  uint32_t states = tiny ? TINY_STATES : SMALL_STATES;
  for (uint32_t state = 0; state < states; state++) {
    bool real = state < program.state_count;
    Outcome outcome = run_gram(program, grams, constants, gram, length, real ? state : 0);
    bool fails = outcome.fails && grams.kind == Grams::SELECT;
    next |= (outcome.next | (fails ? Grams::FAILS : 0)) << (4 * state);
    outputs |= (rewrites ? outcome.size : outcome.selected) << (4 * state);
    if (rewrites && real) parts.selectors.push_back(outcome.selector);
  }
  parts.next.push_back(tiny ? next | outputs << 16 : next);
  if (!tiny) parts.outputs.push_back(outputs);
}

Grams::Kind kind_for(const program &program, size_t count, std::string &constants) {
  bool fits = count * (2 + program.state_count) * sizeof(uint32_t) <= MAX_REWRITE_SIZE;
  if (fits && only_rewrites(program, constants)) return Grams::REWRITE;
  constants.clear();
  return only_selects(program) ? Grams::SELECT : Grams::STATES;
}

}  // namespace

Selection selection_of(const program &program) {
  return {only_selects(program), program.most_bytes > 0, program.most_marks > 0,
          (program.flags & RULE_STARTS) != 0};
}

GramTable build_grams(const program &program, bool with_output) {
  uint32_t symbols = program_symbol_count(&program);
  if (program.state_count > SMALL_STATES || symbols > MAX_GRAM_SYMBOLS) return {};
  uint32_t count = first_short_gram(symbols, GRAM);
  std::string constants;
  Grams grams = {with_output ? kind_for(program, count, constants) : Grams::STATES,
                 static_cast<int>(count), static_cast<int>(count), nullptr, 0};
  if (with_output && grams.kind == Grams::STATES) return {};
  for (size_t i = 0; i < constants.size(); i++) {
    grams.constants |= uint32_t{static_cast<uint8_t>(constants[i])} << (8 * i);
  }
  Parts parts;
  for (int length : {GRAM, 0, 1, 2, 3}) {
    for (uint32_t gram = 0; gram < grams_of_length(symbols, length); gram++) {
      add_gram(program, grams, constants, gram, length, parts);
    }
  }
  GramTable table = {grams, parts.next};
  table.entries.insert(table.entries.end(), parts.outputs.begin(), parts.outputs.end());
  table.entries.insert(table.entries.end(), parts.selectors.begin(), parts.selectors.end());
  return table;
}

}  // namespace cleave
