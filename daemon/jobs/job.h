// Jobs, as the loop thread sees them. No call here blocks.
#pragma once

#include "daemon/jobs/buffer.h"
#include "daemon/jobs/options.h"

enum input_kind { INPUT_FILE, INPUT_DATA, INPUT_FEED, INPUT_BUFFER };

// Buffers for a job's whole output. Either may be NULL.
struct supply {
  struct buffer *data, *values;
};

struct submission {
  struct options options;
  enum input_kind kind;
  int fd;  // the job's from job_submit on; -1 unless the input is a file
  struct text data;
  struct buffer *buffer;
  uint64_t offset;  // in the file or buffer
  struct number size;
  struct supply output;
  bool count_first, progress;
};

struct amount {
  uint64_t data_size, value_count;
};

// What the input's head said.
struct start {
  bool on_gpu, file_positions, checks;
  uint64_t input_size;  // or SIZE_UNKNOWN
  const char *compression, *format;
  char encoding[64];
  struct dialect dialect;
  uint32_t fields, title_rows, value_width;
  struct text header;
  char warning[256];
};

struct outcome {
  enum ending ending;
  struct failure failure;
  uint64_t error_position;  // or NO_POSITION
  bool started, on_gpu;
  uint32_t reason;  // enum fault, if a bad record failed the job
  uint64_t input_bytes, count, bad_count, nanoseconds;
  struct amount amount;
  struct stored_carry carry;
  const struct summary *summary;  // or NULL
  uint32_t summary_states, summary_version;
  uint64_t summary_fingerprint;
};

// What has happened since the last news, in this order. Whatever has not is NULL or empty.
struct news {
  struct shared *feed;
  const struct start *start;
  const uint64_t *feed_taken;
  struct slot_list slots;  // those in the ring are the client's until it releases them
  uint32_t value_width;
  const uint64_t *progress;
  const struct amount *sized;     // the job now waits for job_supply
  const struct outcome *outcome;  // the job is freed when the listener returns
};

typedef void job_listener(void *owner, const struct news *news);

// Copies what it needs, and returns NULL only if memory runs out. A small job may be over by the
// time it returns, without a word: call scheduler_read_letters afterwards.
struct job *job_submit(struct tenant *tenant, const struct submission *submission,
                       job_listener *listener, void *owner);

// Ends a job early, unless it is ending anyway. Its outcome follows when its workers have let go.
void job_stop(struct job *job, enum ending ending, const struct failure *failure);

// These return false if the client has broken the protocol.
bool job_fed(struct job *job, uint64_t written, bool ended);
bool job_supply(struct job *job, struct supply supply);
bool jobs_release_slots(struct tenant *tenant, const uint64_t *ids, size_t count);

// Starts the queued jobs that there is now room for.
void jobs_admit(struct scheduler *scheduler);
