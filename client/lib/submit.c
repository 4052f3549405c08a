// Starts a job, and picks the way that its input reaches the daemon.
#include "client/lib/submit.h"

#include <errno.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "client/lib/buffer.h"
#include "client/lib/connect.h"
#include "client/lib/deadline.h"
#include "client/lib/feed.h"
#include "client/lib/file_set.h"
#include "client/lib/file_watch.h"
#include "client/lib/options.h"
#include "client/lib/shard/shard.h"
#include "client/lib/table_reader.h"

enum {
  MAX_INLINE_MEMORY = 128 << 10,  // copies through the socket cost less than setting up a feed
  MAX_INLINE_FILE = 8 << 10,      // the daemon runs these at once, with no worker to wake
};

// A Submit in the making, and the descriptor to send with it.
struct submission {
  Cleave__Wire__Submit wire;
  int fd;
  uint8_t *file_room;          // MAX_INLINE_FILE bytes
  struct cleave_buffer *copy;  // of the input, to close once the job has it
  bool owns_fd;
  bool infers_types;  // so the daemon may read the input twice, which a feed does not allow
  char *lists;        // of a table's options
};

static bool submission_can_inline(const struct cleave_job *job, uint64_t size, size_t most) {
  return size <= MIN(most, job->client->max_frame / 2);
}

static void submission_set_inline(struct submission *submission, const void *data, size_t size) {
  submission->wire.has_data = true;
  submission->wire.has_input_size = false;
  submission->wire.data = (ProtobufCBinaryData){size, (uint8_t *)(size > 0 ? data : "")};
}

// The kernel makes up such files as they are read. They claim to be empty, or one page long.
static bool file_misstates_size(int fd, const struct stat *status) {
  if (status->st_blocks > 0) return false;
  struct statfs system;
  if (fstatfs(fd, &system) != 0) return false;
  switch (system.f_type) {
    case PROC_SUPER_MAGIC:
    case SYSFS_MAGIC:
    case CGROUP_SUPER_MAGIC:
    case CGROUP2_SUPER_MAGIC:
    case DEBUGFS_MAGIC:
    case TRACEFS_MAGIC:
    case SECURITYFS_MAGIC:
      return true;
    default:
      return false;
  }
}

static bool submission_set_fd(struct submission *submission, struct cleave_job *job, int fd,
                              struct cleave_error *error) {
  struct stat status;
  if (fstat(fd, &status) != 0) {
    return error_set(error, CLEAVE_ERROR_IO, "cannot read the input: %s", strerror(errno));
  }
  if (S_ISDIR(status.st_mode)) return error_set(error, CLEAVE_ERROR_IO, "the input is a directory");

  Cleave__Wire__Submit *wire = &submission->wire;
  bool regular = S_ISREG(status.st_mode) && !file_misstates_size(fd, &status);
  off_t offset = regular ? lseek(fd, 0, SEEK_CUR) : -1;
  if (offset < 0) {
    wire->has_feed = wire->feed = true;
    return feed_open_fd(job, fd, error);
  }
  offset = MIN(offset, status.st_size);
  size_t size = (size_t)(status.st_size - offset);
  // A read that goes wrong is left to the daemon, which knows O_DIRECT and names any other cause.
  if (submission_can_inline(job, size, MAX_INLINE_FILE) &&
      pread(fd, submission->file_room, size, offset) == (ssize_t)size) {
    submission_set_inline(submission, submission->file_room, size);
    return true;
  }
  wire->has_file_offset = wire->has_input_size = true;
  wire->file_offset = (uint64_t)offset;
  wire->input_size = size;
  submission->fd = fd;
  file_watch_start(job, fd, &status);
  return true;
}

static bool submission_set_buffer(struct submission *submission, const struct cleave_job *job,
                                  const struct cleave_buffer *buffer, uint64_t size,
                                  struct cleave_error *error) {
  Cleave__Wire__Submit *wire = &submission->wire;
  wire->has_input_buffer = wire->has_input_size = true;
  wire->input_size = size;
  return buffer_identify(job->client, buffer, &wire->input_buffer, error);
}

