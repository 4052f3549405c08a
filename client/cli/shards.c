#include "client/cli/shards.h"

#include "client/lib/shard/folder.h"

bool shards_begin(struct cleave_job *job, const struct command *command, struct results *results,
                  struct cleave_error *error) {
  drafts_watch_shards(job);
  if (!shard_make_folder(job, error)) return false;
  if (!command->rejects) return true;
  if (!results_find_rejects(results, command, error)) return false;
  const struct destination *rejects = &results->rejects.destination;
  if (rejects->kind == DESTINATION_FILE && shard_has_name(job, rejects->path))
    return error_set(error, CLEAVE_ERROR_USAGE, "--rejects has a piece's name");
  return sink_open(&results->rejects, error);
}

bool shards_publish(struct cleave_job *job, const struct command *command, struct results *results,
                    struct cleave_error *error) {
  if (command->rejects && !sink_close(&results->rejects, error)) return false;
  const char *const *names = cleave_shard_publish(job, error);
  if (!names || (command->rejects && !sink_publish(&results->rejects, error))) return false;
  for (; *names; names++) sink_write_escaped(&results->output, *names, '\n');
  return true;
}

void shards_end(void) {
  drafts_discard();
  drafts_watch_shards(NULL);
}
