// Shards: an input's records, written in order to numbered files that appear all or not at all.
//
//   struct cleave_job *job = cleave_submit(
//       client, CLEAVE_FD(fd),
//       CLEAVE_OPTIONS(.result = CLEAVE_SHARDS, .format = "csv", .parts = 16,
//                      .shard = CLEAVE_SHARD_OPTIONS(.output = "out/part-{}.csv.gz")),
//       &error);
//   const char *const *names = job ? cleave_shard_publish(job, &error) : NULL;
//
// The job's batches hold no records: read them only for rejects, explanations or progress. It
// writes on threads of its own, which take no signals and end with it. An input descriptor's offset
// must stay as it is until then.
#ifndef CLEAVE_SHARD_H
#define CLEAVE_SHARD_H

#include "cleave.h"

#ifdef __cplusplus
extern "C" {
#endif

// These are the command's flags. Give one of `part_records` and the job's `parts` and `part_size`.
struct cleave_shard_options {
  size_t struct_size;
  bool overwrite, no_header;
  const char *output;  // "{}" stands for each piece's number, and .gz or .zst compresses
  uint64_t part_records;
};

#define CLEAVE_SHARD_OPTIONS(...) \
  (&(struct cleave_shard_options){.struct_size = sizeof(struct cleave_shard_options), __VA_ARGS__})

// Waits for the job's end, as cleave_finish does, and gives the pieces their names. The list of
// those ends with NULL, and lasts until the job is closed. To cancel or close the job before this
// has succeeded leaves no file and no new folder.
const char *const *cleave_shard_publish(struct cleave_job *job, struct cleave_error *error);

#ifdef __cplusplus
}
#endif

#endif
