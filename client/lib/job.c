// A job's life: its place on the connection, the caller's wait for its news, and its end.
#include "client/lib/job.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/lib/batch.h"
#include "client/lib/buffer.h"
#include "client/lib/deadline.h"
#include "client/lib/feed.h"
#include "client/lib/file_set.h"
#include "client/lib/file_watch.h"
#include "client/lib/shard/shard.h"
#include "client/lib/table_reader.h"

struct warning {
  struct warning *earlier;
  char text[];
};

struct cleave_job *job_create(struct cleave_client *client, uint64_t id,
                              struct cleave_error *error) {
  if (!client_is_usable(client, error)) return NULL;
  struct cleave_job *job = malloc(sizeof *job);
  if (!job) {
    error_no_memory(error);
    return NULL;
  }
  *job = (struct cleave_job){
      .client = client,
      .id = id ? id : ++client->last_id,
      .value_width = sizeof(int64_t),
      .report = {.input_size = -1, .separator = -1},
  };
  TAILQ_INIT(&job->queued);
  TAILQ_INIT(&job->held);
  LIST_INSERT_HEAD(&client->jobs[job->id % JOB_BUCKETS], job, in_bucket);
  client->awaited_jobs++;
  return job;
}

struct cleave_job *job_create_inner(struct cleave_job *owner, struct cleave_job **link,
                                    struct cleave_error *error) {
  struct cleave_job *job = *link = job_create(owner->client, 0, error);
  if (!job) return NULL;
  job->owner = owner;
  job->stream_link = link;
  job->end_seen = true;
  job->client->awaited_jobs--;
  return job;
}

struct cleave_job *job_find(struct cleave_client *client, uint64_t id) {
  struct cleave_job *job;
  LIST_FOREACH(job, &client->jobs[id % JOB_BUCKETS], in_bucket) {
    if (job->id == id) break;
  }
  return job;
}

void job_destroy(struct cleave_job *job) {
  struct cleave_client *client = job->client;
  LIST_REMOVE(job, in_bucket);
  deadline_clear(job);
  if (job->has_news) TAILQ_REMOVE(&client->jobs_with_news, job, in_news);
  if (!job->end_seen) client->awaited_jobs--;
  file_set_destroy(job->files);
  shard_destroy(job->shard);
  table_reader_close(job->table);  // first, as its helpers read the batches
  batch_list_free(&job->queued);
  batch_list_free(&job->held);
  for (size_t i = 0; i < STREAM_COUNT; i++) free(job->joiners[i].bytes);
  feed_close(job->feed);
  file_watch_stop(job);
  mapping_drop(&job->memory);
  if (job->gpu.size > 0) close(job->gpu.fd);
  if (job->stream_link) *job->stream_link = NULL;
  free((void *)job->report.compression);
  for (struct warning *warning = job->warnings, *earlier; warning; warning = earlier) {
    earlier = warning->earlier;
    free(warning);
  }
  free((void *)job->report.header.data);
  free((void *)job->report.summary.data);
  free((void *)job->report.carry.data);
  free((void *)job->report.format);
  free((void *)job->report.encoding);
  free((void *)job->report.dialect.separator.data);
  free((void *)job->report.dialect.quote.data);
  free((void *)job->report.dialect.quote_escape.data);
  free((void *)job->types_news.data);
  free(job->set_warning);
  free(job->text);
  for (size_t i = 0; i < job->reason_count; i++) free(job->reasons[i]);
  free(job->reasons);
  free(job);
}

void job_update_news(struct cleave_job *job) {
  while (job->owner) job = job->owner;
  bool has_news = job->queued_count > 0 || job->wants_supply || (job->ended && !job->end_seen) ||
                  (job->files && !job->ended && file_set_has_news(job->files)) ||
                  (job->shard && !job->ended && shard_has_news(job->shard));
  if (has_news == job->has_news) return;
  job->has_news = has_news;
  if (has_news) {
    TAILQ_INSERT_TAIL(&job->client->jobs_with_news, job, in_news);
  } else {
    TAILQ_REMOVE(&job->client->jobs_with_news, job, in_news);
  }
}

