// Keys, as a document spells them and as a path does. In a path, dots part the keys, and a
// backslash makes a dot or a backslash plain.
#pragma once

#include "kernels/machine/compile.h"

enum { KEY_MOST_BYTES = 255 };

// A key in UTF-8, without its escapes. Starts as zeros.
struct key {
  size_t size;  // past KEY_MOST_BYTES it stops counting, and the key equals no other
  uint8_t bytes[KEY_MOST_BYTES];

  uint8_t escape_size;  // how much of an escape has come
  uint16_t unit, high;  // the \u escape so far, and a high surrogate that awaits its partner
};

// Takes what stands between a key's quotes, which must be valid, and then the closing quote.
void key_add(struct key *key, uint8_t byte);

bool key_equals(const struct key *a, const struct key *b);

// Reads the first key of a path. Returns its end, which is a dot or the path's, or NULL if the key
// is empty or too long or has an unknown escape.
const char *key_from_path(struct key *key, const char *path);

// Appends the key, as a path spells it, to a list in a string of `room` bytes. It changes nothing
// and returns false if there is no room, or if the key is empty or holds a control character.
bool key_append(const struct key *key, const char *joint, char *text, size_t room);
