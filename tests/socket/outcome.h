// Runs a job through the library, from any kind of input, and keeps all that it gave.
#pragma once

#include "cleave_table.h"
#include "tests/socket/suite.h"

enum route { FROM_FILE, FROM_PIPE, FROM_MEMORY, FROM_HOST_BUFFER, FROM_GPU_BUFFER };

struct outcome {
  struct cleave_error error;  // its code is CLEAVE_OK after a success
  struct blob data;           // for a table of int64 and string: its rows, as "#7|text|null\n"
  struct blob values;         // for records: where each ends in `data`
  struct blob faults, rejects, details;  // the data of the other streams; an LF ends each detail
  struct blob header, summary, carry, warning, compression, format;
  struct cleave_report report;  // the numbers alone still hold
};

// Descriptors to read `content` from. The caller closes them.
int file_holding(struct blob content);
int pipe_holding(struct blob content);
int file_of_zeros(uint64_t size);  // it takes no memory

struct cleave_buffer *buffer_create(uint64_t size, enum cleave_place place);
struct cleave_buffer *buffer_holding(struct blob content, enum cleave_place place);

// Submits on the test's engine.
struct cleave_job *job_start(struct cleave_client *client, const struct cleave_input *input,
                             const struct cleave_options *options);

// Its offsets are 0, 1, 2 and far more than any ring holds, so it runs as long as a test lets it.
struct cleave_job *job_start_endless(struct cleave_client *client, uint64_t deadline_ms);

void outcome_add_batch(struct outcome *outcome, const struct cleave_batch *batch,
                       enum cleave_result result);

// Reads the job to its end, and closes it.
struct outcome outcome_of(struct cleave_job *job, enum cleave_result result);

// On the test's client. The second one requires success.
struct outcome job_try(struct blob input, enum route route, const struct cleave_options *options);
struct outcome job_run(struct blob input, enum route route, const struct cleave_options *options);

void assert_done(const struct cleave_error *error);
void assert_error(const struct cleave_error *error, enum cleave_code code, const char *words);
