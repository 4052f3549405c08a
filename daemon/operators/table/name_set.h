// A set of names. It is a balanced tree, so no input can make it slow.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct name {
  const char *text;
  uint32_t field;
  uint32_t next_suffix;  // for a repeat of it
};

// Starts as zeros. The names are the caller's.
struct name_set {
  void *root;
};

// Does nothing if the set has that text already. False if memory runs out.
bool name_set_add(struct name_set *set, struct name *name);
struct name *name_set_find(const struct name_set *set, const char *text);

// Likewise for a set of JSON's keys, which may hold NUL. An item begins with its key's two ends.
bool key_set_add(struct name_set *set, void *item);
void *key_set_find(const struct name_set *set, const uint8_t *at, const uint8_t *end);

void name_set_clear(struct name_set *set);
