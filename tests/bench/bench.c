// The inputs that rows share.
#include "tests/bench/bench.h"

#include <unistd.h>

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

const struct input *bench_packed(struct bench *bench, const struct job *job, size_t size,
                                 struct failure *failure) {
  table_input_make(&bench->table, job->table, size);
  packer_make(&bench->packer, &bench->table, job->packing);
  if (bench->packed_job == job && bench->packed_size == size) return &bench->packed;
  input_close(&bench->packed);
  bool ok = packer_write(&bench->packer, 0, bench->table.piece_count, bench->settings.directory,
                         &bench->packed, failure);
  bench->packed_job = ok ? job : NULL;
  bench->packed_size = size;
  return ok ? &bench->packed : NULL;
}

const struct input *bench_packed_for_one_core(struct bench *bench, const struct job *job,
                                              struct failure *failure) {
  size_t size = size_min(bench->settings.table_size, (size_t)MOST_DISTINCT_PIECES * PIECE_SIZE);
  return bench_packed(bench, job, size, failure);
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

const struct folder *bench_folder(struct bench *bench, const struct job *job,
                                  struct failure *failure) {
  size_t size = bench->settings.table_size;
  if (job->file_size) size = size_min(size, job->files * job->file_size);
  table_input_make_pieces(&bench->table, job->table, size,
                          job->file_size ? job->file_size : PIECE_SIZE);
  if (bench->folder_job == job) return &bench->folder;
  folder_remove(&bench->folder);
  bool ok = folder_write(&bench->folder, bench->settings.directory,
                         size_min(job->files, bench->table.piece_count), &bench->table,
                         job->packing, &bench->packer, failure);
  bench->folder_job = ok ? job : NULL;
  return ok ? &bench->folder : NULL;
}