// A file in memory, since a buffer of the daemon's would count against the user's limit.
static bool submission_set_copy(struct submission *submission, const uint8_t *data, size_t size,
                                struct cleave_error *error) {
  submission->fd = memfd_create("cleave input", MFD_CLOEXEC);
  submission->owns_fd = submission->fd >= 0;
  size_t written = 0;
  while (submission->owns_fd && written < size) {
    ssize_t more = write(submission->fd, data + written, size - written);
    if (more < 0 && errno != EINTR) break;
    written += (size_t)MAX(more, 0);
  }
  if (written < size) {
    return error_set(error, CLEAVE_ERROR_LIMIT, "cannot copy the input: %s", strerror(errno));
  }
  submission->wire.has_file_offset = submission->wire.has_input_size = true;
  submission->wire.input_size = size;
  return true;
}

static bool submission_set_memory(struct submission *submission, struct cleave_job *job,
                                  const struct cleave_input *input, struct cleave_error *error) {
  if (!input->data && input->size > 0) {
    return error_set(error, CLEAVE_ERROR_USAGE, "the input's data is NULL");
  }
  if (input->size == 0 || submission_can_inline(job, input->size, MAX_INLINE_MEMORY)) {
    submission_set_inline(submission, input->data, input->size);
    return true;
  }
  if (submission->infers_types)
    return submission_set_copy(submission, input->data, input->size, error);
  Cleave__Wire__Submit *wire = &submission->wire;
  if (wire->count_first) {  // the daemon reads the input twice, which a feed does not allow
    job->client->buffer_deadline_ns = job->deadline_ns;
    submission->copy = cleave_buffer_create(job->client, input->size, CLEAVE_ON_HOST, error);
    job->client->buffer_deadline_ns = 0;
    if (!submission->copy) return false;
    memcpy(cleave_buffer_data(submission->copy), input->data, input->size);
    return submission_set_buffer(submission, job, submission->copy, input->size, error);
  }
  wire->has_feed = wire->feed = wire->has_input_size = true;
  wire->input_size = input->size;
  return feed_open_memory(job, input->data, input->size, error);
}

static bool submission_set_input(struct submission *submission, struct cleave_job *job,
                                 const struct cleave_input *input, struct cleave_error *error) {
  switch (input->kind) {
    case CLEAVE_INPUT_FD:
      submission->wire.has_input_size = input->has_size;  // a file's own size replaces it
      submission->wire.input_size = input->size;
      return submission_set_fd(submission, job, input->fd, error);
    case CLEAVE_INPUT_MEMORY:
      return submission_set_memory(submission, job, input, error);
    case CLEAVE_INPUT_BUFFER:
      return submission_set_buffer(submission, job, input->buffer, input->size, error);
    case CLEAVE_INPUT_FILES:
      return file_set_open(job, input, &submission->wire, error);
  }
  return error_set(error, CLEAVE_ERROR_USAGE, "the input is of no known kind");
}

static bool types_name_all_columns(const char *const *types) {
  for (; types && types[0] && types[1]; types += 2) {
    if (strcmp(types[0], "*") == 0) return true;
  }
  return false;
}

// The daemon refuses a table's options in any other job.
static bool submission_set_table(struct submission *submission, struct cleave_job *job,
                                 const struct cleave_table_options *given,
                                 struct cleave_error *error) {
  bool is_table = job->result == CLEAVE_TABLE || job->result == CLEAVE_SCHEMA;
  if (!is_table && !given) return true;
  struct cleave_table_options options;
  if (!table_options_import(given, &options, error)) return false;
  // JSON's columns come from the input even where all types are given.
  const char *format = submission->wire.options->format;
  bool is_csv = format && strcmp(format, "csv") == 0;
  submission->infers_types = is_table && !(is_csv && types_name_all_columns(options.types));
  return table_options_to_wire(&options, submission->wire.options, &submission->lists, error) &&
         (!is_table || table_reader_open(job, &options, error));
}

