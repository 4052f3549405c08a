#include "client/lib/shard/matches.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int identity_compare(const void *one, const void *other) {
  const struct identity *a = one, *b = other;
  if (a->device != b->device) return a->device < b->device ? -1 : 1;
  return (a->inode > b->inode) - (a->inode < b->inode);
}

static void inputs_add(struct inputs *inputs, const struct stat *status, off_t offset) {
  inputs->identities[inputs->count++] = (struct identity){status->st_dev, status->st_ino};
  if (S_ISREG(status->st_mode) && offset >= 0 && offset < status->st_size)
    inputs->size += (uint64_t)(status->st_size - offset);
}

// An input that is not there is left for its job to report.
bool inputs_look_up(struct inputs *inputs, const struct cleave_input *input,
                    struct cleave_error *error) {
  size_t path_count = input->kind == CLEAVE_INPUT_FILES && input->paths ? input->size : 0;
  inputs->identities = calloc(path_count + 1, sizeof *inputs->identities);
  if (!inputs->identities) return error_no_memory(error);
  struct stat status;
  for (size_t i = 0; i < path_count; i++) {
    if (input->paths[i] && stat(input->paths[i], &status) == 0) inputs_add(inputs, &status, 0);
  }
  if (input->kind == CLEAVE_INPUT_FD && fstat(input->fd, &status) == 0) {
    inputs_add(inputs, &status, lseek(input->fd, 0, SEEK_CUR));
    if (input->has_size && !S_ISREG(status.st_mode)) inputs->size = input->size;
  }
  if (input->kind == CLEAVE_INPUT_MEMORY || input->kind == CLEAVE_INPUT_BUFFER)
    inputs->size = input->size;
  qsort(inputs->identities, inputs->count, sizeof *inputs->identities, identity_compare);
  return true;
}

static bool inputs_have(const struct inputs *inputs, const char *path) {
  struct stat status;
  if (stat(path, &status) != 0) return false;
  struct identity identity = {status.st_dev, status.st_ino};
  return bsearch(&identity, inputs->identities, inputs->count, sizeof identity, identity_compare);
}

static bool matches_add(struct matches *matches, uint64_t number, struct cleave_error *error) {
  if (matches->count == matches->room) {
    size_t room = 2 * matches->room + 16;
    uint64_t *numbers = reallocarray(matches->numbers, room, sizeof *numbers);
    if (!numbers) return error_no_memory(error);
    matches->numbers = numbers;
    matches->room = room;
  }
  matches->numbers[matches->count++] = number;
  return true;
}

// A link is removed itself, and what it leads to stays.
static bool matches_consider(struct matches *matches, const struct pattern *pattern,
                             uint64_t number, const struct inputs *inputs,
                             struct cleave_error *error) {
  char path[PATH_MAX];
  const char *name = pattern_write(pattern, number, path);
  struct stat status;
  if (lstat(path, &status) != 0) return true;
  if (inputs_have(inputs, path))
    return error_set(error, CLEAVE_ERROR_USAGE, "%s is an input, and has a piece's name", name);
  if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
    return error_set(error, CLEAVE_ERROR_USAGE, "%s has a piece's name, and is no file", name);
  return matches_add(matches, number, error);
}

static bool matches_refuse(const struct matches *matches, const struct pattern *pattern,
                           struct cleave_error *error) {
  uint64_t first = UINT64_MAX;
  for (size_t i = 0; i < matches->count; i++) {
    if (matches->numbers[i] < first) first = matches->numbers[i];
  }
  char path[PATH_MAX];
  return error_set(error, CLEAVE_ERROR_USAGE,
                   "%s exists: --overwrite removes all files that match %s",
                   pattern_write(pattern, first, path), pattern->given);
}

static bool fail_to_list(const struct pattern *pattern, struct cleave_error *error) {
  return error_set(error, CLEAVE_ERROR_WRITE, "cannot list the folder of %s: %s", pattern->given,
                   strerror(errno));
}

bool matches_find(struct matches *matches, const struct pattern *pattern, bool overwrite,
                  const struct inputs *inputs, struct cleave_error *error) {
  char path[PATH_MAX];
  pattern_write_folder(pattern, path);
  DIR *folder = opendir(path);
  if (!folder) return errno == ENOENT || fail_to_list(pattern, error);
  bool is_sound = true;
  for (const struct dirent *entry; is_sound && (errno = 0, entry = readdir(folder));) {
    uint64_t number;
    if (pattern_match_entry(pattern, entry->d_name, &number))
      is_sound = matches_consider(matches, pattern, number, inputs, error);
  }
  if (is_sound && errno != 0) is_sound = fail_to_list(pattern, error);
  closedir(folder);
  return is_sound && (overwrite || matches->count == 0 || matches_refuse(matches, pattern, error));
}
