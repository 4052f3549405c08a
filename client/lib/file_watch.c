#include "client/lib/file_watch.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "proto/file_change.h"

// Each takes one of the caller's descriptors, and thousands of jobs may be queued.
enum { MOST_WATCHES = 128 };

struct file_watch {
  int fd;
  struct stat status;
};

// To close a duplicate would drop the caller's locks on the file.
static int fd_open_path(int fd) {
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
  return open(path, O_PATH | O_CLOEXEC);
}

void file_watch_start(struct cleave_job *job, int fd, const struct stat *status) {
  struct cleave_client *client = job->client;
  if (client->daemon || client->watch_count == MOST_WATCHES || !file_is_on_fuse(fd)) return;
  job->watch = malloc(sizeof *job->watch);
  if (!job->watch) return;
  client->watch_count++;
  *job->watch = (struct file_watch){fd_open_path(fd), *status};
  if (job->watch->fd < 0) file_watch_stop(job);
}

bool file_watch_saw_rewrite(const struct cleave_job *job) {
  return job->watch && file_judge_change(job->watch->fd, &job->watch->status) == FILE_REWRITTEN;
}

void file_watch_stop(struct cleave_job *job) {
  if (!job->watch) return;
  if (job->watch->fd >= 0) close(job->watch->fd);
  free(job->watch);
  job->watch = NULL;
  job->client->watch_count--;
}