void job_add_warning(struct cleave_job *job, const char *text) {
  const char *old = job->report.warning ? job->report.warning : "";
  if (!text || !*text || strstr(old, text)) return;  // a table that starts over may repeat itself
  size_t size = strlen(text);
  if (text[size - 1] == '\n') size--;
  struct warning *warning = malloc(sizeof *warning + strlen(old) + size + 2);
  if (!warning) {
    client_lose_to_memory(job->client);
    return;
  }
  strncat(stpcpy(stpcpy(warning->text, old), *old ? "\n" : ""), text, size);
  warning->earlier = job->warnings;
  job->warnings = warning;
  job->report.warning = warning->text;
}

void job_end(struct cleave_job *job, const struct cleave_error *failure) {
  if (job->ended) return;
  job->ended = true;
  deadline_clear(job);
  job->wants_supply = false;
  if (failure && job->error.code == CLEAVE_OK) job->error = *failure;
  if (job->feed) feed_stop(job->feed);
  file_watch_stop(job);
  job_update_news(job);
}

static void job_cancel(struct cleave_job *job) {
  if (job->shard) shard_cancel(job->shard);  // even one that has ended may have drafts
  if (job->ended || job->cancelled) return;
  job->cancelled = true;
  if (job->files) {
    file_set_cancel(job->files);
    return;
  }
  job->wants_supply = false;
  job_update_news(job);
  if (job->feed) feed_stop(job->feed);

  Cleave__Wire__Empty cancel = CLEAVE__WIRE__EMPTY__INIT;
  Cleave__Wire__Request request = request_for(job->id);
  request.kind_case = CLEAVE__WIRE__REQUEST__KIND_CANCEL;
  request.cancel = &cancel;
  client_send(job->client, &request);
}

void job_abandon(struct cleave_job *job, const struct cleave_error *why) {
  if (job->error.code == CLEAVE_OK) job->error = *why;
  job_cancel(job);
}

bool job_send(struct cleave_job *job, Cleave__Wire__Request *request, int fd,
              struct cleave_error *error) {
  request->has_id = true;
  request->id = job->id;
  size_t size = cleave__wire__request__get_packed_size(request);
  if (size > job->client->max_frame) {
    return error_set(error, CLEAVE_ERROR_LIMIT,
                     "the request takes %zu bytes, and the daemon's frame limit is %zu", size,
                     job->client->max_frame);
  }
  client_send_now(job, request, fd);
  return true;
}

struct cleave_job *job_ask(struct cleave_client *client, Cleave__Wire__Request *request,
                           int64_t deadline_ns, struct cleave_error *error) {
  struct cleave_job *job = job_create(client, request->id, error);
  if (!job) return NULL;
  deadline_set(job, deadline_ns);
  if (job_send(job, request, -1, error) && cleave_finish(job, error)) return job;
  job_destroy(job);
  return NULL;
}

static void job_supply(struct cleave_job *job) {
  job->wants_supply = false;
  struct cleave_output output = {0};
  job->client->buffer_deadline_ns = job->deadline_ns;
  bool supplied =
      job->supply(job->report.context, job->supply_data_size, job->supply_values_size, &output);
  job->client->buffer_deadline_ns = 0;
  if (!supplied) {
    job_cancel(job);
    return;
  }
  Cleave__Wire__Supply supply;
  struct cleave_error why;
  if (!output_to_wire(job->client, &output, &supply, &why)) {
    job_abandon(job, &why);
    return;
  }
  Cleave__Wire__Request request = request_for(job->id);
  request.kind_case = CLEAVE__WIRE__REQUEST__KIND_SUPPLY;
  request.supply = &supply;
  client_send(job->client, &request);
}

