// Writes the lines of --explain: the input's name, and then the daemon's "LINE: reason: detail".
#pragma once

#include "client/cli/sink.h"

struct detail_writer {
  struct sink *sink;
  const char *input_name;
  bool in_line;  // the last batch ended inside one
};

void detail_writer_add(struct detail_writer *writer, const struct cleave_batch *batch);
