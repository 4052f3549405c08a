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

static void name_keep(void *name) {
  (void)name;
}

void name_set_clear(struct name_set *set) {
  tdestroy(set->root, name_keep);
  set->root = NULL;
}
