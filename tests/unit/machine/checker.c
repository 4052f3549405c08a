// The records come from the split's own programs, which other tests hold against references.
#include "tests/unit/machine/checker.h"

// What a program makes of a part of the input.
struct findings {
  uint8_t bytes[MAX_OUTPUT];
  uint64_t marks[MAX_OUTPUT];
  size_t count;
  struct carry carry;
  bool failed;
};

struct checker checker_compile(struct recipe recipe, uint32_t fields, judge *judge) {
  struct checker checker = {recipe, fields, judge, .check_count = checks_needed(&recipe)};
  recipe.shape = SHAPE_SPANS;
  checker.spans = compile(recipe);
  recipe.strip = true;
  checker.contents = compile(recipe);
  for (uint32_t i = 0; i < checker.check_count; i++) {
    struct failure failure = {0};
    checker.checks[i] = check_compile(&recipe, i, fields, &failure);
    REQUIRE(checker.checks[i], "%s", failure.message);
    REQUIRE(!(checker.checks[i]->flags & RULE_FAILS) && !checker.checks[i]->can_fail_at_end,
            "a check can fail");
  }
  return checker;
}

void checker_free(struct checker *checker) {
  program_free(checker->spans);
  program_free(checker->contents);
  for (uint32_t i = 0; i < checker->check_count; i++) program_free(checker->checks[i]);
}

// As two chunks, and then the rule for the end.
static void find(struct findings *found, const struct program *program, const struct input *input,
                 size_t begin, size_t end, struct random *random) {
  size_t stops[] = {random_between(random, begin, end), end};
  found->count = 0;
  found->carry = (struct carry){.position = begin};
  found->failed = false;
  for (size_t i = 0; i <= COUNT_OF(stops) && !found->failed; i++) {
    struct output output = {.bytes = found->bytes + found->count,
                            .byte_room = MAX_OUTPUT - found->count,
                            .marks = found->marks + found->count,
                            .mark_room = MAX_OUTPUT - found->count,
                            .mark_width = sizeof *found->marks};
    struct tally tally;
    if (i < COUNT_OF(stops)) {
      struct chunk chunk = chunk_of(program, input, found->carry.position, stops[i]);
      tally = scalar_run(program, &chunk, found->carry, stops[i], &output);
    } else {
      tally = scalar_finish(program, found->carry, &output);
    }
    found->count += tally.marks;
    found->carry = tally.carry;
    found->failed = tally.failed;
  }
}

static uint32_t first_fault(const struct findings *found, uint32_t count, struct record record) {
  uint32_t fault = 0;
  uint64_t earliest = record.end;
  for (; count > 0; count--, found++) {
    for (size_t i = 0; i < found->count; i++) {
      uint64_t position = found->marks[i] - (found->bytes[i] >= FAULT_BEFORE);
      if (position < record.start || position >= earliest) continue;
      earliest = position;
      fault = found->bytes[i] % FAULT_BEFORE;
    }
  }
  return fault;
}

void checker_expect(struct checker *checker, const struct input *input, struct random *random) {
  static struct findings spans;
  static struct findings contents;
  static struct findings faults[MAX_CHECKS];
  static struct record records[MAX_INPUT];
  static uint32_t expected[MAX_INPUT];
  find(&spans, checker->spans, input, 0, input->size, random);
  find(&contents, checker->contents, input, 0, input->size, random);
  size_t count = spans.count / 2;
  for (size_t i = 0; i < count; i++) {
    records[i] =
        (struct record){spans.marks[2 * i], contents.marks[2 * i + 1], spans.marks[2 * i + 1]};
    expected[i] = checker->judge(checker, input, records[i]);
    checker->seen[expected[i]]++;
  }
  for (size_t first = 0; first < count; first++) {
    for (size_t last = first; last < count; last++) {
      size_t next = last + 1 < count ? records[last + 1].start : input->size;
      size_t end = random_percent(random, 50) ? records[last].end : next;
      for (uint32_t i = 0; i < checker->check_count; i++) {
        find(&faults[i], checker->checks[i], input, records[first].start, end, random);
      }
      for (size_t i = first; i <= last; i++) {
        uint32_t fault = first_fault(faults, checker->check_count, records[i]);
        REQUIRE(fault == expected[i], "fault %u, not %u, at %zu, from %zu to %zu of %.400s", fault,
                expected[i], records[i].start, records[first].start, end, input_in_hex(input));
      }
    }
  }
}
