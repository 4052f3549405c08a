// The jobs that read the input, each for a section of it.
//
// A file takes one write at a time, so plain pieces are written side by side only if they are read
// side by side. A large file is therefore cut into ranges of whole parts, whose carries come from a
// round of summaries. Any other input is one section, and so is a file whose summaries fail: its
// one job then tells the cause, if there is one.
#pragma once

#include "client/lib/job.h"
#include "client/lib/shard/drafts.h"

// It starts as zeros, but for the first four members.
struct sections {
  struct cleave_job *owner;
  Cleave__Wire__Options *options;
  bool progress;
  int64_t deadline_ns;  // or 0

  size_t count;
  uint64_t size;                           // of each but the last
  struct cleave_job *jobs[MOST_SECTIONS];  // NULL once closed

  bool awaits_summaries;  // the jobs are for those. Until then it has:
  int fd;
  struct stat status;
};

// `part_size` is 0 if there must be one section.
bool sections_start(struct sections *sections, const struct cleave_input *input, uint64_t size,
                    uint64_t part_size, size_t cores, struct cleave_error *error);

bool sections_have_summaries(const struct sections *sections);
bool sections_start_reading(struct sections *sections, struct cleave_error *error);

// Closes the jobs from this one on.
void sections_close(struct sections *sections, size_t first);

// With no word to the daemon.
void sections_destroy(struct sections *sections);
