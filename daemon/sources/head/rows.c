// Field counts from the `csv-fields` machine.
#include "daemon/sources/head/rows.h"

#include "daemon/sources/head/csv_programs.h"
#include "kernels/scalar.h"

// Rows with n different field counts take more than n * n / 2 bytes.
enum { MOST_DIFFERENT_COUNTS = 384 };

// A walk from one field's end to the next.
struct walk {
  struct program *program;
  struct chunk chunk;
  struct carry carry;
  bool to_finish;    // the input ends with the chunk, and the rule for that is still to come
  size_t field_end;  // of the field just passed
  bool row_ended;
};

static bool walk_start(struct walk *walk, struct dialect dialect, struct text bytes, bool ends,
                       struct failure *failure) {
  *walk = (struct walk){.program = csv_program_borrow(CSV_FIELDS, dialect, failure),
                        .chunk = {.data = bytes.data, .size = bytes.size, .ends = true},
                        .to_finish = ends};
  return walk->program != NULL;
}

// Passes the byte at the carry. If its rule does nothing, the bytes of its class that follow would
// do the same, and to pass them too makes the head several times as fast.
static void walk_pass(struct walk *walk, const struct rule *rule) {
  const uint8_t *class_of = walk->program->class_of;
  const uint8_t *data = walk->chunk.data;
  size_t at = walk->carry.position;
  uint8_t byte_class = class_of[data[at++]];
  if (rule->next == walk->carry.state && rule->bytes == 0 && walk->program->plane_count == 0) {
    while (at < walk->chunk.size && class_of[data[at]] == byte_class) at++;
  }
  walk->carry.position = at;
  walk->carry.state = rule->next;
}

// False when no field is left. One that ends inside quotes has no end: the job will report it.
static bool walk_next(struct walk *walk) {
  while (walk->carry.position < walk->chunk.size) {
    const struct rule *rule = scalar_rule_at(walk->program, &walk->chunk, walk->carry);
    walk->field_end = walk->carry.position;
    walk_pass(walk, rule);
    if (rule->bytes == 0) continue;
    walk->row_ended = rule_byte(rule, 0, walk->chunk.data[walk->field_end]) == '\n';
    return true;
  }
  if (!walk->to_finish) return false;
  walk->to_finish = false;
  walk->field_end = walk->chunk.size;
  walk->row_ended = true;
  struct tally tally = scalar_finish(walk->program, walk->carry, NULL);
  return !tally.failed && tally.bytes > 0;
}

// How many rows have each field count, in the order of first appearance.
struct histogram {
  size_t size;
  struct {
    uint32_t fields, rows;
  } bars[MOST_DIFFERENT_COUNTS];
};

static void histogram_add(struct histogram *histogram, uint32_t fields) {
  size_t i = 0;
  while (i < histogram->size && histogram->bars[i].fields != fields) i++;
  if (i == histogram->size) histogram->bars[histogram->size++].fields = fields;
  histogram->bars[i].rows++;
}

bool rows_take_census(struct dialect dialect, struct text sample, bool ends, struct census *census,
                      struct failure *failure) {
  struct walk walk;
  if (!walk_start(&walk, dialect, sample, ends, failure)) return false;
  struct histogram histogram = {0};
  uint32_t count = 1;
  for (; walk_next(&walk); count++) {
    if (!walk.row_ended) continue;
    histogram_add(&histogram, count);
    count = 0;
  }
  csv_program_give_back(walk.program);

  *census = (struct census){.last_fields = count};
  uint32_t most_rows = 0;
  for (size_t i = 0; i < histogram.size; i++) {
    uint32_t rows = histogram.bars[i].rows;
    if (histogram.bars[i].fields > 1 && rows > census->agreeing) census->agreeing = rows;
    if (rows <= most_rows) continue;
    most_rows = rows;
    census->commonest = histogram.bars[i].fields;
  }
  return true;
}

static bool has_text(struct text content, size_t begin, size_t end, int quote) {
  for (size_t i = begin; i < end; i++) {
    uint8_t byte = content.data[i];
    if (byte != quote && byte != ' ' && byte != '\t') return true;
  }
  return false;
}

bool rows_measure_one(struct dialect dialect, struct text content, struct row_shape *shape,
                      struct failure *failure) {
  struct walk walk;
  if (!walk_start(&walk, dialect, content, true, failure)) return false;
  *shape = (struct row_shape){0};
  for (size_t begin = 0; walk_next(&walk); begin = walk.field_end + 1) {
    if (shape->fields++ > 0 && has_text(content, begin, walk.field_end, dialect.quote)) {
      shape->text_after_first = true;
    }
  }
  csv_program_give_back(walk.program);
  return true;
}
