#include "client/lib/shard/heads.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

// All kinds of JSON become one.
static const char *format_of_pieces(const struct cleave_report *report) {
  if (!report->format) return "machine";
  return strncmp(report->format, "json", strlen("json")) == 0 ? "JSON" : report->format;
}

static struct cleave_bytes less_line_end(struct cleave_bytes line) {
  const uint8_t *bytes = line.data;
  if (line.size > 0 && bytes[line.size - 1] == '\n') line.size--;
  if (line.size > 0 && bytes[line.size - 1] == '\r') line.size--;
  return line;
}

static bool bytes_equal(struct cleave_bytes one, struct cleave_bytes other) {
  return one.size == other.size && (one.size == 0 || memcmp(one.data, other.data, one.size) == 0);
}

static int byte_or_none(struct cleave_bytes bytes) {
  return bytes.size == 1 ? *(const uint8_t *)bytes.data : -1;
}

static bool head_take(struct common_head *head, const struct cleave_report *report,
                      struct cleave_error *error) {
  struct cleave_bytes header = report->header, separator = report->dialect.separator;
  snprintf(head->format, sizeof head->format, "%s", format_of_pieces(report));
  head->separator_size = MIN(separator.size, sizeof head->separator);
  if (separator.size > 0) memcpy(head->separator, separator.data, head->separator_size);
  head->quote = byte_or_none(report->dialect.quote);
  head->quote_escape = byte_or_none(report->dialect.quote_escape);
  head->skip_spaces = report->dialect.skip_spaces;
  if (header.size == 0) return true;
  uint8_t *copy = malloc(header.size + 1);
  if (!copy) return error_no_memory(error);
  memcpy(copy, header.data, header.size);
  if (less_line_end(header).size == header.size) copy[header.size++] = '\n';
  head->header = (struct cleave_bytes){copy, header.size};
  return true;
}

struct difference {
  const char *what, *advice;
};

// Rows are copied as they are, and a piece's reader takes them all in one dialect.
static struct difference head_compare(const struct common_head *head,
                                      const struct cleave_report *report) {
  const struct cleave_dialect *dialect = &report->dialect;
  struct cleave_bytes separator = {head->separator, head->separator_size};
  if (strcmp(head->format, format_of_pieces(report)) != 0) return (struct difference){"format", ""};
  if (!bytes_equal(less_line_end(head->header), less_line_end(report->header)))
    return (struct difference){"header", ""};
  if (!bytes_equal(separator, dialect->separator)) return (struct difference){"separator", ""};
  if (head->quote != byte_or_none(dialect->quote))
    return (struct difference){"use of quotes", ": if they are text in all, give --quote none"};
  if (head->quote_escape != byte_or_none(dialect->quote_escape))
    return (struct difference){"escape for quotes", ": if one suits all, give --quote-escape"};
  if (head->skip_spaces != dialect->skip_spaces)
    return (struct difference){"spacing", ": if it is no part of any field, give --skip-spaces"};
  return (struct difference){0};
}

bool head_agree(struct common_head *head, const struct cleave_report *report, const char *path,
                struct cleave_error *error) {
  if (!*head->format) return head_take(head, report, error);
  struct difference found = head_compare(head, report);
  return !found.what || error_set(error, CLEAVE_ERROR_INPUT,
                                  "%s%sits %s differs from that of the files in front of it%s",
                                  path ? path : "", path ? ": " : "", found.what, found.advice);
}
