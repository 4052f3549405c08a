#include "client/lib/shard/drafts.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/lib/signals.h"

// The files that are being replaced wait in the hidden folder, as one more section.
enum { OLD_FILES = MOST_SECTIONS };

struct folder {
  struct folder *older;
  char path[];
};

struct draft_name {
  char text[24];
};

// Without printf, which a signal handler must not call.
static struct draft_name draft_name(size_t section, size_t index) {
  struct draft_name name = {{(char)('a' + section)}};
  for (char *to = name.text + 1; index > 0; index /= 10) *to++ = (char)('0' + index % 10);
  return name;
}

bool drafts_fail(const struct drafts *drafts, int cause, struct cleave_error *error) {
  return error_set(error, CLEAVE_ERROR_WRITE, "cannot write %s: %s", drafts->pattern->given,
                   strerror(cause));
}

// These functions set errno where they fail.
static bool drafts_make_folder(struct drafts *drafts, const char *path, size_t size) {
  struct folder *folder = calloc(1, sizeof *folder + size + 1);
  if (!folder) return false;
  memcpy(folder->path, path, size);
  if (mkdir(folder->path, 0777) == 0) {
    folder->older = drafts->made;
    drafts->made = folder;
    return true;
  }
  int cause = errno;
  bool exists = access(folder->path, F_OK) == 0;
  if (cause == EEXIST) cause = errno;  // which says what is wrong with it
  free(folder);
  errno = cause;
  return exists;
}

// Those that end at a slash from `from` on.
static bool drafts_make_folders(struct drafts *drafts, const char *path, const char *from) {
  for (const char *slash = from; (slash = strchr(slash, '/')); slash++) {
    if (!drafts_make_folder(drafts, path, (size_t)(slash + 1 - path))) return false;
  }
  return true;
}

static bool drafts_make_hidden_folder(struct drafts *drafts) {
  static const char name[] = ".cleave-XXXXXX";
  const struct pattern *pattern = drafts->pattern;
  char *path = drafts->path;
  pattern_write_folder(pattern, path);
  if (!drafts_make_folders(drafts, path, path + (pattern->given - pattern->path))) return false;
  memcpy(path + strlen(path), name, sizeof name);
  if (!mkdtemp(path)) return false;
  drafts->fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (drafts->fd < 0) rmdir(path);
  return drafts->fd >= 0;
}

bool drafts_open(struct drafts *drafts, struct cleave_error *error) {
  if (drafts->is_open) return true;
  sigset_t before = signals_block();
  drafts->is_open = drafts_make_hidden_folder(drafts) || drafts_fail(drafts, errno, error);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return drafts->is_open;
}

// It is counted first, so that a signal's handler cannot miss it.
int drafts_add(struct drafts *drafts, size_t section, struct cleave_error *error) {
  struct draft_name name = draft_name(section, drafts->counts[section]++);
  int fd = openat(drafts->fd, name.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (fd < 0) drafts_fail(drafts, errno, error);
  return fd;
}

size_t drafts_count(const struct drafts *drafts) {
  size_t count = 0;
  for (size_t section = 0; section < MOST_SECTIONS; section++) count += drafts->counts[section];
  return count;
}

// To publish is a list of moves: each old file into the hidden folder, and then each draft out.
struct move {
  struct draft_name hidden;
  char path[PATH_MAX];
  bool hides;
};

static void move_find(struct move *move, const struct drafts *drafts, const struct matches *old,
                      size_t index) {
  move->hides = index < old->count;
  size_t section = move->hides ? OLD_FILES : 0;
  if (!move->hides) index -= old->count;
  pattern_write(drafts->pattern, move->hides ? old->numbers[index] : index, move->path);
  while (!move->hides && index >= drafts->counts[section]) index -= drafts->counts[section++];
  move->hidden = draft_name(section, index);
}

static bool drafts_hide(const struct drafts *drafts, const struct move *move) {
  return renameat(AT_FDCWD, move->path, drafts->fd, move->hidden.text) == 0;
}

static bool drafts_show(struct drafts *drafts, const struct move *move) {
  const char *hidden = move->hidden.text, *path = move->path;
  if (!drafts_make_folders(drafts, path, path + (drafts->pattern->name - drafts->pattern->path)))
    return false;
  if (renameat2(drafts->fd, hidden, AT_FDCWD, path, RENAME_NOREPLACE) == 0) return true;
  bool lacks_flag = errno == EINVAL || errno == ENOSYS;  // as NFS does
  return lacks_flag && renameat(drafts->fd, hidden, AT_FDCWD, path) == 0;
}

// An old file that cannot go back stays in the hidden folder, and so keeps that from being removed.
static bool drafts_undo(struct drafts *drafts, const struct matches *old, size_t count, int cause,
                        struct cleave_error *error) {
  bool is_undone = true;
  for (struct move move; count-- > 0;) {
    move_find(&move, drafts, old, count);
    is_undone &= move.hides ? drafts_show(drafts, &move) : unlink(move.path) == 0;
  }
  if (is_undone) return drafts_fail(drafts, cause, error);
  return error_set(error, CLEAVE_ERROR_WRITE,
                   "cannot write %s: %s; some pieces may be left, and some old files in %s",
                   drafts->pattern->given, strerror(cause), drafts->path);
}

static bool drafts_move(struct drafts *drafts, const struct matches *old,
                        struct cleave_error *error) {
  size_t count = old->count + drafts_count(drafts);
  for (size_t i = 0; i < count; i++) {
    struct move move;
    move_find(&move, drafts, old, i);
    bool is_moved = move.hides ? drafts_hide(drafts, &move) : drafts_show(drafts, &move);
    if (!is_moved) return drafts_undo(drafts, old, i, errno, error);
  }
  for (size_t i = 0; i < old->count; i++) unlinkat(drafts->fd, draft_name(OLD_FILES, i).text, 0);
  rmdir(drafts->path);
  drafts_close(drafts);
  return true;
}

// No signal may end this halfway.
bool drafts_publish(struct drafts *drafts, const struct matches *old, struct cleave_error *error) {
  sigset_t before = signals_block();
  bool is_published = drafts_move(drafts, old, error);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return is_published;
}

void drafts_remove(const struct drafts *drafts) {
  for (size_t section = 0; drafts->is_open && section < MOST_SECTIONS; section++) {
    for (size_t i = 0; i < drafts->counts[section]; i++)
      unlinkat(drafts->fd, draft_name(section, i).text, 0);
  }
  if (drafts->is_open) rmdir(drafts->path);
  for (const struct folder *folder = drafts->made; folder; folder = folder->older)
    rmdir(folder->path);
}

void drafts_close(struct drafts *drafts) {
  if (drafts->is_open) close(drafts->fd);
  drafts->is_open = false;
  while (drafts->made) {
    struct folder *folder = drafts->made;
    drafts->made = folder->older;
    free(folder);
  }
}
