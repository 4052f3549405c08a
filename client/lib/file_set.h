// A job for many files. The daemon knows nothing of it: it passes on, in order, the batches of a
// job for each file. It moves only when it is asked to, so the daemon's bounds on unread output
// hold.
#pragma once

#include "client/lib/job.h"

struct file_set;

// Makes the job one for these files, with copies of all that it needs, and starts the first ones.
bool file_set_open(struct cleave_job *job, const struct cleave_input *input,
                   const Cleave__Wire__Submit *wire, struct cleave_error *error);

// With no word to the daemon. Accepts NULL.
void file_set_destroy(struct file_set *set);

// Whether file_set_advance has work to do.
bool file_set_has_news(const struct file_set *set);

// Goes on until the job has a batch queued, has ended, or must wait for the daemon.
void file_set_advance(struct file_set *set);

// If the file whose turn it is lacks memory, the next step closes those that run ahead of it.
void file_set_note_starved(struct file_set *set, const struct cleave_job *job);

// Closes the files' jobs, and ends the job if it still runs.
void file_set_cancel(struct file_set *set);

// Adds a part on the GPU that a file's job has made, and fails if the table would pass `quota`. The
// daemon cannot, since it forgets each job's parts when that job ends.
bool file_set_count_part(struct file_set *set, const struct cleave_job *job, uint64_t size,
                         uint64_t quota, struct cleave_error *error);

// Of the file that the last batch came from.
const struct cleave_report *file_set_report(const struct file_set *set);
const char *file_set_name(const struct file_set *set);
