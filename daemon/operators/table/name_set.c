#include "daemon/operators/table/name_set.h"

#include <search.h>
#include <string.h>

static int name_compare(const void *a, const void *b) {
  return strcmp(((const struct name *)a)->text, ((const struct name *)b)->text);
}

bool name_set_add(struct name_set *set, struct name *name) {
  return tsearch(name, &set->root, name_compare) != NULL;
}

struct name *name_set_find(const struct name_set *set, const char *text) {
  struct name **node = tfind(&(struct name){.text = text}, &set->root, name_compare);
  return node ? *node : NULL;
}

static int key_compare(const void *a, const void *b) {
  const uint8_t *const *one = (const uint8_t *const *)a, *const *other = (const uint8_t *const *)b;
  size_t size = one[1] - one[0], other_size = other[1] - other[0];
  return size == other_size ? memcmp(one[0], other[0], size) : size < other_size ? -1 : 1;
}

bool key_set_add(struct name_set *set, void *item) {
  return tsearch(item, &set->root, key_compare) != NULL;
}

void *key_set_find(const struct name_set *set, const uint8_t *at, const uint8_t *end) {
  const uint8_t *key[] = {at, end};
  void **node = (void **)tfind((const void *)key, &set->root, key_compare);
  return node ? *node : NULL;
}

static void name_keep(void *name) {
  (void)name;
}

void name_set_clear(struct name_set *set) {
  tdestroy(set->root, name_keep);
  set->root = NULL;
}
