// The inside of a job.
//
// A job is a line of stages (stages.c), each run by one worker. A stage can start a sweep: one pass
// over the input, whose chunks are tasks that many workers run at once (sweep.c, task.c). So what
// stages write needs no lock, as nothing else of the job runs meanwhile.
#pragma once

#include "daemon/jobs/job.h"
#include "daemon/jobs/sweep.h"

enum step {
  STEP_NEXT,     // go on with job->stage
  STEP_YIELD,    // likewise, after others have had a turn
  STEP_STARVED,  // likewise, when the feed has more
  STEP_SWEEP,    // likewise, when job->sweep is over
  STEP_SIZED,    // likewise, when the client has supplied buffers
  STEP_CLOSE,    // the outcome is settled
};

typedef enum step stage(struct job *job, struct worker *worker);

enum job_phase { JOB_QUEUED, JOB_STAGING, JOB_SWEEPING, JOB_SIZED, JOB_CLOSING, JOB_OVER };

enum news_flag {
  NEWS_FEED = 1 << 0,
  NEWS_START = 1 << 1,
  NEWS_CREDIT = 1 << 2,
  NEWS_SIZED = 1 << 3,
  NEWS_PROGRESS = 1 << 4,
  NEWS_OUTCOME = 1 << 5,
};

// What a job holds of its connection's ring.
struct share {
  uint64_t size, slots;
  uint64_t slots_out;  // on their way to the client, or with it
};

struct job {
  struct work work;
  struct scheduler *scheduler;
  struct submission submission;
  struct order order;
  void *texts, *data;  // the submission's own copies
  uint64_t submitted_at;

  // Written by stages.
  stage *stage;
  struct source *source;
  const struct head *head;
  struct feed feed;
  struct shared feed_memory;
  uint64_t shift;    // added to the source's positions, in a later piece of a stream
  size_t allowance;  // from budget_allowance
  struct gpu *gpu;   // NULL on the CPU
  struct runnable wanted;
  struct runnable starts;    // finds a range's edges, and where checks can start
  struct runnable contents;  // of a checked job that strips; `wanted` then gives whole spans
  struct runnable checks[MAX_CHECKS];
  size_t check_count;
  uint32_t lookahead;  // the most that any of them needs
  struct checking checking;
  struct summary look_back;  // of the bytes in front of the range, so far
  struct carry first_carry;  // where the main sweep begins
  bool is_writing;           // a count-first job has its buffers
  struct memos *memos;
  struct start start;
  struct amount sized;
  struct outcome outcome;

  // Guarded by the scheduler's lock.
  enum job_phase phase;
  TAILQ_ENTRY(job) queue_link;  // for admission, and later for a window
  bool admitted, awaits_window;
  uint64_t window_size, submitted_size;  // what it has of its user's shares
  uint64_t source_size;                  // what its source has reserved
  bool busy;     // in a stage or a claim: a call on the source, which must not overlap another
  bool on_loop;  // the loop thread is running it
  bool starved;
  uint64_t feedings;  // how often something has come that it may starve for
  uint64_t credited;
  uint64_t charged;      // to the budget, for the source and the feed
  enum ending stopping;  // not ENDED_WELL once it has been told to stop
  struct failure why_stopping;
  struct sweep sweep;
  struct share share;
  struct batcher batcher;

  struct letter letter;
  unsigned news;
  struct slot_list outbox;
  uint64_t progress, progress_at;
  job_listener *listener;
  void *owner;
};

enum { JOB_MAX_RUNNABLES = 3 + MAX_CHECKS };

// Lists the programs that the job has, and returns how many.
size_t job_list_runnables(struct job *job, struct runnable *list[JOB_MAX_RUNNABLES]);

// With the lock held, after any change that bears on whether the job can use a worker.
void job_review(struct job *job);

// With the lock held: the job's source may be able to go on.
void job_end_starving(struct job *job);

// With the lock held.
void job_post(struct job *job, unsigned news, unsigned urgency);

// With the lock held, after a call on the source: gives credit, and charges its memory.
// `feedings` is job->feedings from before the call.
void job_note_source(struct job *job, size_t footprint, bool starved, uint64_t feedings);
