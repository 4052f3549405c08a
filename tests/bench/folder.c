#include "tests/bench/folder.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zstd.h>

#include "tests/bench/measure.h"

struct writing {
  const struct folder *folder;
  const struct table_input *table;
  enum packing packing;
  const struct packer *packer;
  atomic_bool has_failed;
};

static void put_plain(FILE *file, const struct table_input *table, size_t begin, size_t end) {
  fputs(table->header, file);
  for (size_t i = begin; i < end; i++) {
    fwrite(table_input_piece(table, i)->text, 1, table_input_piece(table, i)->size, file);
  }
}

static void put_zstd(FILE *file, const struct table_input *table, size_t begin, size_t end) {
  char *text;
  size_t size;
  FILE *memory = must_have(open_memstream(&text, &size));
  put_plain(memory, table, begin, end);
  if (ferror(memory) | fclose(memory)) abort();
  size_t room = ZSTD_compressBound(size);
  void *frame = must_have(malloc(room));
  size_t frame_size = ZSTD_compress(frame, room, text, size, ZSTD_CLEVEL_DEFAULT);
  if (ZSTD_isError(frame_size)) abort();
  fwrite(frame, 1, frame_size, file);
  free(frame);
  free(text);
}

static bool put_gzip(FILE *file, const struct packer *packer, size_t begin, size_t end) {
  struct input member;
  struct failure failure;
  if (!packer_write(packer, begin, end, NULL, &member, &failure)) return false;
  fwrite(member.data, 1, member.size, file);
  input_close(&member);
  return true;
}

static void file_write(void *context, size_t i) {
  struct writing *writing = context;
  size_t pieces = writing->table->piece_count, count = writing->folder->count;
  size_t begin = i * pieces / count, end = (i + 1) * pieces / count;
  FILE *file = fopen(writing->folder->files[i], "we");
  bool ok = file != NULL;
  if (ok && writing->packing == AS_PLAIN) put_plain(file, writing->table, begin, end);
  if (ok && writing->packing == AS_ZSTD) put_zstd(file, writing->table, begin, end);
  if (ok && writing->packing == AS_ONE_MEMBER) ok = put_gzip(file, writing->packer, begin, end);
  if (file && (ferror(file) | fclose(file))) ok = false;
  if (!ok) writing->has_failed = true;
}

bool folder_write(struct folder *folder, const char *directory, size_t count,
                  const struct table_input *table, enum packing packing, struct packer *packer,
                  struct failure *failure) {
  static const char *const SUFFIXES[] = {
      [AS_ONE_MEMBER] = ".gz", [AS_ZSTD] = ".zst", [AS_PLAIN] = ""};
  if (!directory) directory = "/dev/shm";
  snprintf(folder->path, sizeof folder->path, "%s/cleave-bench-XXXXXX", directory);
  if (!mkdtemp(folder->path)) {
    return fail(failure, FAILURE_IO, "cannot make a folder in %s: %s", directory, strerror(errno));
  }
  folder->files = must_have(calloc(count, sizeof *folder->files));
  folder->count = count;
  for (size_t i = 0; i < count; i++) {
    if (asprintf(&folder->files[i], "%s/%05zu-%s%s", folder->path, i, table->content->file_name,
                 SUFFIXES[packing]) < 0) {
      abort();
    }
  }
  if (packing == AS_ONE_MEMBER) packer_make(packer, table, packing);
  struct writing writing = {folder, table, packing, packer, false};
  parallel_for(count, file_write, &writing);
  return !writing.has_failed ||
         fail(failure, FAILURE_IO, "cannot write the files in %s", directory);
}

void folder_remove(struct folder *folder) {
  for (size_t i = 0; i < folder->count; i++) {
    unlink(folder->files[i]);
    free(folder->files[i]);
  }
  if (folder->files) rmdir(folder->path);
  free(folder->files);
  *folder = (struct folder){0};
}
