// Conversions of random rows, held against the reference down to each byte of their bodies.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/engine/cases.h"
#include "tests/unit/engine/rows_reference.h"

enum { BASE = 1000 };  // the chunk's position

struct attempt {
  const struct rig *rig;
  const struct schema *schema;
  struct prepared_schema *prepared;
  const struct expected_rows *expected;
  struct conversion conversion;
  struct column_tally tallies[DRAWN_MOST_FIELDS];
  uint32_t round;
};

// Check's own assertions each write to a pipe, which is too slow for every cell.
#define REQUIRE(attempt, condition, what, index)                                              \
  do {                                                                                        \
    if (!(condition))                                                                         \
      ck_abort_msg("seed %" PRIu64 ", round %u: %s %zu", test_seed(), (attempt)->round, what, \
                   (size_t)(index));                                                          \
  } while (0)

static void convert(struct attempt *attempt, uint8_t skips) {
  struct failure failure = {0};
  attempt->conversion.skips = skips;
  if (!lane_convert(attempt->rig->lane, attempt->prepared, &attempt->conversion, &failure))
    ck_abort_msg("%s", failure.message);
}

static const struct expected_cell *cell_at(const struct attempt *attempt, size_t row,
                                           uint32_t place) {
  return &attempt->expected
              ->cells[row * attempt->schema->field_count + attempt->schema->chosen[place]];
}

static void check_verdicts(struct attempt *attempt) {
  const struct conversion *conversion = &attempt->conversion;
  convert(attempt, 0);
  uint8_t found = 0;
  for (size_t row = 0; row < conversion->rows.count; row++) {
    if (!conversion->found) conversion->verdicts[row] = 0;
    REQUIRE(attempt, conversion->verdicts[row] == attempt->expected->verdicts[row], "row", row);
    found |= conversion->verdicts[row];
  }
  REQUIRE(attempt, found == conversion->found, "found", found);
}

static void check_inference(struct attempt *attempt) {
  const struct schema *schema = attempt->schema;
  convert(attempt, ROW_SHAPE);
  for (uint32_t place = 0; place < schema->column_count; place++) {
    uint32_t fits = schema->fields[schema->chosen[place]].fits;
    for (size_t row = 0; row < attempt->expected->count; row++) {
      if (!(attempt->expected->verdicts[row] & ROW_SHAPE))
        fits &= cell_at(attempt, row, place)->fits;
    }
    struct column expected;
    column_set_fits(&expected, fits, &schema->options);
    REQUIRE(attempt, column_stands(&expected, attempt->tallies[place].fits, &schema->options),
            "the type of column", place);
  }
}

static void set_bit(uint8_t *bits, size_t index, bool is_set) {
  if (is_set) bits[index / 8] |= 1 << index % 8;
}

static void expect_array(const struct attempt *attempt, uint32_t place,
                         const struct array_layout *array, uint8_t *body) {
  const struct column *column = &attempt->schema->fields[attempt->schema->chosen[place]];
  const struct buffer_layout *buffers = array->buffers;
  uint8_t *values = body + buffers[1].offset;
  uint32_t index = 0, nulls = 0, unfit = 0, text_size = 0;
  for (size_t row = 0; row < attempt->expected->count; row++) {
    if (attempt->expected->verdicts[row]) continue;
    const struct expected_cell *cell = cell_at(attempt, row, place);
    bool is_valid = cell->result == CELL_VALUE;
    REQUIRE(attempt, index < array->length, "too few rows in column", place);
    nulls += !is_valid;
    unfit += cell->result == CELL_UNFIT;
    set_bit(body + buffers[0].offset, index, is_valid && array->null_count > 0);
    if (type_is_text(column->type)) {
      uint32_t size = is_valid ? slice_size(cell->text) : 0;
      REQUIRE(attempt, text_size + size <= buffers[2].size, "too little text in column", place);
      memcpy(body + buffers[2].offset + text_size, cell->text.at, size);
      ((uint32_t *)values)[index + 1] = text_size += size;
    } else if (column->bits == 1) {
      set_bit(values, index, cell->value.low);
    } else {
      memcpy(values + (size_t)index * column->bits / 8, &cell->value, column->bits / 8);
    }
    index++;
  }
  REQUIRE(attempt,
          index == array->length && nulls == array->null_count && text_size == buffers[2].size &&
              unfit == attempt->tallies[place].unfit_count,
          "the tally of column", place);
}

