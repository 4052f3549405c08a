// Opens a job's input as a source: a file, inline data, a feed or a buffer.
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/jobs/internal.h"
#include "proto/file_change.h"
#include "proto/set_width.h"

#define FEED_MIN_SIZE (4 * KIB)

// A source's memory grows by this much only for a decoder or for a long first row.
#define LARGE_STEP (384 * KIB)

#define MOST_UNCHARGED (32 * MIB)

static bool fail_file(struct failure *failure, const char *why) {
  return fail(failure, FAILURE_IO, "cannot read the input: %s", why);
}

// Where FUSE keeps the status to itself, the client's size stands in. A user's mount has no
// devices, and pread refuses a directory or a pipe.
static bool file_look_up(const struct submission *submission, struct stat *status) {
  if (fstat(submission->fd, status) == 0) return true;
  *status = (struct stat){.st_mode = S_IFREG};
  return errno == EACCES && submission->size.given && file_is_on_fuse(submission->fd);
}

// Also fixes the input's size, if the client has not.
static bool file_vet(struct submission *submission, struct failure *failure) {
  struct stat status;
  int flags = fcntl(submission->fd, F_GETFL);
  if (flags < 0 || !file_look_up(submission, &status)) return fail_file(failure, strerror(errno));
  if (S_ISDIR(status.st_mode)) return fail_file(failure, "it is a directory");
  if (!S_ISREG(status.st_mode)) return fail_file(failure, "it is not a regular file; feed it");
  if ((flags & O_PATH) || (flags & O_ACCMODE) == O_WRONLY) {
    return fail_file(failure, "it is not open for reading");
  }
  if (!submission->size.given)
    submission->size = (struct number){true, excess(status.st_size, submission->offset)};
  if (capped_sum(submission->offset, submission->size.value) > INT64_MAX) {
    return fail(failure, FAILURE_USAGE, "the input's offset and size reach past any file's end");
  }
  return true;
}

static struct source *file_open(struct job *job, struct failure *failure) {
  struct submission *submission = &job->submission;
  if (!file_vet(submission, failure)) return NULL;
  int fd = submission->fd;
  submission->fd = -1;
  return source_open_file(fd, submission->offset, submission->offset + submission->size.value,
                          &job->spec.source, failure);
}

// NULL with no failure while it waits for memory.
static struct source *feed_open(struct job *job, struct failure *failure) {
  struct input *input = &job->input;
  struct number stated = job->submission.size;
  uint64_t input_size = stated.given ? stated.value : SIZE_UNKNOWN;
  size_t most = smaller(job_service(job)->settings->feed_size, holder_allowance(&job->holder));
  size_t size = clamp(input_size, FEED_MIN_SIZE, smaller(most, shared_most_size()));
  if (!charge_try(&input->feed_charge, size, PRIORITY_BULK) ||
      !shared_create(&input->feed_memory, "cleave-feed", size, CLIENT_WRITES, failure)) {
    return NULL;
  }
  input->feed.memory = input->feed_memory.memory;
  input->feed.size = size;
  job_post(job, EVENT_FEED, URGENT);
  return source_open_feed(&input->feed, input_size, &job->spec.source, failure);
}

static bool copy_on_gpu(void *gpu, void *to, const void *from, size_t size,
                        struct failure *failure) {
  return gpu_copy(gpu, to, from, size, failure);
}

static struct source *buffer_open(struct job *job, struct failure *failure) {
  const struct submission *submission = &job->submission;
  const struct buffer *buffer = submission->buffer;
  uint64_t size =
      submission->size.given ? submission->size.value : excess(buffer->size, submission->offset);
  if (!buffer_has_span(buffer, submission->offset, size)) {
    fail(failure, FAILURE_USAGE, "the input reaches past the end of its buffer of %zu bytes",
         buffer->size);
    return NULL;
  }
  struct source_memory memory = {.data = buffer->memory + submission->offset, .size = size};
  if (buffer->on_gpu) {
    memory.copy = copy_on_gpu;
    memory.context = buffer->gpu;
  }
  return source_open_memory(memory, &job->spec.source, failure);
}

