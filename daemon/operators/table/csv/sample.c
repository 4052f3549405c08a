// Types from a CSV file's first rows. It reads all fields, chosen or not, since all bear on the
// header.
#include <string.h>

#include "daemon/operators/table/csv/csv.h"

// A short row costs as many cells as a full one, so bytes bound neither memory nor time.
enum { CELLS_PER_CONVERSION = 1 << 16, CELLS_PER_TURN = 1 << 22 };

struct csv_sampler {
  struct sampler base;
  struct schema schema;
  struct prepared_schema *prepared;
  size_t cell_count;
  uint8_t verdicts[SAMPLE_MOST_MARKS];
  struct column_tally *tallies;
  uint32_t *chosen;
  struct column fields[];
};

static enum progress sampler_convert(struct csv_sampler *sampler, struct rows rows) {
  struct sampler *base = &sampler->base;
  enum progress progress = sampler_reserve(base, prepared_schema_scratch(sampler->prepared, &rows));
  if (progress != PROGRESS_DONE) return progress;
  struct conversion conversion = {rows, base->scratch.bytes, sampler->verdicts,
                                  .tallies = sampler->tallies};
  // The CPU engine gives a row that is bad by its shape no part, so one conversion will do.
  if (!lane_convert(base->lane, sampler->prepared, &conversion, base->failure))
    return PROGRESS_FAILED;
  csv_note_fits(csv_of(base->reader), &sampler->schema, sampler->tallies);
  base->reader->sampled_up_to = rows.spans[2 * rows.count - 1];
  return PROGRESS_DONE;
}

static enum progress sampler_take(struct sampler *base, const uint64_t *spans, size_t count) {
  struct csv_sampler *sampler = CONTAINER_OF(base, struct csv_sampler, base);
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

static bool sampler_open(struct csv_sampler *sampler, const struct csv_reader *reader,
                         struct engine *cpu, struct failure *failure) {
  uint32_t count = reader->table.schema.field_count;
  sampler->tallies = allocate(count * sizeof *sampler->tallies, failure);
  sampler->chosen = allocate(count * sizeof *sampler->chosen, failure);
  if (!sampler->tallies || !sampler->chosen) return false;
  memcpy(sampler->fields, reader->fields, count * sizeof *reader->fields);
  for (uint32_t field = 0; field < count; field++) sampler->chosen[field] = field;
  sampler->schema = reader->table.schema;
  sampler->schema.chosen = sampler->chosen;
  sampler->schema.column_count = count;
  schema_measure(&sampler->schema, sampler->fields);
  sampler->prepared = engine_prepare_schema(cpu, &sampler->schema, failure);
  return sampler->prepared != NULL;
}

enum progress csv_sample(struct table_reader *table, struct engine *cpu, const struct chunk *sample,
                         struct failure *failure) {
  size_t size = sizeof(struct csv_sampler) + table->schema.field_count * sizeof(struct column);
  struct csv_sampler *sampler = allocate(size, failure);
  if (!sampler) return PROGRESS_FAILED;
  sampler->base = (struct sampler){table, sampler_take, .failure = failure};
  enum progress progress = sampler_open(sampler, csv_of(table), cpu, failure)
                               ? sampler_run(&sampler->base, cpu, sample)
                               : PROGRESS_FAILED;
  prepared_schema_free(sampler->prepared);
  free(sampler->tallies);
  free(sampler->chosen);
  free(sampler);
  if (progress == PROGRESS_DONE) csv_update_types(csv_of(table));
  return progress;
}
