// What the files of a job for shards share.
#pragma once

#include "client/lib/shard/cutter.h"
#include "client/lib/shard/heads.h"
#include "client/lib/shard/sections.h"
#include "client/lib/shard/shard.h"

struct shard {
  struct cleave_job *job;
  int64_t started_ns;
  struct pattern pattern;
  struct inputs inputs;
  bool overwrite;

  struct sections sections;
  struct common_head head;
  struct cutting cutting;
  struct cutter cutters[MOST_SECTIONS];
  uint64_t positions[MOST_SECTIONS];  // how far each has been read
  size_t turn;                        // of the section to look at next
  struct cleave_error fault;          // of the earliest section that has failed so far

  char **names;  // once they are published
};

// Closes the sections' jobs, the writers and the pieces. The drafts stay.
void shard_stop(struct shard *shard);
