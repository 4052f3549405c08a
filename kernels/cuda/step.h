// A rule packed into one word for the kernels that walk a byte at a time. The low byte is the next
// state. The two counts have room above them, so that a masked sum counts a whole span. The top two
// bits are its code, which one shift collects: what it does to the counter, or else of its output.
#pragma once

#include "kernels/program.h"

namespace cleave {

constexpr int STEP_BYTES_SHIFT = 8;
constexpr int STEP_MARKS_SHIFT = 20;  // a mark after the byte is included
constexpr int STEP_CODE_SHIFT = 30;
constexpr uint32_t STEP_BYTES = 31U << STEP_BYTES_SHIFT;
constexpr uint32_t STEP_MARKS = 31U << STEP_MARKS_SHIFT;
constexpr uint32_t STEP_COPIES = 1U << 25;  // its one byte of output is the input byte
constexpr uint32_t STEP_MARK_AFTER = 1U << 26;
constexpr uint32_t STEP_STARTS = 1U << 27;
constexpr uint32_t STEP_WRITES = 1U << STEP_CODE_SHIFT;
constexpr uint32_t STEP_FAILS = 2U << STEP_CODE_SHIFT;

inline uint32_t pack_output_step(const rule &rule) {
  uint32_t after = (rule.flags & RULE_MARK_AFTER) ? 1 : 0;
  uint32_t step = rule.next | uint32_t{rule.bytes} << STEP_BYTES_SHIFT |
                  (rule.marks + after) << STEP_MARKS_SHIFT;
  if (step & (STEP_BYTES | STEP_MARKS)) step |= STEP_WRITES;
  if (rule.bytes == 1 && (rule.copies & 1)) step |= STEP_COPIES;
  if (after) step |= STEP_MARK_AFTER;
  if (rule.flags & RULE_FAILS) step |= STEP_FAILS;
  if (rule.flags & RULE_STARTS) step |= STEP_STARTS;
  return step;
}

inline uint32_t pack_counter_step(const rule &rule) {
  return rule.next | uint32_t{rule.counter} << STEP_CODE_SHIFT;
}

}  // namespace cleave
