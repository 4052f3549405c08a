// A group's limit binds all the groups below it, so the least one from the process's own group up
// to the top of the mount counts. Versions 1 and 2 can be mounted side by side, each with some of
// the controllers.
#include "proto/host.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define NO_LIMIT UINT64_MAX

typedef uint64_t limit_reader(const char *folder);

// A line of /proc/self/mountinfo. `root` is the group that shows at `folder`.
struct mount {
  char *root, *folder, *type, *options;
};

// The number behind the first `words` words of the line that begins with `start`. No limit is
// written as "max" or as -1.
static uint64_t file_number(const char *folder, const char *name, const char *start, int words) {
  char path[PATH_MAX], line[128];
  if (snprintf(path, sizeof path, "%s/%s", folder, name) >= PATH_MAX) return NO_LIMIT;
  FILE *file = fopen(path, "re");
  if (!file) return NO_LIMIT;
  char *at = NULL;
  while (!at && fgets(line, sizeof line, file)) {
    if (strncmp(line, start, strlen(start)) == 0) at = line;
  }
  fclose(file);
  while (words-- > 0) strsep(&at, " ");
  return at && *at >= '0' && *at <= '9' ? strtoull(at, NULL, 10) : NO_LIMIT;
}

static uint64_t quota_in_cores(uint64_t quota, uint64_t period) {
  return quota == NO_LIMIT || period == NO_LIMIT || period == 0 ? NO_LIMIT : howmany(quota, period);
}

static uint64_t group_cores(const char *folder) {
  uint64_t version_1 = quota_in_cores(file_number(folder, "cpu.cfs_quota_us", "", 0),
                                      file_number(folder, "cpu.cfs_period_us", "", 0));
  uint64_t version_2 =
      quota_in_cores(file_number(folder, "cpu.max", "", 0), file_number(folder, "cpu.max", "", 1));
  return MIN(version_1, version_2);
}

// Past memory.high a process crawls. Version 1 also tells of the groups above the mount.
static uint64_t group_memory(const char *folder) {
  uint64_t most = file_number(folder, "memory.max", "", 0);
  uint64_t high = file_number(folder, "memory.high", "", 0);
  if (most != NO_LIMIT || high != NO_LIMIT) return MIN(most, high);
  uint64_t own = file_number(folder, "memory.limit_in_bytes", "", 0);
  if (own == NO_LIMIT) return own;
  uint64_t inherited = file_number(folder, "memory.stat", "hierarchical_memory_limit ", 1);
  return MIN(own, inherited);
}

static bool list_has(const char *list, const char *word) {
  size_t length = strlen(word);
  for (const char *at = list; (at = strstr(at, word)); at += length) {
    if ((at == list || at[-1] == ',') && (at[length] == ',' || at[length] == '\0')) return true;
  }
  return false;
}

// Finds the path of the process's group in the hierarchy that has the controller: one of version 1
// if there is one, and else that of version 2. Returns the version, or 0.
static int group_find(const char *controller, char group[PATH_MAX]) {
  FILE *file = fopen("/proc/self/cgroup", "re");
  if (!file) return 0;
  int version = 0;
  for (char line[PATH_MAX]; version != 1 && fgets(line, sizeof line, file);) {
    char *rest = line;
    strsep(&rest, ":");
    const char *controllers = strsep(&rest, ":");
    if (!rest || (*controllers && !list_has(controllers, controller))) continue;
    version = *controllers ? 1 : 2;
    snprintf(group, PATH_MAX, "%s", strsep(&rest, "\n"));
  }
  fclose(file);
  return version;
}

// The kernel writes a space or a backslash in a mount's paths as three octal digits.
static char *path_unescape(char *path) {
  char *to = path;
  for (const char *from = path; *from; to++) {
    bool is_escape = *from == '\\' && strspn(from + 1, "01234567") >= 3;
    *to = is_escape ? (char)strtol((char[]){from[1], from[2], from[3], 0}, NULL, 8) : *from;
    from += is_escape ? 4 : 1;
  }
  *to = '\0';
  return path;
}

// ID PARENT DEVICE ROOT FOLDER FLAGS [TAG]... - TYPE SOURCE OPTIONS
static bool mount_parse(char *line, struct mount *mount) {
  char *tail = strstr(line, " - ");
  if (!tail) return false;
  *tail = '\0';
  tail += strlen(" - ");
  for (int i = 0; i < 3; i++) strsep(&line, " ");
  mount->root = strsep(&line, " ");
  mount->folder = strsep(&line, " ");
  mount->type = strsep(&tail, " ");
  strsep(&tail, " ");
  mount->options = strsep(&tail, "\n");
  return mount->folder && mount->options && path_unescape(mount->root) &&
         path_unescape(mount->folder);
}

static bool mount_has_controller(const struct mount *mount, const char *controller, int version) {
  if (version == 2) return strcmp(mount->type, "cgroup2") == 0;
  return strcmp(mount->type, "cgroup") == 0 && list_has(mount->options, controller);
}

// The least limit of the group and of those above it, as far as the mount shows them.
static uint64_t mount_limit(const struct mount *mount, const char *group,
                            limit_reader *read_limit) {
  size_t hidden = strcmp(mount->root, "/") == 0 ? 0 : strlen(mount->root);
  if (strncmp(group, mount->root, hidden) != 0) return NO_LIMIT;
  const char *below = group + hidden;
  if ((*below && *below != '/') || strncmp(below, "/..", 3) == 0) return NO_LIMIT;

  char folder[PATH_MAX];
  if (snprintf(folder, sizeof folder, "%s%s", mount->folder, below[0] && below[1] ? below : "") >=
      PATH_MAX) {
    return NO_LIMIT;
  }
  uint64_t least = NO_LIMIT;
  for (char *end = strchr(folder, '\0'); end; end = strrchr(folder + strlen(mount->folder), '/')) {
    *end = '\0';
    uint64_t limit = read_limit(folder);
    least = MIN(least, limit);
  }
  return least;
}

static uint64_t controller_limit(const char *controller, limit_reader *read_limit) {
  char group[PATH_MAX], *line = NULL;
  int version = group_find(controller, group);
  FILE *mounts = version ? fopen("/proc/self/mountinfo", "re") : NULL;
  if (!mounts) return NO_LIMIT;
  uint64_t least = NO_LIMIT;
  for (size_t room = 0; getline(&line, &room, mounts) > 0;) {
    struct mount mount;
    if (!mount_parse(line, &mount) || !mount_has_controller(&mount, controller, version)) continue;
    uint64_t limit = mount_limit(&mount, group, read_limit);
    least = MIN(least, limit);
  }
  free(line);
  fclose(mounts);
  return least;
}

uint64_t host_cores(void) {
  cpu_set_t set;  // the call fails only on a host with more cores than it holds
  uint64_t cores = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : CPU_SETSIZE;
  uint64_t quota = controller_limit("cpu", group_cores);
  return MAX(MIN(cores, quota), 1);
}

uint64_t host_memory(void) {
  uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
  uint64_t limit = controller_limit("memory", group_memory);
  return MIN(memory, limit);
}
