// Finds the first mark that is too large for 32 bits. Marks only grow, so a span has three parts:
// bytes whose marks all fit, one byte on the edge, and bytes that fit only if they make no mark.
// The search uses the engine's own counts, so the chunk can be on the device.
#include "kernels/narrow.h"

#include "kernels/backend.h"
#include "kernels/scalar.h"

struct search {
  struct lane *lane;
  const struct prepared *prepared;
  struct failure *failure;
  struct tally passed;  // the bytes that are known to fit
};

static uint64_t least(uint64_t a, uint64_t b) {
  return a < b ? a : b;
}

// Passes, by bisection, as many bytes before `end` as keep the totals within the two limits.
static bool search_advance(struct search *search, uint64_t end, uint64_t bytes, uint64_t marks) {
  struct tally *passed = &search->passed;
  uint64_t step = UINT64_MAX;
  while (step > 0 && passed->carry.position < end && !passed->failed) {
    step = least(step, end - passed->carry.position);
    struct tally next;
    if (!lane_count(search->lane, search->prepared, passed->carry, passed->carry.position + step,
                    NULL, &next, search->failure)) {
      return false;
    }
    next.bytes += passed->bytes;
    next.marks += passed->marks;
    if (next.bytes <= bytes && next.marks <= marks) {
      *passed = next;
    } else {
      step /= 2;
    }
  }
  return true;
}

// The rule for the next byte, from a host copy of all that its context can depend on.
static const struct rule *search_rule(const struct search *search) {
  const struct chunk *chunk = &search->lane->chunk;
  struct carry carry = search->passed.carry;
  uint64_t at = carry.position - chunk->position;
  uint64_t rest = chunk->size - at - 1 + chunk->after;
  uint8_t copy[MARGIN + 1 + MARGIN];
  struct chunk window = {.data = copy + MARGIN,
                         .size = 1,
                         .position = carry.position,
                         .before = (uint32_t)least(at + chunk->before, MARGIN),
                         .after = (uint32_t)least(rest, MARGIN),
                         .ends = chunk->ends && rest <= MARGIN};
  if (!lane_copy(search->lane, copy + MARGIN - window.before, chunk->data + at - window.before,
                 window.before + 1 + window.after, search->failure)) {
    return NULL;
  }
  return scalar_rule_at(search->prepared->program, &window, carry);
}

// Passes the bytes up to the first one that could make a mark above INT32_MAX.
static bool search_to_edge(struct search *search, const struct output *output, uint64_t end) {
  if (search->prepared->program->mark_space == MARKS_IN_INPUT) {
    return search_advance(search, least(end, INT32_MAX), UINT64_MAX, UINT64_MAX);
  }
  if (output->byte_base > INT32_MAX) return true;
  return search_advance(search, end, INT32_MAX - output->byte_base, UINT64_MAX);
}

static bool search_past_edge(struct search *search, const struct output *output, uint64_t end) {
  const struct tally *passed = &search->passed;
  if (passed->failed || passed->carry.position == end) return true;
  const struct rule *rule = search_rule(search);
  if (!rule) return false;
  bool in_input = search->prepared->program->mark_space == MARKS_IN_INPUT;
  uint64_t mark = in_input ? passed->carry.position : output->byte_base + passed->bytes;
  if (rule->flags & RULE_MARK_AFTER || (rule->marks && mark > INT32_MAX)) return true;
  return search_advance(search, passed->carry.position + 1, UINT64_MAX, UINT64_MAX) &&
         search_advance(search, end, UINT64_MAX, passed->marks);
}

bool narrow_span(struct lane *lane, const struct prepared *prepared, struct carry carry,
                 const struct output *output, uint64_t *end, struct failure *failure) {
  const struct program *program = prepared->program;
  uint64_t most_bytes = least(output->byte_room, (*end - carry.position) * program->most_bytes);
  uint64_t largest = program->mark_space == MARKS_IN_INPUT ? *end : output->byte_base + most_bytes;
  if (largest <= INT32_MAX) return true;

  struct search search = {
      .lane = lane, .prepared = prepared, .failure = failure, .passed = {.carry = carry}};
  if (!search_to_edge(&search, output, *end) || !search_past_edge(&search, output, *end)) {
    return false;
  }
  *end = search.passed.carry.position + search.passed.failed;
  return true;
}
