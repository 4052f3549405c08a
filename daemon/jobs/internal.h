// The inside of a job.
//
// A job is a routine: a line of stages, each run by one worker. A stage can start a pass, and the
// next stage runs when that is over. So the stages need no lock. They tell the loop thread of what
// it may read by posting events, and hear from it through atomics and the holder's waker.
#pragma once

#include "daemon/jobs/job.h"
#include "daemon/workers/routine.h"

enum event {
  EVENT_FEED = EVENT_OVER << 1,
  EVENT_START = EVENT_OVER << 2,
  EVENT_CREDIT = EVENT_OVER << 3,
  EVENT_BATCHES = EVENT_OVER << 4,
  EVENT_PROGRESS = EVENT_OVER << 5,
  EVENT_SIZED = EVENT_OVER << 6,
  EVENT_STARVED = EVENT_OVER << 7,
};

// After PROGRESS_DONE the job goes on with job->stage, and is over if that is NULL. After
// PROGRESS_FAILED, the outcome has the failure.
typedef enum progress stage(struct job *job);

struct input {
  struct source *source;
  const struct head *head;  // NULL until it has been read
  struct charge source_charge, feed_charge;
  uint64_t source_size;  // what the source has asked for; its charge may be ahead of that
  struct feed feed;
  struct shared feed_memory;
};

enum { MOST_PROGRAMS = OPERATOR_MOST_PROGRAMS + 1 };

// What a job's passes run.
struct pipeline {
  struct runnable programs[MOST_PROGRAMS];  // the operator's, and last the one for starts, if any
  size_t program_count;
  struct gpu *gpu;  // NULL on the CPU
  struct operator_setup setup;
  const struct operator_kind *kind;  // of `op`
  struct job_operator *op;
  struct findings findings;
  struct pass_context context;
  struct pass *pass;
};

// The loop thread's own.
struct job_front {
  job_listener *listener;
  void *owner;
  size_t feed_size;  // once the client has been told of the feed
  bool awaits_supply;
  enum ending stopped_as;  // ENDED_WELL unless job_stop was the first to stop it
};

struct job {
  struct routine routine;
  struct group group;
  struct tenant *tenant;
  struct holder holder;
  struct waker waker;
  struct share share;
  struct charge own_charge, submitted_charge, header_charge;
  struct submission submission;
  struct spec spec;
  void *texts, *data;  // the submission's own copies
  uint64_t submitted_at;
  struct job_front front;
  atomic_bool is_supplied;  // the loop thread has put buffers into the submission

  // The stages'.
  stage *stage;
  bool runs_on_loop;
  bool is_writing;  // a job that counts first has its buffers
  bool was_stopped;
  struct input input;
  struct pipeline pipeline;
  struct carry first_carry;  // where the main pass begins
  uint64_t shift;            // added to the source's positions, in a later piece of a stream
  struct summary look_back;  // of the bytes in front of the range, so far
  struct start start;
  struct amount sized;
  struct gpu_parts parts;  // of a table that stays on the GPU
  struct outcome outcome;

  // Written by whoever calls the source.
  _Atomic uint64_t credited, progress;
  uint64_t progress_at;
};

static inline struct service *job_service(const struct job *job) {
  return job->tenant->service;
}

static inline void job_post(struct job *job, unsigned events, unsigned urgency) {
  completion_post(job->group.workers, &job->routine.completion, events, urgency);
}

static inline enum progress job_go(struct job *job, stage *next) {
  job->stage = next;
  return PROGRESS_DONE;
}

// Has a worker go on with a job that the loop thread began.
static inline enum progress job_leave_loop(struct job *job) {
  job->runs_on_loop = false;
  return PROGRESS_AGAIN;
}

static inline bool job_has_buffers(const struct job *job) {
  return job->submission.output.data || job->submission.output.values;
}

static inline struct table_reader *job_table(const struct job *job) {
  return job->pipeline.setup.table;
}

static inline const struct program *job_program(const struct job *job) {
  return job->pipeline.programs[0].program;
}

// Whether the GPU inflates its input.
static inline bool job_offloads(const struct job *job) {
  return job->pipeline.gpu && job->input.head->packed_size > 0;
}

// Whether all it does is to load its input into a buffer.
static inline bool job_only_loads(const struct job *job) {
  return job->spec.result == RESULT_OUTPUT_BYTES && !job->spec.more && !job->spec.carry.given &&
         (job->submission.count_first || job_has_buffers(job)) &&
         program_only_copies(job_program(job));
}

// stages.c and outcome.c.
stage stage_open, stage_reopen, stage_find_first_carry, stage_finish, stage_finish_summary;
enum progress job_ask_for_buffers(struct job *job, struct amount amount);

// A stage that reads the head, and has the job go on with `next`.
enum progress job_read_head(struct job *job, stage *next);

// table.c. The first comes before any pass, and the second in place of the main one.
stage stage_table, stage_plan_table, stage_write_table, stage_finish_table;
enum progress job_run_table(struct job *job, enum table_pass pass, stage *next);

// table_set.c. It stands in for stage_plan_table where the file is one of a set.
stage stage_plan_set_step;

// input.c. The event tells the client of room in its feed, or is 0.
enum progress input_open(struct job *job);
void input_offload(struct job *job);
unsigned input_credit(struct job *job);
void input_close(struct job *job);

// pipeline.c. Before the head is read, it gets only the main program.
enum progress pipeline_get_programs(struct job *job);
void pipeline_release_programs(struct job *job);
bool pipeline_open_sink(struct job *job);

// Starts a pass of an operator from `carry`, and has the job go on with `next`.
enum progress pipeline_run(struct job *job, const struct operator_kind *kind, struct carry carry,
                           uint64_t begin, uint64_t end, stage *next);
void pipeline_close(struct job *job);

// Whether the bytes in front of the range must be run for failures, which a summary passes over.
bool job_vets(const struct job *job);

// engine_choice.c. Sets pipeline.gpu, and readies the programs for it.
bool engine_choose(struct job *job, struct failure *failure);

// resume.c. The fingerprint ties a stored summary or carry to the options and the head that it was
// made with.
uint64_t job_fingerprint(const struct job *job);
bool job_vet_carry(const struct job *job, struct failure *failure);
