// A job for CLEAVE_SHARDS. It writes the records of its sections' jobs to pieces, and passes their
// other batches on. It moves only when it is asked to.
#pragma once

#include "client/lib/job.h"

struct shard;

// Makes the job one for shards, with copies of all that it needs. No file or folder is made yet.
bool shard_open(struct cleave_job *job, const struct cleave_input *input,
                const struct cleave_shard_options *given, const Cleave__Wire__Submit *wire,
                struct cleave_error *error);

// With no word to the daemon. Accepts NULL.
void shard_destroy(struct shard *shard);

// Whether shard_advance has work to do.
bool shard_has_news(const struct shard *shard);

// Does a bounded amount of that, so that the caller keeps control.
void shard_advance(struct shard *shard);

// Unless its pieces are published, fails the job and removes them.
void shard_cancel(struct shard *shard);

const struct cleave_report *shard_file_report(const struct shard *shard);
