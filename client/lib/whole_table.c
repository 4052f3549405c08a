#include "client/lib/whole_table.h"

#include "client/lib/batch.h"
#include "client/lib/file_set.h"
#include "client/lib/table_reader.h"

static bool job_has_rows_queued(const struct cleave_job *job) {
  const struct batch *next = TAILQ_FIRST(&job->queued);
  return next && next->view.stream == CLEAVE_STREAM_RESULT;
}

enum cleave_table_step whole_table_add(const struct cleave_batch *batch,
                                       struct cleave_error *error) {
  struct cleave_job *job = ((const struct batch *)batch)->job;
  struct table_taking taking = {.may_defer = true};
  enum cleave_table_step step = table_reader_keep(batch, &taking, error);
  if (!taking.is_deferred) cleave_release(batch);
  struct copier *copier = job->table->copier;
  while (copier && copier_collect(copier)) {
    if (!job_has_rows_queued(job) && !job->ended) client_turn(job->client, 0);
    if (job->files) file_set_advance(job->files);
    if (job_has_rows_queued(job)) break;
    copier_advance(copier);
  }
  poller_update(job->client);
  return step;
}
