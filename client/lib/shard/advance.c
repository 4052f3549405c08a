// Takes the sections' batches in turns: records go to their cutters, and the rest to the caller.
#include <string.h>
#include <sys/param.h>

#include "client/lib/batch.h"
#include "client/lib/file_set.h"
#include "client/lib/set_report.h"
#include "client/lib/shard/internal.h"

enum { BATCHES_PER_STEP = 2 * MOST_SECTIONS };

// `failure` is NULL after a success.
static void shard_end(struct shard *shard, const struct cleave_error *failure) {
  struct cleave_job *job = shard->job;
  if (!job->ended) job->report.nanoseconds = (uint64_t)(clock_now_ns() - shard->started_ns);
  job_end(job, failure);
  shard_stop(shard);
}

void shard_cancel(struct shard *shard) {
  struct cleave_error cancelled;
  error_set(&cancelled, CLEAVE_ERROR_CANCELLED, "the job was cancelled");
  if (!shard->names && shard->job->error.code == CLEAVE_OK) shard->job->error = cancelled;
  shard_end(shard, NULL);
  drafts_remove(&shard->cutting.drafts);
  drafts_close(&shard->cutting.drafts);
}

const struct cleave_report *shard_file_report(const struct shard *shard) {
  return shard->sections.jobs[0] ? cleave_file_report(shard->sections.jobs[0]) : NULL;
}

static bool section_has_news(const struct cleave_job *job) {
  return job &&
         (job->queued_count > 0 || job->ended || (job->files && file_set_has_news(job->files)));
}

static bool shard_has_read_all(const struct shard *shard) {
  for (size_t i = 0; i < shard->sections.count; i++) {
    if (shard->sections.jobs[i]) return false;
  }
  return true;
}

// The writers cannot wake a caller, so it does not sleep while anything hangs on them.
bool shard_has_news(const struct shard *shard) {
  if (!shard->cutting.drafts.is_open) return true;
  if (shard->sections.awaits_summaries) return sections_have_summaries(&shard->sections);
  for (size_t i = 0; i < shard->sections.count; i++) {
    if (section_has_news(shard->sections.jobs[i])) return true;
  }
  return shard_has_read_all(shard) || writers_hold_batches(shard->cutting.writers);
}

// A pipe has no name to tell its format, and a quoted line end would be taken for a row's.
static void shard_warn_of_lines(struct shard *shard, const struct cleave_report *report) {
  const Cleave__Wire__Options *options = shard->sections.options;
  const char *name = shard->pattern.name;
  bool is_by_default = !options->format && !options->has_delimiter && report->format &&
                       strcmp(report->format, "delimited") == 0;
  if (!is_by_default || !(strcasestr(name, ".csv") || strcasestr(name, ".tsv"))) return;
  job_add_warning(shard->job,
                  "the input is cut at any line end, and no header is repeated: if it is CSV, as "
                  "the pieces' name says, give --format csv");
}

// An empty file goes with any other.
static bool shard_take_head(struct shard *shard, const struct cleave_job *section,
                            const struct cleave_batch *batch, struct cleave_error *error) {
  const struct cleave_report *report =
      section->files ? cleave_file_report(section) : &section->report;
  if (batch->value_count == 0 && report->header.size == 0) return true;
  if (!*shard->head.format) shard_warn_of_lines(shard, report);
  if (!head_agree(&shard->head, report, section->files ? file_set_name(section->files) : NULL,
                  error))
    return false;
  shard->cutting.header = shard->head.header;
  return true;
}

// As if the sections were read one after another.
static uint64_t shard_position(struct shard *shard, size_t index, uint64_t position) {
  uint64_t sum = 0, begin = index * shard->sections.size;
  shard->positions[index] = MAX(position, begin) - begin;
  for (size_t i = 0; i < shard->sections.count; i++) sum += shard->positions[i];
  return sum;
}

