// Temporary files live under /tmp, because Bazel's own directory is too long for a socket's path.
#include "tests/support/temp.h"

#include <check.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

static char root[] = "/tmp/cleave-test-XXXXXX";

bool temp_root_create(void) {
  return mkdtemp(root) != NULL;
}

static int entry_remove(const char *path, const struct stat *status, int type, struct FTW *walk) {
  (void)status, (void)type, (void)walk;
  remove(path);
  return 0;
}

void temp_root_remove(void) {
  nftw(root, entry_remove, 16, FTW_DEPTH | FTW_PHYS);
}

static struct temp_path path_join(const char *directory, const char *name) {
  struct temp_path path;
  int length = snprintf(path.text, sizeof path.text, "%s/%s", directory, name);
  if ((size_t)length >= sizeof path.text) ck_abort_msg("the path of %s is too long", name);
  return path;
}

struct temp_path temp_directory(void) {
  struct temp_path path = path_join(root, "XXXXXX");
  if (!mkdtemp(path.text)) ck_abort_msg("cannot make %s", path.text);
  return path;
}

struct temp_path temp_name(const char *name) {
  struct temp_path directory = temp_directory();
  return path_join(directory.text, name);
}

struct temp_path temp_file(const void *content, size_t size) {
  struct temp_path path = temp_name("file");
  FILE *file = fopen(path.text, "wbe");
  bool written = file && (size == 0 || fwrite(content, 1, size, file) == size);
  if (!file || fclose(file) != 0 || !written) ck_abort_msg("cannot write %s", path.text);
  return path;
}