static bool submission_send(struct submission *submission, struct cleave_job *job,
                            struct cleave_error *error) {
  Cleave__Wire__Request request = request_for(job->id);
  request.kind_case = CLEAVE__WIRE__REQUEST__KIND_SUBMIT;
  request.submit = &submission->wire;
  return job_send(job, &request, submission->fd, error);
}

static void submission_destroy(struct submission *submission) {
  cleave_buffer_close(submission->copy);
  if (submission->owns_fd) close(submission->fd);
  free(submission->lists);
}

static bool submission_start(struct submission *submission, struct cleave_job *job,
                             const struct cleave_input *input, struct cleave_error *error) {
  return submission_set_input(submission, job, input, error) &&
         (job->files || submission_send(submission, job, error));
}

// The daemon's timer counts from each Submit.
static bool options_set_time_left(Cleave__Wire__Options *options, int64_t deadline_ns,
                                  struct cleave_error *error) {
  if (deadline_ns == 0) return true;
  int64_t left_ns = deadline_ns - clock_now_ns();
  options->deadline_ms = (uint64_t)howmany(left_ns, NANOSECONDS_PER_MS);
  return left_ns > 0 || error_set(error, CLEAVE_ERROR_DEADLINE, "the job passed its deadline");
}

bool job_submit_inner(struct cleave_job *job, Cleave__Wire__Options *options,
                      const struct cleave_input *input, bool progress, int64_t deadline_ns,
                      struct cleave_error *error) {
  if (!options_set_time_left(options, deadline_ns, error)) return false;
  uint8_t file_room[MAX_INLINE_FILE];
  struct submission submission = {
      .wire = CLEAVE__WIRE__SUBMIT__INIT, .fd = -1, .file_room = file_room};
  submission.wire.options = options;
  submission.wire.has_progress = submission.wire.progress = progress;
  deadline_set(job, deadline_in(options->deadline_ms));
  bool sent = submission_start(&submission, job, input, error);
  submission_destroy(&submission);
  return sent;
}

static bool job_submit(struct cleave_job *job, const struct cleave_input *given_input,
                       const struct cleave_options *given, struct cleave_error *error) {
  struct cleave_options options;
  struct cleave_input input;
  if (!options_import(given, &options, error) || !input_import(given_input, &input, error))
    return false;
  if (options.shard && options.result != CLEAVE_SHARDS)
    return error_set(error, CLEAVE_ERROR_USAGE, "the shards' options go with CLEAVE_SHARDS");
  job->supply = options.supply;
  job->report.context = options.context;
  job->result = options.result;
  job->gives_one_stream = options_give_one_stream(&options);
  deadline_set(job, deadline_in(options.deadline_ms));
  job->max_record_size =
      options.max_record_size ? options.max_record_size : DEFAULT_MAX_RECORD_SIZE;

  uint8_t file_room[MAX_INLINE_FILE];
  struct submission submission = {
      .wire = CLEAVE__WIRE__SUBMIT__INIT, .fd = -1, .file_room = file_room};
  Cleave__Wire__Submit *wire = &submission.wire;
  Cleave__Wire__Options wire_options = options_to_wire(&options);
  wire->options = &wire_options;
  wire->has_count_first = wire->count_first = options.supply != NULL;
  wire->has_progress = wire->progress = options.progress;
  Cleave__Wire__Supply output;
  if (options.output.data || options.output.values) {
    if (!output_to_wire(job->client, &options.output, &output, error)) return false;
    wire->output = &output;
  }
  bool sent = submission_set_table(&submission, job, options.table, error) &&
              (job->result == CLEAVE_SHARDS ? shard_open(job, &input, options.shard, wire, error)
                                            : submission_start(&submission, job, &input, error));
  submission_destroy(&submission);
  return sent;
}

struct cleave_job *cleave_submit(struct cleave_client *client, const struct cleave_input *input,
                                 const struct cleave_options *options, struct cleave_error *error) {
  struct cleave_job *job = job_create(client, 0, error);
  if (!job) return NULL;
  if (!job_submit(job, input, options, error)) {
    job_destroy(job);
    return NULL;
  }
  poller_update(client);
  return job;
}
