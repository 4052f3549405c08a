#include "daemon/jobs/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FEED_MIN_SIZE (4 * KIB)

static bool fail_file(struct failure *failure, const char *why) {
  return fail(failure, FAILURE_IO, "cannot read the input: %s", why);
}

// Also fixes the input's size, if the client has not.
static bool file_check(struct submission *submission, struct failure *failure) {
  struct stat status;
  int flags = fcntl(submission->fd, F_GETFL);
  if (flags < 0 || fstat(submission->fd, &status) != 0) return fail_file(failure, strerror(errno));
  if (S_ISDIR(status.st_mode)) return fail_file(failure, "it is a directory");
  if (!S_ISREG(status.st_mode)) return fail_file(failure, "it is not a regular file; feed it");
  if ((flags & O_PATH) || (flags & O_ACCMODE) == O_WRONLY) {
    return fail_file(failure, "it is not open for reading");
  }
  if (!submission->size.given) {
    uint64_t size = status.st_size;
    submission->size = (struct number){true, size - smaller(submission->offset, size)};
  }
  if (capped_sum(submission->offset, submission->size.value) > INT64_MAX) {
    return fail(failure, FAILURE_USAGE, "the input's offset and size reach past any file's end");
  }
  return true;
}

static struct source *file_open(struct job *job, struct failure *failure) {
  struct submission *submission = &job->submission;
  if (!file_check(submission, failure)) return NULL;
  int fd = submission->fd;
  if (submission->count_first) {
    fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
  } else {
    submission->fd = -1;
  }
  if (fd < 0) {
    fail_file(failure, strerror(errno));
    return NULL;
  }
  return source_open_file(fd, submission->offset, submission->offset + submission->size.value,
                          &job->order.source, failure);
}

static struct source *feed_open(struct job *job, struct failure *failure) {
  struct number stated = job->submission.size;
  uint64_t input_size = stated.given ? stated.value : SIZE_UNKNOWN;
  size_t most = smaller(job->scheduler->settings->feed_size, job->allowance);
  size_t size = clamp(input_size, FEED_MIN_SIZE, most);
  if (!shared_create(&job->feed_memory, "cleave-feed", size, CLIENT_WRITES, failure)) return NULL;

  scheduler_lock(job->scheduler);
  job->feed.memory = job->feed_memory.memory;
  job->feed.size = size;
  job_post(job, NEWS_FEED, URGENT);
  scheduler_unlock(job->scheduler);
  return source_open_feed(&job->feed, input_size, &job->order.source, failure);
}

static bool copy_from_gpu(void *gpu, void *to, const void *from, size_t size,
                          struct failure *failure) {
  return gpu_copy(gpu, to, from, size, failure);
}

static struct source *buffer_open(struct job *job, struct failure *failure) {
  const struct submission *submission = &job->submission;
  const struct buffer *buffer = submission->buffer;
  uint64_t size = submission->size.given ? submission->size.value
                                         : buffer->size - smaller(submission->offset, buffer->size);
  if (!buffer_has_span(buffer, submission->offset, size)) {
    fail(failure, FAILURE_USAGE, "the input reaches past the end of its buffer of %zu bytes",
         buffer->size);
    return NULL;
  }
  struct source_memory memory = {
      .data = buffer->memory + submission->offset,
      .size = size,
      .copy = buffer->on_gpu ? copy_from_gpu : NULL,
      .context = buffer->gpu,
  };
  return source_open_memory(memory, &job->order.source, failure);
}

static struct source *data_open(struct job *job, struct failure *failure) {
  struct source_memory memory = {.data = job->data, .size = job->submission.data.size};
  return source_open_memory(memory, &job->order.source, failure);
}

bool input_open(struct job *job, struct failure *failure) {
  static struct source *(*const open[])(struct job *, struct failure *) = {
      [INPUT_FILE] = file_open,
      [INPUT_DATA] = data_open,
      [INPUT_FEED] = feed_open,
      [INPUT_BUFFER] = buffer_open,
  };
  job->source = open[job->submission.kind](job, failure);
  return job->source != NULL;
}

void input_close(struct job *job) {
  if (job->source) source_close(job->source);
  job->source = NULL;
  job->head = NULL;
}

void input_release(struct job *job) {
  input_close(job);
  if (job->submission.fd >= 0) close(job->submission.fd);
  job->submission.fd = -1;
}
