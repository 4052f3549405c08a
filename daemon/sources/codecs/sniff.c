#include "daemon/sources/codecs/sniff.h"

#include "daemon/sources/codecs/compression.h"
#include "daemon/sources/common.h"

// Whether `size` bytes fit the start of a pattern, as in signature_fits.
typedef bool prefix_test(const char *pattern, const uint8_t *data, size_t size);

struct kind {
  const char *signature, *name;
};

// Each has a control byte, so no text begins like one.
static const struct kind refused[] = {
    {"504b0304", "a zip archive or an xlsx file"},
    {"504b0506", "a zip archive"},
    {"504b0708", "a zip archive"},
    {"04224d18", "lz4 data"},
    {"02214c18", "lz4 data"},
    {"5041523115", "a Parquet file"},  // "PAR1", and the first field of a Thrift struct
    {0},
};

static const struct kind byte_order_marks[] = {
    {"fffe0000", "UTF-32"}, {"0000feff", "UTF-32"}, {"fffe", "UTF-16"}, {"feff", "UTF-16"}, {0},
};

// A failure of the reader counts as the end here. The job meets it after the bytes in front of it.
static enum progress begins_with(struct window *window, prefix_test *fits, const char *pattern,
                                 size_t size, bool *begins, struct failure *failure) {
  *begins = false;
  while (fits(pattern, window->data, smaller(window->size, size))) {
    *begins = window->size >= size;
    if (*begins || window->ended || window->failure.kind != FAILURE_NONE) break;
    struct failure pending;
    enum progress progress = window_need(window, window->size + 1, &pending);
    if (progress == PROGRESS_DONE || window->failure.kind != FAILURE_NONE) continue;
    if (progress == PROGRESS_FAILED) *failure = pending;
    return progress;
  }
  return PROGRESS_DONE;
}

// Sets `*found` to `name` if the content has the signature, unless it is set already.
static enum progress look_for(struct window *window, const char *signature, const char *name,
                              const char **found, struct failure *failure) {
  if (*found) return PROGRESS_DONE;
  bool begins;
  enum progress progress =
      begins_with(window, signature_fits, signature, signature_size(signature), &begins, failure);
  if (begins) *found = name;
  return progress;
}

static enum progress look_among(struct window *window, const struct kind *kinds, const char **found,
                                struct failure *failure) {
  enum progress progress = PROGRESS_DONE;
  for (const struct kind *kind = kinds; kind->signature && progress == PROGRESS_DONE; kind++) {
    progress = look_for(window, kind->signature, kind->name, found, failure);
  }
  return progress;
}

enum { TAR_NAME_SIZE = 100, TAR_MODE_END = 108, TAR_MAGIC_OFFSET = 257, TAR_MAGIC_END = 262 };

// A tar file's magic comes late, so the fields in front of it rule most text out sooner: a name,
// padded with zeros, and an octal mode. So a slow pipe is held up to its first line end at most.
static bool tar_fits(const char *magic, const uint8_t *data, size_t size) {
  for (size_t i = 0; i < smaller(size, TAR_NAME_SIZE); i++) {
    bool is_padding = i > 0 && data[i - 1] == 0;
    bool is_in_name = data[i] >= ' ' && data[i] != '"';
    if (data[i] == 0 ? i == 0 : is_padding || !is_in_name) return false;
  }
  for (size_t i = TAR_NAME_SIZE; i < smaller(size, TAR_MODE_END); i++) {
    if (data[i] != 0 && data[i] != ' ' && (data[i] < '0' || data[i] > '7')) return false;
  }
  if (size >= TAR_MODE_END && data[TAR_MODE_END - 1] > ' ') return false;  // it ends the number
  return size <= TAR_MAGIC_OFFSET ||
         signature_fits(magic, data + TAR_MAGIC_OFFSET, size - TAR_MAGIC_OFFSET);
}

static enum progress look_for_archive(struct window *window, const char **found,
                                      struct failure *failure) {
  enum progress progress = look_among(window, refused, found, failure);
  if (progress != PROGRESS_DONE || *found) return progress;
  bool is_tar;
  progress = begins_with(window, tar_fits, "7573746172", TAR_MAGIC_END, &is_tar, failure);  // ustar
  if (is_tar) *found = "a tar archive";
  return progress;
}

static enum progress look_for_compression(struct window *window, const char **found,
                                          struct failure *failure) {
  enum progress progress = PROGRESS_DONE;
  for (const struct compression *kind = compressions; kind->signature; kind++) {
    if (progress != PROGRESS_DONE) break;
    progress = look_for(window, kind->signature, kind->name, found, failure);
  }
  return progress;
}

enum progress sniff_refuse_packed(struct window *window, const char *outer,
                                  struct failure *failure) {
  const char *found = NULL;
  enum progress progress = outer ? look_for_compression(window, &found, failure) : PROGRESS_DONE;
  if (found) {
    return FAIL_STEP(failure, FAILURE_INPUT,
                     "the input is packed twice, %s inside %s: unpack it once first", found, outer);
  }
  if (progress == PROGRESS_DONE) progress = look_for_archive(window, &found, failure);
  if (!found) return progress;
  if (outer) {
    return FAIL_STEP(failure, FAILURE_INPUT, "the input is %s inside %s, not text: unpack it first",
                     found, outer);
  }
  return FAIL_STEP(failure, FAILURE_INPUT,
                   "the input is %s, not text: unpack it first, or use --compression none to read "
                   "its bytes as they are",
                   found);
}

enum progress sniff_encoding(struct window *window, const char **encoding,
                             struct failure *failure) {
  *encoding = NULL;
  return look_among(window, byte_order_marks, encoding, failure);
}
