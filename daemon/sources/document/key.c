#include "daemon/sources/document/key.h"

#include <string.h>

#include "daemon/sources/source.h"

enum { REPLACEMENT_CHARACTER = 0xfffd, PATH_MOST_BYTES = 1024 };

static void key_put(struct key *key, uint32_t byte) {
  if (key->size < KEY_MOST_BYTES) key->bytes[key->size] = (uint8_t)byte;
  if (key->size <= KEY_MOST_BYTES) key->size++;
}

static void key_put_character(struct key *key, uint32_t character) {
  static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
  int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
  key_put(key, leads[more] | character >> 6 * more);
  while (more-- > 0) key_put(key, 0x80 | (character >> 6 * more & 0x3f));
}

// Half a surrogate pair is replaced, as it is in a table.
static void key_drop_high(struct key *key) {
  if (key->high) key_put_character(key, REPLACEMENT_CHARACTER);
  key->high = 0;
}

static void key_put_unit(struct key *key, uint16_t unit) {
  bool is_high = unit >> 10 == 0xd800 >> 10, is_low = unit >> 10 == 0xdc00 >> 10;
  if (is_low && key->high) {
    key_put_character(key, 0x10000 + ((key->high & 0x3ff) << 10 | (unit & 0x3ff)));
    key->high = 0;
    return;
  }
  key_drop_high(key);
  if (is_high) key->high = unit;
  if (!is_high) key_put_character(key, is_low ? REPLACEMENT_CHARACTER : unit);
}

static void key_add_to_escape(struct key *key, uint8_t byte) {
  static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
  if (++key->escape_size == 2 && byte != 'u') {
    key->escape_size = 0;
    key_put_unit(key, (uint8_t)meanings[strchr(letters, byte) - letters]);
  } else if (key->escape_size > 2) {
    key->unit = (uint16_t)(key->unit << 4 | (byte <= '9' ? byte - '0' : (byte | 0x20) - 'a' + 10));
  }
  if (key->escape_size < sizeof "\\uXXXX" - 1) return;
  key->escape_size = 0;
  key_put_unit(key, key->unit);
}

void key_add(struct key *key, uint8_t byte) {
  if (key->escape_size > 0) {
    key_add_to_escape(key, byte);
  } else if (byte == '\\') {
    key->escape_size = 1;
  } else {
    key_drop_high(key);
    if (byte != '"') key_put(key, byte);
  }
}

bool key_equals(const struct key *a, const struct key *b) {
  return a->size == b->size && a->size <= KEY_MOST_BYTES && !memcmp(a->bytes, b->bytes, a->size);
}

const char *key_from_path(struct key *key, const char *path) {
  *key = (struct key){0};
  for (; *path && *path != '.'; path++) {
    if (*path == '\\') {
      path++;
      if (*path != '.' && *path != '\\') return NULL;
    }
    key_put(key, (uint8_t)*path);
  }
  return key->size > 0 && key->size <= KEY_MOST_BYTES ? path : NULL;
}

bool key_append(const struct key *key, const char *joint, char *text, size_t room) {
  if (key->size == 0 || key->size > KEY_MOST_BYTES) return false;
  char spelt[2 * KEY_MOST_BYTES + 1], *end = spelt;
  for (size_t i = 0; i < key->size; i++) {
    uint8_t byte = key->bytes[i];
    if (byte < ' ' || byte == 0x7f) return false;
    if (byte == '.' || byte == '\\') *end++ = '\\';
    *end++ = (char)byte;
  }
  *end = '\0';
  size_t size = strlen(text);
  if (size == 0) joint = "";
  if (size + strlen(joint) + strlen(spelt) >= room) return false;
  stpcpy(stpcpy(text + size, joint), spelt);
  return true;
}

bool source_vet_path(const char *path, struct failure *failure) {
  if (strlen(path) > PATH_MOST_BYTES)
    return fail(failure, FAILURE_USAGE, "--path takes at most %d bytes", PATH_MOST_BYTES);
  struct key key;
  for (const char *end; (end = key_from_path(&key, path)); path = end + 1) {
    if (!*end) return true;
  }
  return fail(failure, FAILURE_USAGE,
              "--path takes keys of 1 to %d bytes with dots between them, such as data.items; in a "
              "key, write \\. for a dot and \\\\ for a backslash",
              KEY_MOST_BYTES);
}
