// Writes a batch's values in decimal.
#pragma once

#include "client/cli/sink.h"

// One a line, or with `in_pairs` two a line with a tab between.
void numbers_write(struct sink *sink, const struct cleave_batch *batch, bool in_pairs);

// A check's bad records, each as a position, a tab and the word for its reason. Unless `path`
// is NULL, that and a tab come first.
void faults_write(struct sink *sink, const struct cleave_batch *batch, const struct cleave_job *job,
                  const char *path);
