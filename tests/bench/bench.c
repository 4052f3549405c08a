// The inputs that rows share.
#include "tests/bench/bench.h"

#include <unistd.h>

#include "tests/bench/bgzf.h"
#include "tests/bench/gzip.h"

const struct input *bench_memory(struct bench *bench, const struct content *content) {
  if (!bench->memory.data) input_open_memory(&bench->memory, bench->settings.size);
  input_fill(&bench->memory, content);
  return &bench->memory;
}

const struct input *bench_file(struct bench *bench, const struct content *content,
                               struct failure *failure) {
  const struct settings *settings = &bench->settings;
  if (!bench->file.data &&
      !input_open_file(&bench->file, settings->file_size, settings->directory, failure)) {
    return NULL;
  }
  input_fill(&bench->file, content);
  return &bench->file;
}

const struct input *bench_packed(struct bench *bench, const struct content *content,
                                 struct failure *failure) {
  const struct input *file = bench_file(bench, content, failure);
  if (!file) return NULL;
  if (bench->packed.content == content) return &bench->packed;
  input_close(&bench->packed);
  if (!bgzf_pack(file, bench->settings.directory, &bench->packed, failure)) return NULL;
  bench->packed.content = content;
  return &bench->packed;
}

// One core inflates it, so a larger file would only take longer.
const struct input *bench_gzip(struct bench *bench, const struct table_content *content,
                               struct failure *failure) {
  const struct settings *settings = &bench->settings;
  size_t size = size_min(settings->file_size, (size_t)MOST_DISTINCT_PIECES * PIECE_SIZE);
  table_input_make(&bench->table, content, size);
  bool ok =
      bench->gzip.data || gzip_pack(&bench->table, settings->directory, &bench->gzip, failure);
  return ok ? &bench->gzip : NULL;
}

int bench_table_file(struct bench *bench, const struct table_content *content,
                     struct failure *failure) {
  table_input_make(&bench->table, content, bench->settings.table_size);
  if (bench->filed_table == content) return bench->table_file;
  if (bench->filed_table) close(bench->table_file);
  bench->table_file = table_input_open_file(&bench->table, bench->settings.keep, failure);
  bench->filed_table = bench->table_file < 0 ? NULL : content;
  return bench->table_file;
}