static enum cleave_step job_step(struct cleave_job *job, const struct cleave_batch **batch) {
  if (job->wants_supply) job_supply(job);
  if (job->files) file_set_advance(job->files);
  if (job->shard) shard_advance(job->shard);
  if (job->queued_count > 0) {
    *batch = batch_take(job);
    return CLEAVE_BATCH;
  }
  if (!job->ended) return CLEAVE_AGAIN;
  if (!job->end_seen) job->client->awaited_jobs--;
  job->end_seen = true;
  return job->error.code == CLEAVE_OK ? CLEAVE_DONE : CLEAVE_FAILED;
}

enum cleave_step cleave_next(struct cleave_job *job, int timeout_ms,
                             const struct cleave_batch **batch, struct cleave_error *error) {
  if (!job || !batch) {
    error_set(error, CLEAVE_ERROR_USAGE, "the job or the place for its batch is NULL");
    return CLEAVE_FAILED;
  }
  *batch = NULL;
  if (!client_is_ours(job->client, error)) return CLEAVE_FAILED;

  struct timer timer = timer_start(timeout_ms);
  enum cleave_step step;
  do {
    step = job_step(job, batch);
    timer.is_busy = job->shard && job->has_news;
  } while (step == CLEAVE_AGAIN && client_turn_until(job->client, &timer));
  if (step == CLEAVE_FAILED) error_copy(error, &job->error);
  job_update_news(job);
  poller_update(job->client);
  return step;
}

bool cleave_finish(struct cleave_job *job, struct cleave_error *error) {
  for (;;) {
    const struct cleave_batch *batch;
    enum cleave_step step = cleave_next(job, CLEAVE_FOREVER, &batch, error);
    if (step != CLEAVE_BATCH) return step == CLEAVE_DONE;
    cleave_release(batch);
  }
}

bool cleave_wait(struct cleave_client *client, int timeout_ms, struct cleave_job **job,
                 struct cleave_error *error) {
  if (!client || !job) {
    return error_set(error, CLEAVE_ERROR_USAGE, "the client or the place for its job is NULL");
  }
  *job = NULL;
  if (!client_is_ours(client, error)) return false;

  // With no job to wait for, one turn still clears the socket of replies to closed jobs.
  struct timer timer = timer_start(client->awaited_jobs > 0 ? timeout_ms : 0);
  while (TAILQ_EMPTY(&client->jobs_with_news) && client_turn_until(client, &timer)) continue;
  *job = TAILQ_FIRST(&client->jobs_with_news);
  if (*job) {
    TAILQ_REMOVE(&client->jobs_with_news, *job, in_news);
    TAILQ_INSERT_TAIL(&client->jobs_with_news, *job, in_news);
  }
  poller_update(client);
  return true;
}

void cleave_cancel(struct cleave_job *job) {
  if (!job || !client_is_ours(job->client, NULL)) return;
  job_cancel(job);
  poller_update(job->client);
}

void cleave_job_close(struct cleave_job *job) {
  if (!job) return;
  struct cleave_client *client = job->client;
  bool ours = client_is_ours(client, NULL);
  if (ours) {
    job_cancel(job);
    if (job->files) file_set_cancel(job->files);  // even one that has ended may hold slots
    batch_list_release(client, &job->queued);
    batch_list_release(client, &job->held);
    slots_flush(client);
  }
  job_destroy(job);
  if (ours) poller_update(client);
}

const struct cleave_report *cleave_job_report(const struct cleave_job *job) {
  return &job->report;
}

const struct cleave_report *cleave_file_report(const struct cleave_job *job) {
  if (job->shard) return shard_file_report(job->shard);
  return job->files ? file_set_report(job->files) : NULL;
}

const char *cleave_reason_name(const struct cleave_job *job, enum cleave_reason reason) {
  bool known = (size_t)reason < job->reason_count && job->reasons[reason];
  return known ? job->reasons[reason] : "unknown";
}
