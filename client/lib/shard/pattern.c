#include "client/lib/shard/pattern.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LEAST_DIGITS = 5, MOST_DIGITS = 19 };

static bool pattern_vet(const char *text, struct cleave_error *error) {
  const char *slash = text ? strchr(text, '/') : NULL;
  if (slash && slash > text && strncmp(slash - 1, "://", 3) == 0)
    return error_set(error, CLEAVE_ERROR_USAGE, "pieces are written to files, and not to a URL");
  const char *mark = text ? strstr(text, "{}") : NULL;
  if (mark && !strstr(mark + 2, "{}") && text[strlen(text) - 1] != '/') return true;
  return error_set(error, CLEAVE_ERROR_USAGE,
                   "the output must be a file name with one {} for the number, such as "
                   "'out/part-{}.csv'");
}

// Any ending counts, as in "{}.parquet.gz".
static bool pattern_vet_format(const char *text, struct cleave_error *error) {
  static const char *const refused[] = {".parquet", ".pq",  ".arrow", ".arrows", ".feather",
                                        ".ipc",     ".orc", ".avro",  ".xls",    ".xlsx"};
  const char *mark = strstr(text, "{}"), *slash = strrchr(mark, '/');
  for (const char *dot = slash ? slash : mark; (dot = strchr(dot, '.')); dot++) {
    size_t size = 1 + strcspn(dot + 1, ".");
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) {
      if (strlen(refused[i]) != size || strncasecmp(dot, refused[i], size) != 0) continue;
      return error_set(error, CLEAVE_ERROR_USAGE,
                       "pieces hold the input's records as text, and are not %s files: see "
                       "\"Shards to Parquet\" in docs/recipes.md",
                       refused[i]);
    }
  }
  return true;
}

bool pattern_from_text(struct pattern *pattern, const char *text, struct cleave_error *error) {
  if (!pattern_vet(text, error) || !pattern_vet_format(text, error)) return false;
  char here[PATH_MAX] = "";
  if (*text != '/' && !getcwd(here, sizeof here))
    return error_set(error, CLEAVE_ERROR_WRITE, "cannot write %s: %s", text, strerror(errno));
  // A hidden folder's name must fit in its place too.
  if (strlen(here) + strlen(text) + (size_t)2 * MOST_DIGITS >= PATH_MAX)
    return error_set(error, CLEAVE_ERROR_USAGE, "the output's path is too long");
  char *path;
  int size = asprintf(&path, "%s%s%s", here, *here ? "/" : "", text);
  if (size < 0) return error_no_memory(error);
  const char *given = path + size - strlen(text);
  const char *slash = memrchr(path, '/', (size_t)(strstr(given, "{}") - path));
  *pattern = (struct pattern){path, given, slash + 1};
  return true;
}

const char *pattern_write(const struct pattern *pattern, uint64_t number, char path[PATH_MAX]) {
  const char *mark = strstr(pattern->name, "{}");
  snprintf(path, PATH_MAX, "%.*s%0*" PRIu64 "%s", (int)(mark - pattern->path), pattern->path,
           LEAST_DIGITS, number, mark + 2);
  return path + (pattern->given - pattern->path);
}

void pattern_write_folder(const struct pattern *pattern, char path[PATH_MAX]) {
  snprintf(path, PATH_MAX, "%.*s", (int)(pattern->name - pattern->path), pattern->path);
}

// Only as pattern_write would spell the number. Of what follows the mark, `after` bytes count.
static bool name_match(const char *name, size_t after, const char *text, uint64_t *number) {
  const char *mark = strstr(name, "{}");
  size_t before = (size_t)(mark - name), size = strlen(text);
  if (size < before + LEAST_DIGITS + after || size > before + MOST_DIGITS + after) return false;
  size_t digits = size - before - after;
  if (memcmp(text, name, before) != 0 || memcmp(text + size - after, mark + 2, after) != 0 ||
      strspn(text + before, "0123456789") < digits) {
    return false;
  }
  *number = 0;
  for (size_t i = 0; i < digits; i++) *number = *number * 10 + (uint64_t)(text[before + i] - '0');
  return digits == LEAST_DIGITS || text[before] != '0';
}

bool pattern_match_entry(const struct pattern *pattern, const char *entry, uint64_t *number) {
  return name_match(pattern->name, strcspn(strstr(pattern->name, "{}") + 2, "/"), entry, number);
}

bool pattern_match_path(const struct pattern *pattern, const char *path) {
  char folder[PATH_MAX], real[PATH_MAX];
  pattern_write_folder(pattern, folder);
  if (!realpath(folder, real)) return false;
  size_t size = strcmp(real, "/") == 0 ? 0 : strlen(real);
  uint64_t number;
  return strncmp(path, real, size) == 0 && path[size] == '/' &&
         name_match(pattern->name, strlen(strstr(pattern->name, "{}") + 2), path + size + 1,
                    &number);
}

bool pattern_ends_with(const struct pattern *pattern, const char *suffix) {
  size_t size = strlen(pattern->name), length = strlen(suffix);
  return length <= size && strcasecmp(pattern->name + size - length, suffix) == 0;
}
