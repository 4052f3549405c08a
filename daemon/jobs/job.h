// Jobs, as the loop thread sees them. No call here blocks.
#pragma once

#include "daemon/jobs/spec.h"
#include "daemon/jobs/tenant.h"
#include "daemon/sinks/gpu_parts.h"

enum input_kind { INPUT_FILE, INPUT_DATA, INPUT_FEED, INPUT_BUFFER };

// Buffers for a job's whole output. Either may be NULL.
struct supply {
  struct buffer *data, *values;
};

struct submission {
  struct options options;
  enum input_kind kind;
  int fd;  // the job's once it is submitted; -1 unless the input is a file
  struct text data;
  struct buffer *buffer;
  uint64_t offset;  // in the file or buffer
  struct number size;
  struct supply output;
  bool count_first, progress;
};

// What the input's head said.
struct start {
  struct head head;  // its header and encoding are copies
  char encoding[64];
  bool on_gpu, checks;
  uint32_t value_width;
};

struct outcome {
  enum ending ending;
  struct failure failure;
  uint64_t error_position;  // or NO_POSITION
  bool started, on_gpu;
  uint32_t reason;  // enum fault, if a bad record failed the job
  uint64_t input_bytes, count, bad_count, nulled_count, replaced_count, nanoseconds;
  char warning[TABLE_WARNING_SIZE];  // a line for each
  char set_warning[TABLE_WARNING_SIZE];
  struct text news;  // for the other files of its set; `data` is NULL if its batches stand
  struct amount amount;
  struct stored_carry carry;
  const struct summary *summary;  // or NULL
  uint32_t summary_states, summary_version;
  uint64_t summary_fingerprint;
};

// What has happened since the last call, in this order. Whatever has not is NULL or empty.
struct job_events {
  struct shared *feed;
  const struct start *start;
  const uint64_t *feed_taken;
  struct part_notice *parts;  // take each descriptor, and leave -1
  struct slot_list slots;     // those in the ring are the client's until it releases them
  uint32_t value_width;
  const uint64_t *progress;
  const struct amount *sized;     // the job now waits for job_supply
  bool is_starved;                // it lacks memory, which later files of its set may hold
  const struct outcome *outcome;  // it comes alone, and the job is gone
};

typedef void job_listener(void *owner, const struct job_events *events);

// Copies what it needs. If it fails, the descriptor is still the caller's. A small job may be over
// by the time it returns, without a word: call completions_run afterwards.
struct job *job_submit(struct tenant *tenant, const struct submission *submission,
                       job_listener *listener, void *owner, struct failure *failure);

// Ends a job early, unless it is ending anyway. Its outcome follows when its workers have let go.
void job_stop(struct job *job, enum ending ending, const struct failure *failure);

// These return false if the client has broken the protocol.
bool job_fed(struct job *job, uint64_t written, bool ended);
bool job_supply(struct job *job, struct supply supply);
