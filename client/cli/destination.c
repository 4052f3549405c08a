// Links are followed here one at a time. realpath would fail on a dangling one, and would pass
// through those in /proc, which stand for a descriptor and not for the name that they show.
#include "client/cli/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "proto/quantity.h"

enum { MAX_LINKS = 40 };  // as in the kernel

// The functions that return false here also set errno.
static bool path_join(char path[PATH_MAX], const char *folder, const char *name) {
  const char *slash = *folder && strcmp(folder, "/") != 0 ? "/" : "";
  if (snprintf(path, PATH_MAX, "%s%s%s", folder, slash, name) < PATH_MAX) return true;
  errno = ENAMETOOLONG;
  return false;
}

// Finds the real folder that `name` lies in, and the path of `name` by way of that.
static bool name_locate(const char *name, char folder[PATH_MAX], char path[PATH_MAX]) {
  const char *slash = strrchr(name, '/'), *base = slash ? slash + 1 : name;
  snprintf(path, PATH_MAX, "%.*s.", (int)(base - name), name);
  return realpath(path, folder) && path_join(path, folder, base);
}

static bool folder_is(const char *folder, const char *name) {
  char real[PATH_MAX];
  return realpath(name, real) && strcmp(real, folder) == 0;
}

static void destination_take_link_in_proc(struct destination *destination, const char *folder) {
  uint64_t fd;
  bool is_ours = folder_is(folder, "/proc/self/fd") || folder_is(folder, "/proc/thread-self/fd");
  if (is_ours && number_parse(strrchr(destination->path, '/') + 1, &fd)) {
    destination->kind = DESTINATION_DESCRIPTOR;
    destination->fd = (int)fd;
  } else {
    destination->kind = DESTINATION_IN_PLACE;
  }
}

static bool destination_follow_links(struct destination *destination, const char *start) {
  char name[PATH_MAX], folder[PATH_MAX], target[PATH_MAX];
  if (!path_join(name, "", start)) return false;
  for (int links = 0; links <= MAX_LINKS; links++) {
    if (!name_locate(name, folder, destination->path)) return false;
    struct statfs system;
    bool in_proc = statfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
    ssize_t size = readlink(destination->path, target, sizeof target - 1);
    if (size < 0) return errno == EINVAL || (errno == ENOENT && !in_proc);
    if (in_proc) {
      destination_take_link_in_proc(destination, folder);
      return true;
    }
    target[size] = '\0';
    if (!path_join(name, target[0] == '/' ? "" : folder, target)) return false;
  }
  errno = ELOOP;
  return false;
}

// stat goes first, as it has the kernel's word on which links this user may follow.
static bool destination_find_path(struct destination *destination, const char *name) {
  destination->exists = stat(name, &destination->status) == 0;
  if (!destination->exists && (errno != ENOENT || *name == '\0')) return false;
  bool is_special = destination->exists && !S_ISREG(destination->status.st_mode);
  destination->kind = is_special ? DESTINATION_IN_PLACE : DESTINATION_FILE;
  return destination_follow_links(destination, name);
}

bool destination_find(struct destination *destination, const char *name,
                      struct cleave_error *error) {
  *destination = (struct destination){.name = name, .fd = -1};
  if (!name || strcmp(name, "-") == 0) {
    destination->name = "the output";
    destination->fd = STDOUT_FILENO;
    destination->exists = fstat(STDOUT_FILENO, &destination->status) == 0;
    if (destination->exists) return true;
  } else if (destination_find_path(destination, name)) {
    return true;
  }
  return error_set(error, CLEAVE_ERROR_IO, "cannot write %s: %s", destination->name,
                   strerror(errno));
}

static bool is_same_inode(const struct stat *one, const struct stat *other) {
  return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

bool destination_is_file(const struct destination *destination, const struct stat *status) {
  return destination->exists && S_ISREG(status->st_mode) &&
         is_same_inode(&destination->status, status);
}

bool destination_appends(const struct destination *destination) {
  if (destination->kind != DESTINATION_DESCRIPTOR) return destination->kind == DESTINATION_IN_PLACE;
  int flags = fcntl(destination->fd, F_GETFL);
  return flags >= 0 && (flags & O_APPEND);
}

// As after `>log 2>&1`. Such descriptors also share their flags, and O_NONBLOCK means nothing to a
// regular file, so it can be flipped to find out.
static bool descriptors_share_offset(int one, int other) {
  int flags = fcntl(one, F_GETFL);
  if (flags != fcntl(other, F_GETFL) || fcntl(one, F_SETFL, flags ^ O_NONBLOCK) != 0) return false;
  bool shared = fcntl(other, F_GETFL) != flags;
  fcntl(one, F_SETFL, flags);
  return shared;
}

bool destinations_clash(const struct destination *one, const struct destination *other) {
  if (!one->exists && !other->exists) return strcmp(one->path, other->path) == 0;
  if (!one->exists || !other->exists || !is_same_inode(&one->status, &other->status)) return false;
  if (S_ISCHR(one->status.st_mode)) return false;  // a terminal, or /dev/null

  // Two streams that the caller has joined are left so, if neither writes over the other.
  if (one->fd < 0 || other->fd < 0 || one->fd == other->fd) return true;
  if (!S_ISREG(one->status.st_mode)) return false;
  if (destination_appends(one) && destination_appends(other)) return false;
  return !descriptors_share_offset(one->fd, other->fd);
}
