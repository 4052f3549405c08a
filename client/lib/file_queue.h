// Runs a job for each of many files, a few at a time, and has the oldest at its head.
//
// The others run ahead, as far as there is room for their output. A file is open only while
// its job is submitted.
#pragma once

#include "client/lib/job.h"
#include "proto/set_width.h"

struct file_queue {
  struct cleave_job *set;
  Cleave__Wire__Options *options;  // for the next job, less what is each file's own
  bool progress;
  int64_t deadline_ns;  // or 0

  size_t count;
  struct queued_file {
    char *path, *name;
    uint64_t size, gpu_size, spooled;
    bool is_regular, runs_alone;
  } *files;
  uint64_t size;         // of all the regular ones
  uint64_t gpu_size;     // of the parts that the files in front of `next` have on the GPU
  uint64_t spool_room;   // for the output of the files behind the head
  uint64_t most_output;  // that one file has given

  size_t head, next, end, width, most_width;
  struct cleave_job *jobs[MOST_FILES_AT_ONCE];  // of the files from `head` to `next`, in a circle
};

// Copies the paths, and fails if one names no file. The caller has set the first four members.
bool file_queue_open(struct file_queue *queue, const struct cleave_input *input,
                     struct cleave_error *error);

// With no word to the daemon.
void file_queue_destroy(struct file_queue *queue);

// Closes all jobs. The files from `begin`, which is not past the head, to `end` are then to come.
void file_queue_reset(struct file_queue *queue, size_t begin, size_t end);

// Closes the jobs behind the head's, and runs the next files one by one.
void file_queue_narrow(struct file_queue *queue);

// Submits jobs while there is room. A file that cannot be opened gets a job that has failed.
bool file_queue_fill(struct file_queue *queue, struct cleave_error *error);

// Of a file from `head` to `next`.
struct cleave_job *file_queue_job(const struct file_queue *queue, size_t index);

// NULL if it has no job yet.
struct cleave_job *file_queue_head(const struct file_queue *queue);
void file_queue_pop(struct file_queue *queue);

void file_queue_add_gpu_size(struct file_queue *queue, const struct cleave_job *job, uint64_t size);

// If the head may have failed only for what the other jobs hold, has it run again alone.
bool file_queue_retry(struct file_queue *queue);