// The batch becomes the shard job's, so that the writers can hold it when its own job is closed.
static bool shard_take_batch(struct shard *shard, size_t index, struct cleave_error *error) {
  struct cleave_job *job = shard->job, *section = shard->sections.jobs[index];
  struct cutter *cutter = &shard->cutters[index];
  struct cleave_batch *batch = batch_move(section, job);
  batch->position = shard_position(shard, index, batch->position);
  if (batch->ends_file) {
    const struct cleave_report *file = cleave_file_report(section);
    cutter->base += file->input_size >= 0 ? (uint64_t)file->input_size : file->input_bytes;
  }
  if (batch->stream != CLEAVE_STREAM_RESULT) return true;
  if (batch->value_count == 0) return shard_take_head(shard, section, batch, error);

  batch_take(job);
  struct cleave_batch *mark = shard->sections.progress ? batch_add_empty(job) : NULL;
  if (mark) {
    mark->position = batch->position;
    mark->file = batch->file;
  }
  return shard_take_head(shard, section, batch, error) && cutter_add(cutter, batch, error);
}

// After a fault the sections in front go on, since one of them may hold an earlier one.
static bool shard_end_section(struct shard *shard, size_t index, struct cleave_error *error) {
  struct cleave_job *section = shard->sections.jobs[index];
  report_add_totals(&shard->job->report, &section->report);
  job_add_warning(shard->job, section->report.warning);
  if (section->error.code != CLEAVE_OK) {
    shard->fault = section->error;
    sections_close(&shard->sections, index);
    return true;
  }
  cleave_job_close(section);
  return cutter_end_piece(&shard->cutters[index], error);
}

static bool shard_serve(struct shard *shard, size_t index, struct cleave_error *error) {
  struct cleave_job *section = shard->sections.jobs[index];
  if (section->files) file_set_advance(section->files);
  report_take_head(shard->job, section);
  if (section->report.compression) shard->job->report.input_size = section->report.input_size;
  if (section->queued_count > 0) return shard_take_batch(shard, index, error);
  return !section->ended || shard_end_section(shard, index, error);
}

// The next in turn that has news, or else their count.
static size_t shard_pick_section(struct shard *shard) {
  size_t count = shard->sections.count;
  for (size_t tried = 0; tried < count; tried++) {
    size_t index = shard->turn++ % count;
    if (section_has_news(shard->sections.jobs[index])) return index;
  }
  return count;
}

static bool shard_read(struct shard *shard, struct cleave_error *error) {
  struct writers *writers = shard->cutting.writers;
  size_t served = 0;
  for (; served < BATCHES_PER_STEP && shard->job->queued_count == 0; served++) {
    size_t index = shard_pick_section(shard);
    if (index == shard->sections.count) break;
    if (!shard_serve(shard, index, error)) return false;
  }
  bool has_read_all = shard_has_read_all(shard);
  if (has_read_all && shard->fault.code != CLEAVE_OK) return error_copy(error, &shard->fault);
  writers_collect(writers, served == 0 && (has_read_all || writers_hold_batches(writers)));
  int cause = writers_cause(writers);
  if (cause) return drafts_fail(&shard->cutting.drafts, cause, error);
  if (has_read_all && !writers_are_busy(writers)) shard_end(shard, NULL);
  return true;
}

static bool shard_take_step(struct shard *shard, struct cleave_error *error) {
  struct sections *sections = &shard->sections;
  if (!drafts_open(&shard->cutting.drafts, error)) return false;
  if (!sections->awaits_summaries) return shard_read(shard, error);
  return !sections_have_summaries(sections) || sections_start_reading(sections, error);
}

void shard_advance(struct shard *shard) {
  struct cleave_error error;
  bool can_go_on = !shard->job->ended && shard->job->queued_count == 0;
  if (can_go_on && !shard_take_step(shard, &error)) shard_end(shard, &error);
  job_update_news(shard->job);
}
