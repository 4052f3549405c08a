#include "client/lib/file_queue.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/lib/submit.h"
#include "client/lib/table_reader.h"
#include "proto/host.h"

// After a shortage of memory, one more file runs ahead each time that so many are done.
enum { FILES_PER_WIDENING = 8 };

static bool file_look_up(struct queued_file *file, const char *path, const char *name,
                         struct cleave_error *error) {
  if (!path || !name)
    return error_set(error, CLEAVE_ERROR_USAGE, "one of the input's paths is NULL");
  struct stat status;
  if (stat(path, &status) != 0)
    return error_set(error, CLEAVE_ERROR_IO, "cannot open %s: %s", name, strerror(errno));
  if (S_ISDIR(status.st_mode))
    return error_set(error, CLEAVE_ERROR_IO, "%s: the input is a directory", name);
  file->is_regular = S_ISREG(status.st_mode);
  file->size = file->is_regular ? (uint64_t)status.st_size : 0;
  file->path = strdup(path);
  file->name = strdup(name);
  return (file->path && file->name) || error_no_memory(error);
}

bool file_queue_open(struct file_queue *queue, const struct cleave_input *input,
                     struct cleave_error *error) {
  queue->files = calloc(input->size, sizeof *queue->files);
  if (!queue->files) return error_no_memory(error);
  queue->count = input->size;
  const char *const *names = input->names ? input->names : input->paths;
  for (size_t i = 0; i < queue->count; i++) {
    if (!file_look_up(&queue->files[i], input->paths[i], names[i], error)) return false;
    queue->size += queue->files[i].size;
  }
  queue->width = queue->most_width = set_width(host_cores());
  return true;
}

void file_queue_destroy(struct file_queue *queue) {
  for (size_t i = 0; i < MOST_FILES_AT_ONCE; i++) {
    if (queue->jobs[i]) job_destroy(queue->jobs[i]);
  }
  for (size_t i = 0; i < queue->count; i++) {
    free(queue->files[i].path);
    free(queue->files[i].name);
  }
  free(queue->files);
}

struct cleave_job *file_queue_job(const struct file_queue *queue, size_t index) {
  return queue->jobs[index % MOST_FILES_AT_ONCE];
}

struct cleave_job *file_queue_head(const struct file_queue *queue) {
  return file_queue_job(queue, queue->head);
}

static void queue_close_job(struct file_queue *queue, size_t index) {
  struct cleave_job *job = file_queue_job(queue, index);
  if (job) table_reader_forget(job);
  cleave_job_close(job);
}

void file_queue_pop(struct file_queue *queue) {
  queue_close_job(queue, queue->head++);
  if (queue->head % FILES_PER_WIDENING == 0)
    queue->width = MIN(queue->width + 1, queue->most_width);
}

// Takes back the files from `begin` on, whether they are done or under way.
static void queue_cut(struct file_queue *queue, size_t begin) {
  while (queue->next > begin) {
    size_t i = --queue->next;
    if (i >= queue->head) queue_close_job(queue, i);
    queue->gpu_size -= queue->files[i].gpu_size;
    queue->files[i].gpu_size = queue->files[i].spooled = 0;
  }
}

void file_queue_reset(struct file_queue *queue, size_t begin, size_t end) {
  queue_cut(queue, begin);
  queue->head = queue->next = begin;
  queue->end = end;
}

void file_queue_narrow(struct file_queue *queue) {
  queue_cut(queue, queue->head + 1);
  queue->width = 1;
}

void file_queue_add_gpu_size(struct file_queue *queue, const struct cleave_job *job,
                             uint64_t size) {
  for (size_t i = queue->head; i < queue->next; i++) {
    if (file_queue_job(queue, i) != job) continue;
    queue->files[i].gpu_size += size;
    queue->gpu_size += size;
  }
}

static bool queue_submit(const struct file_queue *queue, struct cleave_job *job,
                         const struct queued_file *file, struct cleave_error *error) {
  Cleave__Wire__Options options = *queue->options;
  options.name = file->name;
  options.has_set_size = true;
  options.set_size = queue->size;
  int fd = open(file->path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return error_set(error, CLEAVE_ERROR_IO, "cannot open it: %s", strerror(errno));
  bool is_sent =
      job_submit_inner(job, &options, CLEAVE_FD(fd), queue->progress, queue->deadline_ns, error);
  close(fd);
  return is_sent;
}

static size_t queue_width(const struct file_queue *queue) {
  const Cleave__Wire__Options *options = queue->options;
  bool scans_to_gpu = options->on_gpu && !options->whole &&
                      options->set_step == CLEAVE__WIRE__SET_STEP__SET_STEP_WRITE;
  return scans_to_gpu ? MIN(queue->width, FILES_SCANNED_TO_GPU) : queue->width;
}

// To open a pipe can block, and its writer may be waiting for the files in front of it.
static bool queue_has_room(const struct file_queue *queue) {
  return queue->next < queue->end && queue->next - queue->head < queue_width(queue) &&
         (queue->next == queue->head || queue->files[queue->next].is_regular);
}

bool file_queue_fill(struct file_queue *queue, struct cleave_error *error) {
  while (queue_has_room(queue)) {
    struct cleave_job *job =
        job_create_inner(queue->set, &queue->jobs[queue->next % MOST_FILES_AT_ONCE], error);
    if (!job) return false;
    struct cleave_error why;
    queue->files[queue->next].runs_alone = queue->width == 1;
    if (!queue_submit(queue, job, &queue->files[queue->next++], &why)) job_end(job, &why);
  }
  return true;
}

bool file_queue_retry(struct file_queue *queue) {
  const struct cleave_job *head = file_queue_head(queue);
  bool is_crowded_out = head->error.code == CLEAVE_ERROR_LIMIT && head->error.position < 0;
  const struct queued_file *file = &queue->files[queue->head];
  if (!is_crowded_out || file->runs_alone || !file->is_regular) return false;
  queue->width = 1;
  file_queue_reset(queue, queue->head, queue->end);
  return true;
}
