#include "client/lib/set_report.h"

#include <string.h>

enum { MOST_WARNING_SIZE = 4096 };

static struct cleave_bytes bytes_copy(struct cleave_client *client, struct cleave_bytes bytes) {
  void *copy = bytes.data ? client_keep(client, bytes.data, bytes.size) : NULL;
  return (struct cleave_bytes){copy, copy ? bytes.size : 0};
}

static char *text_copy(struct cleave_client *client, const char *text) {
  return text ? client_keep(client, text, strlen(text)) : NULL;
}

void report_take_head(struct cleave_job *set, const struct cleave_job *file) {
  struct cleave_client *client = set->client;
  struct cleave_report *to = &set->report;
  const struct cleave_report *from = &file->report;
  if (to->compression || !from->compression) return;
  set->value_width = file->value_width;
  job_keep_reasons(set, file->reasons, file->reason_count);
  to->engine = from->engine;
  to->file_positions = from->file_positions;
  to->compression = text_copy(client, from->compression);
  to->header = bytes_copy(client, from->header);
  to->separator = from->separator;
  to->fields = from->fields;
  to->format = text_copy(client, from->format);
  to->encoding = text_copy(client, from->encoding);
  to->dialect = (struct cleave_dialect){
      bytes_copy(client, from->dialect.separator), bytes_copy(client, from->dialect.quote),
      bytes_copy(client, from->dialect.quote_escape), from->dialect.skip_spaces};
  to->title_rows = from->title_rows;
}

void report_add_totals(struct cleave_report *sum, const struct cleave_report *file) {
  if (file->engine == CLEAVE_ENGINE_CUDA) sum->engine = CLEAVE_ENGINE_CUDA;
  if (file->compression) sum->file_positions &= file->file_positions;
  sum->input_bytes += file->input_bytes;
  sum->count += file->count;
  sum->bad_count += file->bad_count;
  sum->nulled_count += file->nulled_count;
  sum->replaced_count += file->replaced_count;
  sum->data_size += file->data_size;
  sum->value_count += file->value_count;
}

void report_clear_totals(struct cleave_report *sum) {
  sum->input_bytes = sum->count = sum->bad_count = sum->nulled_count = 0;
  sum->replaced_count = sum->data_size = sum->value_count = 0;
}

void report_add_warnings(struct cleave_job *set, const char *path, const char *lines) {
  while (lines && *lines) {
    if (set->report.warning && strlen(set->report.warning) > MOST_WARNING_SIZE) {
      job_add_warning(set, "the warnings about further files are left out");
      return;
    }
    size_t size = strcspn(lines, "\n");
    struct cleave_error line;  // for its escapes
    error_set(&line, CLEAVE_OK, "%s: %.*s", path, (int)size, lines);
    job_add_warning(set, line.message);
    lines += size + (lines[size] == '\n');
  }
}
