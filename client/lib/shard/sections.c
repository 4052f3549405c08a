#include "client/lib/shard/sections.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "client/lib/submit.h"

// The summaries cost a further reading, which only a second core makes up for. A chunk size that is
// given scales the least size down, for tests.
enum { LEAST_SECTION_SIZE = 16 << 20, LEAST_SECTION_CHUNKS = 16, LEAST_CORES = 2 };

static bool section_submit(struct sections *sections, size_t index, Cleave__Wire__Options options,
                           const struct cleave_input *input, struct cleave_error *error) {
  struct cleave_job *job = job_create_inner(sections->owner, &sections->jobs[index], error);
  if (!job) return false;
  job->result = (enum cleave_result)options.result;
  if (sections->count > 1) {
    options.has_range_offset = true;
    options.has_range_size = index + 1 < sections->count;
    options.range_offset = index * sections->size;
    options.range_size = sections->size;
  }
  return job_submit_inner(job, &options, input, sections->progress, sections->deadline_ns, error);
}

// Bad records must keep their order.
static bool options_allow_sections(const Cleave__Wire__Options *options) {
  return !options->rejects && !options->explain && !options->has_range_offset &&
         !options->has_virtual_begin && !options->has_carry;
}

static void sections_plan(struct sections *sections, uint64_t size, uint64_t part_size,
                          size_t cores) {
  const Cleave__Wire__Options *options = sections->options;
  uint64_t most = options->chunk_size ? size / options->chunk_size / LEAST_SECTION_CHUNKS
                                      : (cores >= LEAST_CORES) * size / LEAST_SECTION_SIZE;
  if (most < 2 || part_size == 0 || part_size >= size || !options_allow_sections(options)) return;
  most = MIN(most, MOST_SECTIONS);
  sections->size = howmany(howmany(size, part_size), most) * part_size;
  sections->count = howmany(size, sections->size);
}

bool sections_start(struct sections *sections, const struct cleave_input *input, uint64_t size,
                    uint64_t part_size, size_t cores, struct cleave_error *error) {
  sections->count = 1;
  if (input->kind == CLEAVE_INPUT_FD && fstat(input->fd, &sections->status) == 0)
    sections_plan(sections, size, part_size, cores);
  sections->fd = sections->count > 1 ? fcntl(input->fd, F_DUPFD_CLOEXEC, 0) : -1;
  sections->awaits_summaries = sections->fd >= 0;
  if (!sections->awaits_summaries) {
    sections->count = 1;
    return section_submit(sections, 0, *sections->options, input, error);
  }
  Cleave__Wire__Options options = *sections->options;
  options.result = CLEAVE__WIRE__RESULT__RESULT_SUMMARY;
  options.has_for_shards = options.for_shards = true;
  for (size_t i = 0; i + 1 < sections->count; i++) {
    if (!section_submit(sections, i, options, input, error)) return false;
  }
  return true;
}

bool sections_have_summaries(const struct sections *sections) {
  for (size_t i = 0; i < sections->count; i++) {
    if (sections->jobs[i] && !sections->jobs[i]->ended) return false;
  }
  return true;
}

static bool sections_file_has_changed(const struct sections *sections) {
  const struct timespec *then = &sections->status.st_mtim;
  struct stat now;
  return fstat(sections->fd, &now) != 0 || now.st_size != sections->status.st_size ||
         now.st_mtim.tv_sec != then->tv_sec || now.st_mtim.tv_nsec != then->tv_nsec;
}

// For the caller to free, or NULL.
static struct cleave_bytes *sections_find_carries(const struct sections *sections) {
  struct cleave_bytes summaries[MOST_SECTIONS];
  for (size_t i = 0; i + 1 < sections->count; i++) {
    if (sections->jobs[i]->error.code != CLEAVE_OK) return NULL;
    summaries[i] = sections->jobs[i]->report.summary;
  }
  if (sections_file_has_changed(sections)) return NULL;
  return cleave_combine(summaries, sections->count - 1, NULL);
}

bool sections_start_reading(struct sections *sections, struct cleave_error *error) {
  struct cleave_bytes *carries = sections_find_carries(sections);
  sections_close(sections, 0);
  sections->awaits_summaries = false;
  if (!carries) sections->count = 1;
  Cleave__Wire__Options options = *sections->options;
  options.has_carry = carries != NULL;
  bool is_sent = true;
  for (size_t i = 0; is_sent && i < sections->count; i++) {
    if (carries) options.carry = (ProtobufCBinaryData){carries[i].size, (uint8_t *)carries[i].data};
    is_sent = section_submit(sections, i, options, CLEAVE_FD(sections->fd), error);
  }
  free(carries);
  close(sections->fd);
  return is_sent;
}

void sections_close(struct sections *sections, size_t first) {
  for (size_t i = first; i < sections->count; i++) cleave_job_close(sections->jobs[i]);
}

void sections_destroy(struct sections *sections) {
  for (size_t i = 0; i < sections->count; i++) {
    if (sections->jobs[i]) job_destroy(sections->jobs[i]);
  }
  if (sections->awaits_summaries) close(sections->fd);
}
