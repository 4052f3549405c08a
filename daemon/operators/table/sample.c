// Types from the input's first rows, on the worker's own core; and whether the header is one.
#include <inttypes.h>
#include <string.h>

#include "daemon/operators/table/internal.h"
#include "kernels/columns/infer.h"
#include "kernels/scalar.h"

// Rows are listed so many at a time.
enum { MOST_MARKS = 2 * OUTPUT_MIN_ROOM };

// A short row costs as many cells as a full one, so bytes bound neither memory nor time.
enum { CELLS_PER_CONVERSION = 1 << 16, CELLS_PER_TURN = 1 << 22 };

// It reads all fields, chosen or not, since all bear on the header.
struct sampler {
  struct table_reader *reader;
  struct schema schema;
  struct lane *lane;
  struct prepared_schema *prepared;
  struct held scratch;
  struct failure *failure;
  bool has_passed_range;
  size_t cell_count;

  uint64_t marks[MOST_MARKS + 2 * RULE_MAX_OUTPUT];
  uint8_t verdicts[MOST_MARKS];
  struct column_tally *tallies;
  uint32_t *chosen;
  struct column fields[];
};

static enum progress sampler_convert(struct sampler *sampler, struct rows rows) {
  struct held *scratch = &sampler->scratch;
  size_t size = prepared_schema_scratch(sampler->prepared, &rows);
  if (!scratch->charge.account) scratch->charge = holder_charge(sampler->reader->setup->holder);
  if (size > scratch->capacity && !charge_try(&scratch->charge, size, PRIORITY_SLOT))
    return PROGRESS_BLOCKED;
  if (!held_make_room(scratch, size, sampler->failure)) return PROGRESS_FAILED;

  struct conversion conversion = {rows, scratch->bytes, sampler->verdicts,
                                  .tallies = sampler->tallies};
  // The CPU engine gives a row that is bad by its shape no part, so one conversion will do.
  if (!lane_convert(sampler->lane, sampler->prepared, &conversion, sampler->failure))
    return PROGRESS_FAILED;
  table_note_fits(sampler->reader, &sampler->schema, sampler->tallies);
  sampler->reader->sampled_up_to = rows.spans[2 * rows.count - 1];
  return PROGRESS_DONE;
}

// No checksum vouches for rows behind a range, so they take no part.
static enum progress sampler_take(struct sampler *sampler, size_t count) {
  const uint64_t *spans = sampler->marks;
  for (; count > 0 && spans[2 * count - 2] >= sampler->reader->options->range_end; count--)
    sampler->has_passed_range = true;
  uint64_t longest = sampler->reader->setup->max_record_size;
  for (size_t i = 0; i < count; i++)
    sampler->reader->sample_has_fault |= spans[2 * i + 1] - spans[2 * i] > longest;
  size_t width = sampler->schema.field_count, most = CELLS_PER_CONVERSION / width;
  for (size_t first = 0; first < count; first += most) {
    if (sampler->cell_count >= CELLS_PER_TURN) return PROGRESS_AGAIN;
    struct rows rows = {spans + 2 * first, .count = smaller(most, count - first)};
    enum progress progress = sampler_convert(sampler, rows);
    if (progress != PROGRESS_DONE) return progress;
    sampler->cell_count += rows.count * width;
  }
  return PROGRESS_DONE;
}

static bool sampler_list(struct sampler *sampler, struct tally *tally, uint64_t end,
                         size_t *count) {
  const struct runnable *spans = sampler->reader->setup->programs;
  uint64_t *marks = sampler->marks + *count;
  struct output output = {.marks = marks, .mark_room = MOST_MARKS, .mark_width = widest_mark()};
  if (!lane_emit(sampler->lane, spans->compiled->on_cpu, tally->carry, end, NULL, &output, tally,
                 sampler->failure)) {
    return false;
  }
  marks_widen(marks, tally->marks, output.mark_width);
  *count += tally->marks;
  return true;
}

// The rows in front of a fault count, and a pass will meet the fault.
static enum progress sampler_run(struct sampler *sampler, const struct chunk *sample) {
  const struct program *program = sampler->reader->setup->programs->program;
  uint64_t end = sample->position + sample->size;
  struct tally tally = {.carry.position = larger(sampler->reader->sampled_up_to, sample->position)};
  for (size_t count = 0; tally.carry.position < end && !tally.failed; count %= 2) {
    if (!sampler_list(sampler, &tally, end, &count)) return PROGRESS_FAILED;
    if (sample->ends && !tally.failed && tally.carry.position == end) {
      tally.failed = scalar_finish(program, tally.carry, NULL).failed;
      if (!tally.failed && count % 2) sampler->marks[count++] = end;
    }
    enum progress progress = sampler_take(sampler, count / 2);
    if (progress != PROGRESS_DONE) return progress;
    if (count % 2) sampler->marks[0] = sampler->marks[count - 1];
  }
  sampler->reader->has_seen_all = sample->ends || sampler->has_passed_range;
  sampler->reader->sample_has_fault |= tally.failed && !sampler->has_passed_range;
  return PROGRESS_DONE;
}

