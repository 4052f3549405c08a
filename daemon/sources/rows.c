// Field counts from the `csv-fields` machine.
#include "daemon/sources/rows.h"

#include "daemon/sources/common.h"
#include "daemon/sources/csv_programs.h"
#include "kernels/scalar.h"

// Rows with n different field counts take more than n * n / 2 bytes.
enum { MOST_DIFFERENT_COUNTS = 384 };

// The ends of the fields in some bytes, a batch at a time.
struct field_ends {
  struct program *program;
  struct chunk chunk;
  struct carry carry;
  bool to_finish;  // the input ends with the chunk, and the rule for that is still to come
  size_t count;
  uint8_t kinds[OUTPUT_MIN_ROOM];  // ',' or, at a row's end, LF
  uint64_t positions[OUTPUT_MIN_ROOM];
};

static struct field_ends *field_ends_open(struct dialect dialect, struct text bytes, bool ends,
                                          struct failure *failure) {
  struct field_ends *fields = allocate(sizeof *fields, failure);
  if (!fields) return NULL;
  fields->program = csv_program_borrow(CSV_FIELDS, dialect, failure);
  fields->chunk = (struct chunk){.data = bytes.data, .size = bytes.size, .ends = true};
  fields->carry = (struct carry){0};
  fields->to_finish = ends;
  if (fields->program) return fields;
  free(fields);
  return NULL;
}

// A row that ends inside quotes just has no end: to report it is the job's business.
static bool field_ends_next(struct field_ends *fields) {
  struct output output = {.bytes = fields->kinds,
                          .byte_room = OUTPUT_MIN_ROOM,
                          .marks = fields->positions,
                          .mark_room = OUTPUT_MIN_ROOM,
                          .mark_width = sizeof *fields->positions};
  struct tally tally;
  if (fields->carry.position < fields->chunk.size) {
    tally = scalar_run(fields->program, &fields->chunk, fields->carry, fields->chunk.size, &output);
  } else if (fields->to_finish) {
    tally = scalar_finish(fields->program, fields->carry, &output);
    fields->to_finish = false;
  } else {
    return false;
  }
  fields->carry = tally.carry;
  fields->count = tally.bytes;
  return !tally.failed;
}

static void field_ends_close(struct field_ends *fields) {
  csv_program_give_back(fields->program);
  free(fields);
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
  struct field_ends *fields = field_ends_open(dialect, sample, ends, failure);
  if (!fields) return false;
  struct histogram histogram = {0};
  uint32_t count = 1;
  while (field_ends_next(fields)) {
    for (size_t i = 0; i < fields->count; i++, count++) {
      if (fields->kinds[i] != '\n') continue;
      histogram_add(&histogram, count);
      count = 0;
    }
  }
  field_ends_close(fields);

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
  struct field_ends *fields = field_ends_open(dialect, content, true, failure);
  if (!fields) return false;
  *shape = (struct row_shape){0};
  size_t begin = 0;
  while (field_ends_next(fields)) {
    for (size_t i = 0; i < fields->count; i++) {
      // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): the interpreter wrote it
      size_t end = fields->positions[i];
      if (shape->fields++ > 0 && has_text(content, begin, end, dialect.quote)) {
        shape->text_after_first = true;
      }
      begin = end + 1;
    }
  }
  field_ends_close(fields);
  return true;
}
