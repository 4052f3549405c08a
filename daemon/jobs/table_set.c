// The passes of a table job whose file is one of a set. It is told what other files have shown, and
// its outcome has the news that this one adds. It writes only while it has none, so all batches
// that stand are of one schema.
#include "daemon/jobs/internal.h"

static bool job_find_news(struct job *job) {
  struct outcome *outcome = &job->outcome;
  free((void *)outcome->news.data);
  return table_find_news(job_table(job), &outcome->news, &outcome->failure);
}

static void job_drop_empty_news(struct job *job) {
  if (job->outcome.news.size > 0) return;
  free((void *)job->outcome.news.data);
  job->outcome.news.data = NULL;
}

static enum progress stage_tell_news(struct job *job) {
  const struct pass_result *result = pass_result(job->pipeline.pass);
  struct table_reader *table = job_table(job);
  if (result->failure.kind || result->total.failed) return job_go(job, stage_finish);
  if (!job_find_news(job)) return PROGRESS_FAILED;
  if (job->outcome.news.size == 0 && table_guess_held(table)) {
    job_drop_empty_news(job);
    table_warn_of_types(table, job->outcome.set_warning);
    return job_go(job, stage_finish_table);
  }
  if (table_is_foreign(table)) job_drop_empty_news(job);
  return job_go(job, stage_finish);
}

enum progress stage_plan_set_step(struct job *job) {
  struct table_reader *table = job_table(job);
  enum set_step step = job->spec.table.step;
  table_warn_of_header(table, job->outcome.warning);
  if (!job_find_news(job)) return PROGRESS_FAILED;
  job_drop_empty_news(job);
  bool is_known = !job->outcome.news.data && !table_is_foreign(table);
  if (step == SET_WRITE && is_known) return job_go(job, stage_write_table);
  if (step == SET_GUESS && is_known) return job_run_table(job, TABLE_GUESS, stage_tell_news);
  if (step == SET_SAMPLE || (table_is_settled(table) && !table_sample_has_fault(table)))
    return job_go(job, NULL);
  return job_run_table(job, TABLE_SURVEY, stage_tell_news);
}
