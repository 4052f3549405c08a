// A job for shards: its start, its publishing and its end. advance.c has what lies between.
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "client/lib/deadline.h"
#include "client/lib/options.h"
#include "client/lib/shard/folder.h"
#include "client/lib/shard/internal.h"
#include "proto/host.h"

static bool shard_vet(const struct cleave_shard_options *options, const Cleave__Wire__Submit *wire,
                      struct cleave_error *error) {
  int cuts = wire->options->has_parts + wire->options->has_part_size + (options->part_records > 0);
  if (cuts != 1)
    return error_set(error, CLEAVE_ERROR_USAGE,
                     "give one of --parts, --part-size and --part-records");
  return (!wire->count_first && !wire->output) ||
         error_set(error, CLEAVE_ERROR_USAGE, "shards go into files, and not into buffers");
}

// Early, so that no work is spent in vain. What counts is the look that publishing takes.
static bool shard_vet_matches(const struct shard *shard, struct cleave_error *error) {
  struct matches old = {0};
  bool is_clear = matches_find(&old, &shard->pattern, shard->overwrite, &shard->inputs, error);
  free(old.numbers);
  return is_clear;
}

static bool shard_prepare_cutting(struct shard *shard, const struct cleave_shard_options *options,
                                  const Cleave__Wire__Options *wire, struct cleave_error *error) {
  struct cutting *cutting = &shard->cutting;
  uint64_t size = shard->inputs.size, parts = wire->parts;
  cutting->part_records = options->part_records;
  cutting->parts = parts;
  cutting->part_size = parts ? MAX(size / parts + (size % parts != 0), 1) : wire->part_size;
  for (size_t i = 0; i < MOST_SECTIONS; i++)
    shard->cutters[i] = (struct cutter){.cutting = cutting, .section = i};
  if (!packing_choose(&cutting->packing, &shard->pattern, error)) return false;
  cutting->writers = writers_create(cutting->packing, host_cores());
  return cutting->writers || error_no_memory(error);
}

// One section keeps all cores compressing.
static bool shard_start_sections(struct shard *shard, const struct cleave_input *input,
                                 const Cleave__Wire__Submit *wire, bool no_header,
                                 struct cleave_error *error) {
  struct sections *sections = &shard->sections;
  *sections = (struct sections){shard->job, wire_options_copy(wire->options), wire->progress,
                                .deadline_ns = shard->job->deadline_ns};
  deadline_clear(shard->job);  // each section's job keeps it
  if (!sections->options) return error_no_memory(error);
  sections->options->has_no_header = sections->options->no_header = no_header;
  uint64_t part_size = shard->cutting.packing == PACKING_NONE ? shard->cutting.part_size : 0;
  return sections_start(sections, input, shard->inputs.size, part_size, host_cores(), error);
}

bool shard_open(struct cleave_job *job, const struct cleave_input *input,
                const struct cleave_shard_options *given, const Cleave__Wire__Submit *wire,
                struct cleave_error *error) {
  struct cleave_shard_options options;
  if (!shard_options_import(given, &options, error) || !shard_vet(&options, wire, error))
    return false;
  struct shard *shard = job->shard = calloc(1, sizeof *shard);
  if (!shard) return error_no_memory(error);
  shard->job = job;
  shard->started_ns = clock_now_ns();
  shard->overwrite = options.overwrite;
  shard->cutting.drafts.pattern = &shard->pattern;
  bool is_open = pattern_from_text(&shard->pattern, options.output, error) &&
                 inputs_look_up(&shard->inputs, input, error) && shard_vet_matches(shard, error) &&
                 shard_prepare_cutting(shard, &options, wire->options, error) &&
                 shard_start_sections(shard, input, wire, options.no_header, error);
  if (!is_open) sections_close(&shard->sections, 0);
  if (is_open) job_update_news(job);
  return is_open;
}

bool shard_make_folder(struct cleave_job *job, struct cleave_error *error) {
  return drafts_open(&job->shard->cutting.drafts, error);
}

bool shard_has_name(const struct cleave_job *job, const char *path) {
  return pattern_match_path(&job->shard->pattern, path);
}

// The list and its texts are one block.
static char **names_make(const struct pattern *pattern, size_t count) {
  char path[PATH_MAX];
  size_t longest = strlen(pattern_write(pattern, count, path)) + 1;
  char **names = calloc(count + 1, sizeof *names + longest);
  for (size_t i = 0; names && i < count; i++) {
    const char *name = pattern_write(pattern, i, path);
    names[i] = memcpy((char *)(names + count + 1) + i * longest, name, strlen(name) + 1);
  }
  return names;
}

static bool shard_publish(struct shard *shard, struct cleave_error *error) {
  struct drafts *drafts = &shard->cutting.drafts;
  struct matches old = {0};
  char **names = names_make(&shard->pattern, drafts_count(drafts));
  if (!names) return error_no_memory(error);
  if (matches_find(&old, &shard->pattern, shard->overwrite, &shard->inputs, error) &&
      drafts_publish(drafts, &old, error)) {
    shard->names = names;
  } else {
    free(names);
  }
  free(old.numbers);
  return shard->names != NULL;
}

const char *const *cleave_shard_publish(struct cleave_job *job, struct cleave_error *error) {
  if (!job || !job->shard) {
    error_set(error, CLEAVE_ERROR_USAGE, "only a job for CLEAVE_SHARDS has pieces to publish");
    return NULL;
  }
  if (!cleave_finish(job, error)) return NULL;
  if (!job->shard->names && !shard_publish(job->shard, &job->error)) error_copy(error, &job->error);
  return (const char *const *)job->shard->names;
}

void shard_discard(const struct cleave_job *job) {
  if (job && job->shard && client_is_ours(job->client, NULL))
    drafts_remove(&job->shard->cutting.drafts);
}

static void shard_close_pieces(struct shard *shard) {
  struct writers *writers = shard->cutting.writers;
  shard->cutting.writers = NULL;
  // The child of a fork has none of their threads, and their lock may be held.
  if (client_is_ours(shard->job->client, NULL)) writers_close(writers);
  for (size_t i = 0; i < MOST_SECTIONS; i++) cutter_destroy(&shard->cutters[i]);
}

void shard_stop(struct shard *shard) {
  sections_close(&shard->sections, 0);
  shard_close_pieces(shard);
}

void shard_destroy(struct shard *shard) {
  if (!shard) return;
  sections_destroy(&shard->sections);
  shard_close_pieces(shard);
  shard_discard(shard->job);
  drafts_close(&shard->cutting.drafts);
  if (shard->sections.options) cleave__wire__options__free_unpacked(shard->sections.options, NULL);
  free((void *)shard->head.header.data);
  free(shard->inputs.identities);
  free(shard->pattern.path);
  free(shard->names);
  free(shard);
}
