#include "daemon/sources/document/walk.h"

#include <inttypes.h>
#include <stdio.h>

struct phrase {
  char text[288];
};

// Also returns the end of the path's first `count` keys. Past the last one, the key is empty.
static const char *path_key(const char *path, uint32_t count, struct key *key) {
  const char *end = path;
  *key = (struct key){0};
  for (uint32_t i = 0; i < count; i++) {
    if (!*end) *key = (struct key){0};
    if (*end) end = key_from_path(key, end + (i > 0));
  }
  return end;
}

static void walk_set_level(struct walk *walk, uint32_t level) {
  walk->level = level;
  walk->is_last = !*path_key(walk->path, level + 1, &walk->wanted);
  walk->is_at_wanted = walk->has_more_keys = false;
  walk->keys[0] = '\0';
}

void walk_start(struct walk *walk, const char *path, bool takes_nan, struct place place) {
  *walk = (struct walk){path, place, .validator.takes_nan = takes_nan};
  walk_set_level(walk, 0);
}

// What the value of the path's first `count` keys is called.
static struct phrase walk_name(const struct walk *walk, uint32_t count) {
  enum { MOST_SHOWN = 80 };
  struct phrase name = {"the document"};
  struct key unused;
  int size = (int)(path_key(walk->path, count, &unused) - walk->path);
  if (count > 0)
    snprintf(name.text, sizeof name.text, "'%.*s'", size < MOST_SHOWN ? size : MOST_SHOWN,
             walk->path);
  return name;
}

static bool walk_fail(const struct walk *walk, const char *subject, const char *fault,
                      const char *advice, struct failure *failure) {
  return fail(failure, FAILURE_INPUT, "line %" PRIu64 ": --path: %s %s, at byte %" PRIu64 "%s",
              walk->place.lines + 1, subject, fault, walk->place.position, advice);
}

static bool walk_refuse_byte(const struct walk *walk, int byte, struct failure *failure) {
  char found[sizeof "the byte 0xff"] = "the end";
  if (byte != NO_BYTE) {
    snprintf(found, sizeof found, byte >= ' ' && byte < 0x7f ? "'%c'" : "the byte 0x%02x",
             (uint8_t)byte);
  }
  struct phrase fault, detail;
  snprintf(fault.text, sizeof fault.text, "is %s %s the array",
           byte == NO_BYTE ? "cut short" : "not valid JSON", walk->has_found ? "after" : "before");
  snprintf(detail.text, sizeof detail.text, ": expected %s, found %s",
           json_validator_expected(&walk->validator, byte), found);
  return walk_fail(walk, "the document", fault.text, detail.text, failure);
}

// At the end of the object that was searched.
static bool walk_refuse_object(const struct walk *walk, struct failure *failure) {
  struct phrase keys = {""};
  if (*walk->keys) {
    snprintf(keys.text, sizeof keys.text, ": %s has the keys %s%s",
             walk->wanted.size > 0 ? "the object that ends there" : "it", walk->keys,
             walk->has_more_keys ? " and more" : "");
  }
  bool is_missing = walk->wanted.size > 0;
  return walk_fail(walk, walk_name(walk, walk->level + is_missing).text,
                   is_missing ? "is missing" : "is an object and no array", keys.text, failure);
}

static bool walk_refuse_value(const struct walk *walk, uint32_t count, uint8_t first,
                              struct failure *failure) {
  const char *kind = "a number";
  if (first == '[') kind = "an array";
  if (first == '"') kind = "a string";
  if (first == 'n') kind = "null";
  if (first == 't' || first == 'f') kind = "true or false";
  struct phrase fault;
  snprintf(fault.text, sizeof fault.text, "is %s and no %s", kind,
           count > 0 && walk->is_last ? "array" : "object");
  return walk_fail(walk, walk_name(walk, count).text, fault.text,
                   count == 0 && first == '[' ? ": give --format json-array in its place" : "",
                   failure);
}

// Other readers take the last of a repeated key, and by now the first has been given out.
static bool walk_end_key(struct walk *walk, struct failure *failure) {
  walk->in_key = false;
  walk->is_at_wanted = walk->wanted.size > 0 && key_equals(&walk->key, &walk->wanted);
  if (walk->has_found) {
    return !walk->is_at_wanted ||
           walk_fail(walk, walk_name(walk, walk->level + 1).text, "is repeated", "", failure);
  }
  walk->has_more_keys |= !key_append(&walk->key, ", ", walk->keys, sizeof walk->keys);
  return true;
}

static bool walk_begin_value(struct walk *walk, uint8_t first, struct failure *failure) {
  if (first == '{') {
    walk_set_level(walk, walk->level + 1);
    return true;
  }
  if (first != '[' || !walk->is_last)
    return walk_refuse_value(walk, walk->level + 1, first, failure);
  json_validator_add(&walk->validator, ']');  // the elements are the program's
  walk->has_found = true;
  walk->is_at_wanted = false;
  return true;
}

static bool walk_end_object(struct walk *walk, struct failure *failure) {
  if (!walk->has_found) return walk_refuse_object(walk, failure);
  if (walk->level > 0) walk_set_level(walk, walk->level - 1);
  return true;
}

// For a byte that lies no deeper than the members of the object that is searched.
static bool walk_step(struct walk *walk, uint8_t byte, struct failure *failure) {
  bool is_at_top = walk->validator.depth == 0;
  int token = json_validator_add(&walk->validator, byte);
  if (token == TOKEN_REFUSED) return walk_refuse_byte(walk, byte, failure);
  if (walk->in_key) key_add(&walk->key, byte);
  if (token == TOKEN_NONE) return true;
  if (is_at_top) return token == '{' || walk_refuse_value(walk, 0, byte, failure);
  if (token == TOKEN_KEY_END) return walk_end_key(walk, failure);
  if (token == '}') return walk_end_object(walk, failure);
  if (token != TOKEN_KEY) return !walk->is_at_wanted || walk_begin_value(walk, byte, failure);
  walk->key = (struct key){0};
  walk->in_key = true;
  return true;
}

bool walk_add(struct walk *walk, struct text text, size_t *size, struct failure *failure) {
  bool had_found = walk->has_found;
  for (*size = 0; *size < text.size;) {
    struct text rest = {text.data + *size, text.size - *size};
    size_t taken = json_validator_skip(&walk->validator, rest, walk->level + 1);
    if (taken == 0 && !walk_step(walk, *rest.data, failure)) return false;
    if (walk->has_found != had_found) break;
    rest.size = taken > 0 ? taken : 1;
    place_pass(&walk->place, rest);
    *size += rest.size;
  }
  return true;
}

bool walk_finish(const struct walk *walk, struct failure *failure) {
  return (walk->has_found && walk->validator.depth == 0) ||
         walk_refuse_byte(walk, NO_BYTE, failure);
}
