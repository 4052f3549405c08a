// The walk over all of a document but the array that a path names: to the array, and from its end
// to the input's. It validates what it passes, in fixed memory.
#pragma once

#include "daemon/sources/document/key.h"
#include "daemon/sources/document/place.h"
#include "kernels/machine/json/validator.h"

struct walk {
  const char *path;
  struct place place;
  struct json_validator validator;
  bool has_found;  // the array

  // The object that is searched is the value of the path's first `level` keys.
  uint32_t level;
  struct key wanted;  // empty in an object that stands where the array should
  bool is_last;       // the wanted key is the path's last
  struct key key;     // the one being read, or the last
  bool in_key, is_at_wanted;
  char keys[160];  // those passed so far, for a message
  bool has_more_keys;
};

// The path must be sound, and outlive the walk.
void walk_start(struct walk *walk, const char *path, bool takes_nan, struct place place);

// Takes the bytes, but stops in front of the array's opening bracket. Sets `*size` to those taken.
// After the array, go on behind its closing bracket.
bool walk_add(struct walk *walk, struct text text, size_t *size, struct failure *failure);

// At the input's end. It fails if the document is not whole.
bool walk_finish(const struct walk *walk, struct failure *failure);
