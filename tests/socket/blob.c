// Blobs are not freed one by one, so that a test can copy and return them like numbers.
#include "tests/socket/blob.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/test.h"

struct block {
  struct block *older;
  char bytes[];
};

static struct block *volatile newest_block;  // keeps all reachable, for the leak checker

static void blob_grow(struct blob *blob, size_t room) {
  struct block *block = malloc(sizeof *block + room);
  if (!block) abort();
  block->older = newest_block;
  newest_block = block;
  if (blob->data) memcpy(block->bytes, blob->data, blob->size);
  blob->data = block->bytes;
  blob->room = room;
}

const void *blobs_mark(void) {
  return newest_block;
}

void blobs_free_since(const void *mark) {
  while (newest_block != mark) {
    struct block *block = newest_block;
    newest_block = block->older;
    free(block);
  }
}

void blob_add(struct blob *blob, const void *bytes, size_t size) {
  if (!blob->data || blob->size + size >= blob->room) blob_grow(blob, 2 * blob->size + size + 1);
  if (size > 0) memcpy(blob->data + blob->size, bytes, size);
  blob->size += size;
  blob->data[blob->size] = '\0';
}

void blob_add_text(struct blob *blob, const char *text) {
  blob_add(blob, text, strlen(text));
}

void blob_add_value(struct blob *blob, int64_t value) {
  blob_add(blob, &value, sizeof value);
}

struct blob blob_of(const void *bytes, size_t size) {
  struct blob blob = {0};
  blob_add(&blob, bytes, size);
  return blob;
}

struct blob blob_of_text(const char *text) {
  return blob_of(text, strlen(text));
}

struct blob blob_of_file(const char *path) {
  FILE *file = fopen(path, "re");
  if (!file) ck_abort_msg("cannot open %s", path);
  struct blob blob = blob_of_text("");
  while (!feof(file) && !ferror(file)) {
    char bytes[1 << 16];
    blob_add(&blob, bytes, fread(bytes, 1, sizeof bytes, file));
  }
  fclose(file);
  return blob;
}

struct blob blob_repeat(const char *text, size_t times) {
  size_t size = strlen(text) * times;
  struct blob blob = {0};
  blob_grow(&blob, size + 1);
  blob_add_text(&blob, times > 0 ? text : "");
  while (blob.size < size) {
    blob_add(&blob, blob.data, size - blob.size < blob.size ? size - blob.size : blob.size);
  }
  return blob;
}

size_t blob_value_count(struct blob blob) {
  return blob.size / sizeof(int64_t);
}

int64_t blob_value(struct blob blob, size_t index) {
  if (index >= blob_value_count(blob)) ck_abort_msg("there is no value %zu", index);
  int64_t value;
  memcpy(&value, blob.data + index * sizeof value, sizeof value);
  return value;
}

void blob_assert_equal(struct blob actual, struct blob expected, const char *what) {
  size_t common = actual.size < expected.size ? actual.size : expected.size;
  if (actual.size == expected.size && (!common || !memcmp(actual.data, expected.data, common))) {
    return;
  }
  size_t same = 0;
  while (same < common && actual.data[same] == expected.data[same]) same++;
  ck_abort_msg("%s: got %zu bytes for %zu, and they differ from byte %zu", what, actual.size,
               expected.size, same);
}
