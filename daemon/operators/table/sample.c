// Lists the rows at the input's start, on the worker's own core, for a format to learn types from.
#include "daemon/operators/table/format.h"
#include "kernels/scalar.h"

enum progress sampler_reserve(struct sampler *sampler, size_t size) {
  struct held *scratch = &sampler->scratch;
  if (!scratch->charge.account) scratch->charge = holder_charge(sampler->reader->setup->holder);
  if (size > scratch->capacity && !charge_try(&scratch->charge, size, PRIORITY_SLOT))
    return PROGRESS_BLOCKED;
  return held_make_room(scratch, size, sampler->failure) ? PROGRESS_DONE : PROGRESS_FAILED;
}

// No checksum vouches for rows behind a range, so they take no part.
static enum progress sampler_take(struct sampler *sampler, size_t count) {
  for (; count > 0 && sampler->marks[2 * count - 2] >= sampler->reader->options->range_end; count--)
    sampler->has_passed_range = true;
  uint64_t longest = sampler->reader->setup->max_record_size;
  for (const uint64_t *span = sampler->marks; span < sampler->marks + 2 * count; span += 2)
    sampler->reader->sample_has_fault |= span[1] - span[0] > longest;
  size_t first = 0;  // a call that was cut short has taken those in front
  while (first < count && sampler->marks[2 * first + 1] <= sampler->reader->sampled_up_to) first++;
  return sampler->take(sampler, sampler->marks + 2 * first, count - first);
}

static bool sampler_list(struct sampler *sampler, struct tally *tally, uint64_t end,
                         size_t *count) {
  const struct runnable *spans = sampler->reader->setup->programs;
  uint64_t *marks = sampler->marks + *count;
  struct output output = {
      .marks = marks, .mark_room = SAMPLE_MOST_MARKS, .mark_width = widest_mark()};
  if (!lane_emit(sampler->lane, spans->compiled->on_cpu, tally->carry, end, NULL, &output, tally,
                 sampler->failure)) {
    return false;
  }
  marks_widen(marks, tally->marks, output.mark_width);
  *count += tally->marks;
  return true;
}

// The rows in front of a fault count, and a pass will meet the fault.
static enum progress sampler_read(struct sampler *sampler) {
  const struct chunk *sample = &sampler->chunk;
  const struct program *program = sampler->reader->setup->programs->program;
  uint64_t end = sample->position + sample->size;
  struct bookmark *bookmark = &sampler->reader->bookmark;
  struct tally tally = {.carry = bookmark->carry};
  tally.carry.position = larger(tally.carry.position, sample->position);
  sampler->marks[0] = bookmark->row_start;
  for (size_t count = bookmark->is_in_row; tally.carry.position < end && !tally.failed;
       count %= 2) {
    if (!sampler_list(sampler, &tally, end, &count)) return PROGRESS_FAILED;
    if (sample->ends && !tally.failed && tally.carry.position == end) {
      tally.failed = scalar_finish(program, tally.carry, NULL).failed;
      if (!tally.failed && count % 2) sampler->marks[count++] = end;
    }
    enum progress progress = sampler_take(sampler, count / 2);
    if (progress != PROGRESS_DONE) return progress;
    if (count % 2) sampler->marks[0] = sampler->marks[count - 1];
    if (!tally.failed) *bookmark = (struct bookmark){tally.carry, count % 2, sampler->marks[0]};
  }
  sampler->reader->has_seen_all = sample->ends || sampler->has_passed_range;
  sampler->reader->sample_has_fault |= tally.failed && !sampler->has_passed_range;
  return PROGRESS_DONE;
}

enum progress sampler_run(struct sampler *sampler, struct engine *cpu, const struct chunk *sample) {
  // The program looks ahead, so it stops short of an end that is not the input's.
  struct chunk *chunk = &sampler->chunk;
  *chunk = *sample;
  if (!chunk->ends) chunk->after = (uint32_t)smaller(chunk->size, MARGIN);
  chunk->size -= chunk->after;
  sampler->lane = lane_open(cpu, chunk->size, sampler->failure);
  bool is_open = sampler->lane && lane_load(sampler->lane, chunk, sampler->failure);
  enum progress progress = is_open ? sampler_read(sampler) : PROGRESS_FAILED;
  lane_close(sampler->lane);
  held_release(&sampler->scratch);
  return progress;
}

enum progress table_take_sample(struct table_reader *reader, struct engine *cpu,
                                const struct chunk *sample, struct failure *failure) {
  enum progress progress = reader->format->sample(reader, cpu, sample, failure);
  if (progress == PROGRESS_DONE) reader->sampled_size = sample->size;
  return progress;
}

bool table_needs_sample(const struct table_reader *reader) {
  return reader->needs_sample;
}

bool table_has_sampled_enough(struct table_reader *reader) {
  return reader->has_seen_all || (reader->sampled_up_to > 0 && !reader->sample_had_news);
}

bool table_judge_header(struct table_reader *reader, struct failure *failure) {
  return !reader->format->judge_header || reader->format->judge_header(reader, failure);
}

bool table_sample_has_fault(const struct table_reader *reader) {
  return reader->sample_has_fault;
}

size_t table_sampled_size(const struct table_reader *reader) {
  return reader->sampled_size;
}
