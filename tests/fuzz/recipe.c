// Compiles a recipe, and compares two runs of it.
#include "tests/fuzz/recipe.h"

#include <string.h>

#include "kernels/engine.h"
#include "kernels/scalar.h"

enum { LONGEST_INPUT = 255, ROOM = 2 * OUTPUT_MIN_ROOM };

struct streams {
  uint8_t bytes[ROOM];
  uint64_t marks[ROOM];
};

static struct output output_to(struct streams *streams) {
  return (struct output){.bytes = streams->bytes,
                         .byte_room = ROOM,
                         .marks = streams->marks,
                         .mark_room = ROOM,
                         .mark_width = sizeof(uint64_t)};
}

static struct tally engine_run(const struct program *program, const struct chunk *chunk,
                               const struct output *output) {
  static struct engine *engine;
  static struct lane *lane;
  struct failure failure;
  if (!engine) {
    REQUIRE(engine = engine_open_cpu(CPU_BEST, &failure));
    REQUIRE(lane = lane_open(engine, LONGEST_INPUT, &failure));
  }
  struct prepared *prepared = engine_prepare(engine, program, &failure);
  struct tally tally;
  REQUIRE(prepared && lane_load(lane, chunk, &failure));
  REQUIRE(
      lane_emit(lane, prepared, (struct carry){0}, chunk->size, NULL, output, &tally, &failure));
  lane_unload(lane);
  prepared_free(prepared);
  return tally;
}

bool recipe_try(const struct recipe *recipe, struct draw input) {
  struct failure failure = {0};
  struct program *program = program_compile(recipe, &failure);
  if (!program) {
    REQUIRE(failure.message[0] && !strpbrk(failure.message, "\n\r\033"));
    return false;
  }
  static struct streams right, given;
  struct chunk chunk = {.data = input.data, .size = input.size, .ends = true};
  struct output right_output = output_to(&right), given_output = output_to(&given);
  struct tally expected = scalar_run(program, &chunk, (struct carry){0}, chunk.size, &right_output);
  struct tally tally = engine_run(program, &chunk, &given_output);
  REQUIRE(tally.failed == expected.failed && tally.carry.position == expected.carry.position);
  REQUIRE(tally.failed || tally.carry.state == expected.carry.state);
  REQUIRE(tally.bytes == expected.bytes && tally.marks == expected.marks);
  REQUIRE(memcmp(given.bytes, right.bytes, tally.bytes) == 0);
  REQUIRE(memcmp(given.marks, right.marks, tally.marks * sizeof *given.marks) == 0);
  program_free(program);
  return true;
}
