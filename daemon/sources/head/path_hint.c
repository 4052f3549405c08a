// The stage of a JSON head that warns of a document whose records are likely to lie inside it: one
// object, with an array of objects under its keys. It names the array that fills most of the
// sample.
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "daemon/sources/common.h"
#include "daemon/sources/head/census.h"
#include "daemon/sources/head/head.h"

enum { PATH_ROOM = 120 };

struct search {
  struct json_validator validator;
  struct key key;
  bool in_key;
  char path[PATH_ROOM];      // to the value that comes next
  bool has_path;             // or else its key cannot be shown, and the value is skipped
  uint8_t sizes[PATH_ROOM];  // of the path to each open object, by its depth
  char best[PATH_ROOM];
  size_t best_size;
};

static bool starts_with_object(struct text text) {
  size_t at = 0;
  while (at < text.size && isspace(text.data[at])) at++;
  return at < text.size && text.data[at] == '{';
}

// `rest` follows the opening bracket. Returns how much of it has been passed over.
static size_t search_open(struct search *search, int bracket, struct text rest) {
  uint32_t depth = search->validator.depth;
  if (bracket == '{' && (depth == 1 || search->has_path)) {
    search->sizes[depth] = (uint8_t)strlen(search->path);
    return 0;
  }
  size_t size = json_validator_skip(&search->validator, rest, depth - 1);
  if (search->has_path && size > search->best_size && starts_with_object(rest)) {
    memcpy(search->best, search->path, sizeof search->best);
    search->best_size = size;
  }
  return size;
}

static void search_add(struct search *search, uint8_t byte, int token) {
  if (search->in_key) key_add(&search->key, byte);
  if (token == TOKEN_KEY) {
    search->key = (struct key){0};
    search->in_key = true;
  } else if (token == TOKEN_KEY_END) {
    search->in_key = false;
    search->path[search->sizes[search->validator.depth]] = '\0';
    search->has_path = key_append(&search->key, ".", search->path, sizeof search->path);
  }
}

// False if the sample is not the start of one value.
static bool search_run(struct search *search, struct text sample) {
  for (size_t at = 0; at < sample.size;) {
    uint8_t byte = sample.data[at++];
    int token = json_validator_add(&search->validator, byte);
    if (token == TOKEN_REFUSED) return false;
    search_add(search, byte, token);
    if (token == '[' || token == '{')
      at += search_open(search, token, (struct text){sample.data + at, sample.size - at});
  }
  return true;
}

static const char *shell_quote_for(const char *path) {
  while (isalnum((unsigned char)*path) || (*path && strchr("._-", *path))) path++;
  return *path ? "'" : "";
}

// Who checks a document, or splits by --format json, wants it as it is.
static bool wants_hint(const struct probe *probe) {
  const struct source_options *options = probe->options;
  return strcmp(probe->head.format, "json") == 0 &&
         (options->is_for_table || (probe->chooses_json && options->only_splits));
}

enum progress probe_path_hint(struct probe *probe, struct failure *failure) {
  struct window *window = probe->window;
  if (!wants_hint(probe)) return PROGRESS_DONE;
  enum progress progress = window_need(window, SAMPLE_SIZE, failure);
  if (progress != PROGRESS_DONE && window->failure.kind == FAILURE_NONE) return progress;

  struct search search = {.validator.takes_nan = true};
  struct text sample = {window->data, smaller(window->size, SAMPLE_SIZE)};
  if (!search_run(&search, sample) || !*search.best) return PROGRESS_DONE;
  const char *quote = shell_quote_for(search.best);
  snprintf(probe->head.warning, sizeof probe->head.warning,
           "an object with an array of objects in it is read as one record: if those are the "
           "records, give --path %s%s%s",
           quote, search.best, quote);
  return PROGRESS_DONE;
}
