// Growing runs of bytes, or of int64 values. Their memory lasts until the test ends.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Start from all zeros. A NUL follows the bytes.
struct blob {
  char *data;
  size_t size, room;
};

void blob_add(struct blob *blob, const void *bytes, size_t size);
void blob_add_text(struct blob *blob, const char *text);
void blob_add_value(struct blob *blob, int64_t value);

struct blob blob_of(const void *bytes, size_t size);
struct blob blob_of_text(const char *text);
struct blob blob_of_file(const char *path);
struct blob blob_repeat(const char *text, size_t times);

// For a test that runs long: frees every blob that was made or grew since the mark.
const void *blobs_mark(void);
void blobs_free_since(const void *mark);

size_t blob_value_count(struct blob blob);
int64_t blob_value(struct blob blob, size_t index);

// `what` names the bytes in a failure's message.
void blob_assert_equal(struct blob actual, struct blob expected, const char *what);