static struct source *data_open(struct job *job, struct failure *failure) {
  struct source_memory memory = {.data = job->data, .size = job->submission.data.size};
  return source_open_memory(memory, &job->spec.source, failure);
}

// A window as large as all of the memory could never be charged. So the one source that has most
// of the memory may hold a little more than it is charged, as the daemon's code and stacks do.
static uint64_t source_charge_for(const struct job *job, uint64_t size) {
  uint64_t most_of_it = job_service(job)->settings->memory / 4 * 3;
  return size <= most_of_it ? size : larger(most_of_it, excess(size, MOST_UNCHARGED));
}

// A decoder's memory comes in one step. That for a first row or a table's sample grows by half at a
// time, and may end as two and a half times the longest record, with the header's copy.
static bool source_reserve(void *context, uint64_t size) {
  struct job *job = context;
  struct input *input = &job->input;
  uint64_t step = excess(size, input->source_size), longest = job->spec.source.max_record_size;
  bool is_sampling = !input->head || job->spec.source.is_for_table;
  bool keeps_growing = is_sampling && step >= LARGE_STEP && step <= input->source_size;
  uint64_t amount = source_charge_for(job, size);
  uint64_t most = keeps_growing ? smaller(longest, UINT64_MAX / 3) * 3 : amount;
  bool fits = step > 0 ? charge_grow(&input->source_charge, amount, most)
                       : charge_try(&input->source_charge, amount, PRIORITY_BULK);
  if (fits) input->source_size = size;
  return fits;
}

enum progress input_open(struct job *job) {
  static struct source *(*const open[])(struct job *, struct failure *) = {
      [INPUT_FILE] = file_open,
      [INPUT_DATA] = data_open,
      [INPUT_FEED] = feed_open,
      [INPUT_BUFFER] = buffer_open,
  };
  job->spec.source.reserve = source_reserve;
  job->spec.source.context = job;
  // The files of a set already run side by side, and with no work repeated.
  bool has_idle_cores = job_service(job)->settings->workers > 1 && !spec_is_in_set(&job->spec);
  job->spec.source.most_chunk = has_idle_cores ? holder_allowance(&job->holder) : 0;
  job->input.source = open[job->submission.kind](job, &job->outcome.failure);
  if (job->input.source) return PROGRESS_DONE;
  return job->outcome.failure.kind ? PROGRESS_FAILED : PROGRESS_BLOCKED;
}

static uint8_t *allocate_on_gpu(void *gpu, size_t size) {
  return inflating_allocate(gpu_inflating(gpu), size);
}

static void free_on_gpu(void *gpu, uint8_t *memory, size_t size) {
  inflating_free(gpu_inflating(gpu), memory, size);
  gpu_note_freed(gpu);
}

static bool inflate_on_gpu(void *gpu, struct inflation *inflation, struct failure *failure) {
  return inflating_run(gpu_inflating(gpu), inflation, failure);
}

// A file that got no room would keep a worker busy, and so hold up those that have some.
static uint64_t job_inflating_share(const struct job *job) {
  const struct spec *spec = &job->spec;
  uint64_t files = spec->set_size / job->input.head->packed_size;
  uint64_t at_once = spec_scans_to_gpu(spec) ? FILES_SCANNED_TO_GPU
                                             : set_width(job_service(job)->settings->workers);
  return files > 1 ? INFLATING_MOST_HELD / smaller(files, at_once) : 0;
}

void input_offload(struct job *job) {
  struct offloader device = {allocate_on_gpu, free_on_gpu,       copy_on_gpu,
                             inflate_on_gpu,  job->pipeline.gpu, job_inflating_share(job)};
  source_offload(job->input.source, device);
}

unsigned input_credit(struct job *job) {
  if (job->input.feed.taken == job->credited) return 0;
  job->credited = job->input.feed.taken;
  return EVENT_CREDIT;
}

void input_close(struct job *job) {
  source_close(job->input.source);
  if (job->submission.fd >= 0) close(job->submission.fd);
}
