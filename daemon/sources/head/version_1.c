// The head of release 0.1. A stored carry of version 1 holds a fingerprint of what that chose, so
// a job that resumes from one must choose the same.
#include "daemon/sources/head/dialect.h"

// A first row that is longer than the sample counts as far as it goes.
static uint32_t score_of(const struct census *census) {
  return census->rows == 0 ? census->open_fields > 1 : census->most_split_rows;
}

void version_1_choose(struct sample sample, struct head *head) {
  if (head->dialect.separator.size == 0) {
    struct dialect dialect = head->dialect;
    head->dialect.separator = token_of_byte(',');
    uint32_t best = 0;
    for (const char *byte = ",\t;|"; *byte; byte++) {
      if (dialect_uses(&dialect, *byte)) continue;
      dialect.separator = token_of_byte(*byte);
      struct census census = census_take(dialect, sample);
      if (score_of(&census) <= best) continue;
      best = score_of(&census);
      head->dialect = dialect;
    }
  }
  if (head->fields == 0) head->fields = census_take(head->dialect, sample).commonest.fields;
}
