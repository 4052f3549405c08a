#include "client/cli/details.h"

#include <string.h>

static void writer_begin_line(struct detail_writer *writer) {
  size_t size = strlen(writer->input_name);  // below PATH_MAX, as the input could be opened
  char *start = sink_reserve(writer->sink, size * MAX_ESCAPED_SIZE + 1);
  char *end = text_escape(start, writer->input_name, size);
  *end++ = ':';
  writer->sink->used += (size_t)(end - start);
}

void detail_writer_add(struct detail_writer *writer, const struct cleave_batch *batch) {
  for (size_t i = 1; i < batch->value_count; i++) {
    if (!writer->in_line) writer_begin_line(writer);
    size_t start = (size_t)cleave_value(batch, i - 1), end = (size_t)cleave_value(batch, i);
    sink_write(writer->sink, batch->data + start, end - start);
    writer->in_line = batch->unfinished && i + 1 == batch->value_count;
    if (!writer->in_line) sink_write(writer->sink, "\n", 1);
  }
}
