// Positions rise in small steps, so all but the last four digits are mostly those of the number
// before. They are kept as text, and the last four come from a table.
#include "client/cli/numbers.h"

#include <string.h>
#include <sys/param.h>

enum {
  GROUP = 10000,
  GROUP_DIGITS = 4,
  MAX_HEAD_DIGITS = 16,
  MAX_LINE = MAX_HEAD_DIGITS + GROUP_DIGITS + 1,
  NUMBERS_AT_ONCE = 1024,
};

// A number's leading digits, without its last group.
struct head {
  uint64_t value;
  size_t length;
  char text[MAX_HEAD_DIGITS];
};

static char groups[GROUP][GROUP_DIGITS];

static void groups_fill(void) {
  for (unsigned value = 0; value < GROUP; value++) {
    unsigned rest = value;
    for (size_t i = GROUP_DIGITS; i-- > 0; rest /= 10) groups[value][i] = (char)('0' + rest % 10);
  }
}

static struct head head_for(uint64_t value) {
  struct head head = {.value = value, .length = 1};
  for (uint64_t rest = value; rest >= 10; rest /= 10) head.length++;
  for (size_t i = head.length; i-- > 0; value /= 10) head.text[i] = (char)('0' + value % 10);
  return head;
}

// Returns the number's end. It may write up to MAX_LINE bytes.
static char *number_put(char *at, uint64_t value, struct head *head) {
  bool has_group = value >= GROUP;
  uint64_t leading = has_group ? value / GROUP : value;
  if (leading != head->value) *head = head_for(leading);
  memcpy(at, head->text, MAX_HEAD_DIGITS);
  at += head->length;
  if (!has_group) return at;
  if (groups[0][0] == '\0') groups_fill();
  memcpy(at, groups[value % GROUP], GROUP_DIGITS);
  return at + GROUP_DIGITS;
}

void numbers_write(struct sink *sink, const struct cleave_batch *batch, bool in_pairs) {
  const struct cleave_batch values = *batch;  // a copy, which the writes below cannot alias
  const char endings[2] = {in_pairs ? '\t' : '\n', '\n'};
  struct head head = head_for(0);
  for (size_t i = 0; i < values.value_count;) {
    size_t end = MIN(values.value_count, i + NUMBERS_AT_ONCE);
    char *start = sink_reserve(sink, (size_t)NUMBERS_AT_ONCE * MAX_LINE);
    char *at = start;
    for (; i < end; i++) {
      at = number_put(at, (uint64_t)cleave_value(&values, i), &head);
      *at++ = endings[i % 2];
    }
    sink->used += (size_t)(at - start);
  }
}

void faults_write(struct sink *sink, const struct cleave_batch *batch, const struct cleave_job *job,
                  const char *path) {
  struct head head = head_for(0);
  for (size_t i = 0; i < MIN(batch->value_count, batch->data_size); i++) {
    if (path) sink_write_escaped(sink, path, '\t');
    char *start = sink_reserve(sink, MAX_LINE);
    char *end = number_put(start, (uint64_t)cleave_value(batch, i), &head);
    *end++ = '\t';
    sink->used += (size_t)(end - start);
    const char *word = cleave_reason_name(job, (enum cleave_reason)batch->data[i]);
    sink_write(sink, word, strlen(word));
    sink_write(sink, "\n", 1);
  }
}
