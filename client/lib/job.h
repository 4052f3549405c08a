// A job, as the client sees it. Questions and buffer requests are jobs too: each ends with a Done.
//
// A new job's id was never used before, so a job can be freed at any time and its later replies
// dropped.
#pragma once

#include "client/lib/client.h"
#include "client/lib/gpu_view.h"

TAILQ_HEAD(batch_list, batch);

// What cleave_join keeps of one stream between batches.
struct joiner {
  uint8_t *bytes;  // the unfinished record so far, or NULL
  size_t size, room;
  int64_t start;   // its position in the input, or -1
  uint64_t count;  // of the whole records in front of it
  bool has_failed;
};

enum { STREAM_COUNT = CLEAVE_STREAM_DETAILS + 1 };

struct cleave_job {
  struct cleave_client *client;
  uint64_t id;
  LIST_ENTRY(cleave_job) in_bucket;
  TAILQ_ENTRY(cleave_job) in_news;
  bool has_news;
  TAILQ_ENTRY(cleave_job) in_timed;
  int64_t deadline_ns;  // 0 if it has none, or has ended

  struct batch_list queued, held;
  size_t queued_count;
  uint32_t value_width;

  struct feed *feed;         // or NULL
  struct file_watch *watch;  // or NULL
  struct mapping memory;     // of the feed, or of the buffer being made
  struct gpu_export gpu;     // of the buffer being mapped
  cleave_supply_fn *supply;
  bool wants_supply;
  uint64_t supply_data_size, supply_values_size;

  enum cleave_result result;
  bool gives_one_stream, read_from;
  uint64_t max_record_size;
  struct joiner joiners[STREAM_COUNT];
  struct cleave_job **stream_link;  // a stream's or a set's pointer to this job, cleared at its end
  struct table_reader *table;       // NULL unless the result is a table or a schema

  struct file_set *files;    // NULL unless it reads many files, through a job for each
  struct shard *shard;       // NULL unless it writes shards, through a job for each section
  struct cleave_job *owner;  // of such an inner job, or NULL. That one has the news of both
  bool has_moved_batch;      // to its owner
  struct cleave_bytes types_news;
  char *set_warning;

  bool cancelled, ended, end_seen;
  struct cleave_error error;    // the first failure
  struct cleave_report report;  // owns what it points to
  struct warning *warnings;     // all that the report's warning has been
  char *text;                   // a question's answer
  char **reasons;               // the word for each code
  size_t reason_count;
};

// An `id` of 0 asks for a new one.
struct cleave_job *job_create(struct cleave_client *client, uint64_t id,
                              struct cleave_error *error);

// A job that another reads, and that no caller waits for. `*link` points to it for as long as it
// lasts.
struct cleave_job *job_create_inner(struct cleave_job *owner, struct cleave_job **link,
                                    struct cleave_error *error);

struct cleave_job *job_find(struct cleave_client *client, uint64_t id);

// Frees the job with no word to the daemon.
void job_destroy(struct cleave_job *job);

// Lists the job for cleave_wait, or unlists it, as its state now requires.
void job_update_news(struct cleave_job *job);

// Adds lines to the report's warning. What that pointed to stays valid. `text` may be NULL or
// empty.
void job_add_warning(struct cleave_job *job, const char *text);

// No more replies will come. `failure` is NULL after a success.
void job_end(struct cleave_job *job, const struct cleave_error *failure);

// Cancels the job for a fault on this side, which becomes its error.
void job_abandon(struct cleave_job *job, const struct cleave_error *why);

// Gives the request the job's id, and sends it with `fd`, which may be -1.
bool job_send(struct cleave_job *job, Cleave__Wire__Request *request, int fd,
              struct cleave_error *error);

// Sends a request, under its own id if it has one, and waits for its success. The caller destroys
// the job. A `deadline_ns` of 0 is none.
struct cleave_job *job_ask(struct cleave_client *client, Cleave__Wire__Request *request,
                           int64_t deadline_ns, struct cleave_error *error);