static void check_body(struct attempt *attempt, bool on_device) {
  const struct rig *rig = attempt->rig;
  struct array_layout arrays[DRAWN_MOST_FIELDS];
  size_t alignment = on_device ? 64 : 16;
  convert(attempt, ROW_ANY);
  if (attempt->conversion.row_count == 0) return;
  size_t size = schema_lay_out(attempt->schema, &attempt->conversion, alignment, arrays);
  REQUIRE(attempt, size <= schema_body_bound(attempt->schema, attempt->conversion.rows, alignment),
          "the bound of", size);
  uint8_t *expected = calloc(1, size), *got = malloc(size);
  struct fenced room = fenced_open(rig, size, 0, !on_device, on_device);
  if (!on_device) memset(room.data, FENCE_FILL, size);
  struct failure failure = {0};
  struct body body = {arrays, room.data, size, on_device};
  if (!lane_pack(rig->lane, attempt->prepared, &attempt->conversion, &body, &failure))
    ck_abort_msg("%s", failure.message);
  rig_copy(rig, got, room.data, size);
  for (uint32_t place = 0; place < attempt->schema->column_count; place++)
    expect_array(attempt, place, &arrays[place], expected);
  for (size_t at = 0; at < size; at++)
    REQUIRE(attempt, got[at] == expected[at], "the body's byte", at);
  REQUIRE(attempt, fenced_is_intact(rig, &room), "the fence after", size);
  fenced_close(rig, &room);
  free(expected);
  free(got);
}

// The chunk ends with the rows. It may begin inside the first, which is then handed over apart.
static void check_rows(struct attempt *attempt, const struct drawn_rows *drawn,
                       struct random *random) {
  const struct rig *rig = attempt->rig;
  const struct expected_rows *expected = attempt->expected;
  size_t end = expected->spans[2 * expected->count - 1];
  size_t begin = random_percent(random, 50) ? expected->spans[1] : 0;
  bool on_device = rig->has_device && random_percent(random, 50);
  struct fenced input = fenced_open(rig, end - begin, on_device ? random_below(random, 16) : 0,
                                    !on_device, on_device);
  rig_copy(rig, input.data, drawn->text + begin, end - begin);
  struct chunk chunk = {input.data, end - begin, BASE + begin, .ends = true,
                        .on_device = on_device};
  uint64_t *spans = malloc(2 * expected->count * sizeof *spans);
  for (size_t i = 0; i < 2 * expected->count; i++) spans[i] = BASE + expected->spans[i];
  struct rows rows = {spans, expected->count,
                      .first = begin ? (uint8_t *)drawn->text + expected->spans[0] : NULL};
  struct fenced scratch =
      fenced_open(rig, prepared_schema_scratch(attempt->prepared, &rows), 0, true, false);
  memset(scratch.data, FENCE_FILL, scratch.size);
  attempt->conversion =
      (struct conversion){rows, scratch.data, malloc(rows.count), .tallies = attempt->tallies};

  struct failure failure = {0};
  if (!lane_load(rig->lane, &chunk, &failure)) ck_abort_msg("%s", failure.message);
  check_verdicts(attempt);
  check_inference(attempt);
  check_body(attempt, rig->has_device && random_percent(random, 50));
  lane_unload(rig->lane);
  free(attempt->conversion.verdicts);
  free(spans);
  fenced_close(rig, &scratch);
  fenced_close(rig, &input);
}

START_TEST(rows_match_the_reference) {
  struct rig rig;
  if (!rig_open(&rig, (enum subject)_i)) return;
  size_t checked = 0;
  for (uint32_t round = 0; round < rig_scale(600); round++) {
    struct random random = {test_seed() << 32 | round};
    struct drawn_rows drawn;
    struct expected_rows expected;
    size_t most = round % 100 == 9 ? 40000 : 400;
    rows_draw(&drawn, &random, random_between(&random, 1, most));
    rows_expect(&expected, &drawn);
    struct failure failure = {0};
    struct attempt attempt = {&rig, &drawn.schema,
                              engine_prepare_schema(rig.engine, &drawn.schema, &failure), &expected,
                              .round = round};
    ck_assert_msg(attempt.prepared, "%s", failure.message);
    if (expected.count > 0) check_rows(&attempt, &drawn, &random);
    checked += expected.count;
    prepared_schema_free(attempt.prepared);
    rows_forget(&expected);
    free(drawn.text);
  }
  ck_assert_uint_gt(checked, 0);
  rig_close(&rig);
}
END_TEST

// The CPU's variants share one conversion.
void add_rows_cases(Suite *suite, enum subject subject) {
  if (subject != SUBJECT_AVX512)  // which reads rows as AVX2 does
    add_case(suite, subject, "rows", rows_match_the_reference);
}