static bool sampler_open(struct sampler *sampler, struct engine *cpu, const struct chunk *sample) {
  const struct table_reader *reader = sampler->reader;
  struct failure *failure = sampler->failure;
  uint32_t count = reader->schema.field_count;
  sampler->tallies = allocate(count * sizeof *sampler->tallies, failure);
  sampler->chosen = allocate(count * sizeof *sampler->chosen, failure);
  if (!sampler->tallies || !sampler->chosen) return false;
  memcpy(sampler->fields, reader->fields, count * sizeof *reader->fields);
  for (uint32_t field = 0; field < count; field++) sampler->chosen[field] = field;
  sampler->schema = reader->schema;
  sampler->schema.chosen = sampler->chosen;
  sampler->schema.column_count = count;
  schema_measure(&sampler->schema, sampler->fields);
  return (sampler->prepared = engine_prepare_schema(cpu, &sampler->schema, failure)) &&
         (sampler->lane = lane_open(cpu, sample->size, failure)) &&
         lane_load(sampler->lane, sample, failure);
}

static void sampler_close(struct sampler *sampler) {
  lane_close(sampler->lane);
  prepared_schema_free(sampler->prepared);
  held_release(&sampler->scratch);
  free(sampler->tallies);
  free(sampler->chosen);
  free(sampler);
}

// A year above amounts is a name, and a null word could be either.
static enum cell_result header_cell_read(const struct column *column, struct raw_cell cell,
                                         const struct value_options *options) {
  struct cell_value value;
  uint32_t fits = column->fits;
  if (slice_is_empty(slice_trim(cell.text))) return CELL_UNFIT;
  struct plain plain;
  bool is_integer = plain_scan(slice_trim(cell.text), MARK_EITHER, &plain);
  bool has_fractions = column->type.kind == TYPE_FLOAT64 || column->type.kind == TYPE_FLOAT32 ||
                       column->type.scale > 0;
  return is_integer && has_fractions ? CELL_UNFIT
                                     : column_read(column, cell, options, &fits, &value);
}

// Whatever its column holds. A code with leading zeros counts, though it would stay text.
static bool header_cell_is_value(struct raw_cell cell, const struct value_options *options) {
  struct numeral number;
  struct inference alone = column_infer(cell_fits(cell, options, FITS_ALL), options);
  return !type_is_text(alone.type) || alone.warning ||
         numeral_scan(slice_trim(cell.text), MARK_POINT, &number);
}

// Nothing but typed columns can tell a header from a row. Names that are values raise a doubt.
bool table_judge_header(struct table_reader *reader, struct failure *failure) {
  const struct schema *schema = &reader->schema;
  if (reader->options->says_header || reader->head.header.size == 0) return true;
  uint8_t *shadow = allocate(slice_size(schema->header) + 1, failure);
  if (!shadow) return false;
  struct row_reader row = row_reader_of(schema->header, shadow);
  uint32_t values = 0, words = 0;
  for (uint32_t field = 0; field < schema->field_count; field++) {
    struct raw_cell cell = row_take_cell(&row, &schema->syntax);
    if (header_cell_is_value(cell, &schema->options))
      reader->header_doubt = "though it holds a value such as a number or a date";
    if (type_is_text(reader->fields[field].type)) continue;
    enum cell_result result = header_cell_read(&reader->fields[field], cell, &schema->options);
    words += result == CELL_UNFIT;
    values += result != CELL_UNFIT && result != CELL_NULL;
  }
  free(shadow);
  if (reader->options->names.data && words == 0) reader->header_doubt = "which --names replaces";
  return words > 0 || values == 0 ||
         fail(failure, FAILURE_INPUT,
              "line %" PRIu64
              " looks like the rows below it, and not like a header: give "
              "--no-header, or --header if it is one",
              reader->head.header_line);
}

bool table_needs_sample(const struct table_reader *reader) {
  return reader->schema.field_count > 0 &&
         !(reader->options->says_header && table_is_settled(reader));
}

bool table_can_judge_header(const struct table_reader *reader) {
  return reader->sampled_up_to > 0 || reader->has_seen_all;
}

bool table_sample_has_fault(const struct table_reader *reader) {
  return reader->sample_has_fault;
}

size_t table_sampled_size(const struct table_reader *reader) {
  return reader->sampled_size;
}

enum progress table_take_sample(struct table_reader *reader, struct engine *cpu,
                                const struct chunk *sample, struct failure *failure) {
  size_t size = sizeof(struct sampler) + reader->schema.field_count * sizeof(struct column);
  struct sampler *sampler = allocate(size, failure);
  if (!sampler) return PROGRESS_FAILED;
  sampler->reader = reader;
  sampler->failure = failure;
  // The program looks ahead, so it stops short of an end that is not the input's.
  struct chunk chunk = *sample;
  if (!chunk.ends) chunk.after = (uint32_t)smaller(chunk.size, MARGIN);
  chunk.size -= chunk.after;
  enum progress progress =
      sampler_open(sampler, cpu, &chunk) ? sampler_run(sampler, &chunk) : PROGRESS_FAILED;
  sampler_close(sampler);
  if (progress != PROGRESS_DONE) return progress;
  table_update_types(reader);
  reader->sampled_size = sample->size;
  return PROGRESS_DONE;
}
