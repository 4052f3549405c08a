// Digests of tables, from Arrow's arrays.
#include "tests/bench/table_digest.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "tests/bench/measure.h"

enum { BATCHES_AT_ONCE = 64 };

uint64_t key_of_float(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

uint64_t key_of_text(const char *text, size_t size) {
  uint64_t key = size, word;
  for (; size >= sizeof word; text += sizeof word, size -= sizeof word) {
    memcpy(&word, text, sizeof word);
    key = hash_append(key, word);
  }
  for (word = 0; size > 0; size--) word = word << 8 | (uint8_t)*text++;
  return hash_append(key, word);
}

void table_digest_append(struct table_digest *digest, const struct table_digest *next) {
  uint64_t shift = 1;  // HASH_BASE to the power of next->rows
  for (uint64_t square = HASH_BASE, bits = next->rows; bits > 0; square *= square, bits >>= 1) {
    if (bits & 1) shift *= square;
  }
  for (size_t i = 0; i < MOST_COLUMNS; i++) {
    digest->hashes[i] = digest->hashes[i] * shift + next->hashes[i];
  }
  digest->rows += next->rows;
}

enum layout {
  LAYOUT_UNKNOWN,
  LAYOUT_BITS,
  LAYOUT_32,
  LAYOUT_64,
  LAYOUT_TEXT,
  LAYOUT_LIST,
  LAYOUT_STRUCT
};

// Only the types that the inputs have.
static enum layout layout_of(const char *format) {
  static const struct {
    const char *format;
    enum layout layout;
  } KNOWN[] = {{"b", LAYOUT_BITS},  {"tdD", LAYOUT_32}, {"l", LAYOUT_64},    {"g", LAYOUT_64},
               {"tsu:", LAYOUT_64}, {"u", LAYOUT_TEXT}, {"+l", LAYOUT_LIST}, {"+s", LAYOUT_STRUCT}};
  for (size_t i = 0; i < sizeof KNOWN / sizeof *KNOWN; i++) {
    if (strcmp(format, KNOWN[i].format) == 0) return KNOWN[i].layout;
  }
  return LAYOUT_UNKNOWN;
}

enum { VALIDITY, VALUES, TEXT, BUFFER_COUNT };

// One array of one batch, on the host.
struct cells {
  enum layout layout;
  size_t begin, end;
  const void *const *buffers;  // the array's, or the copies
  const void **copies;
  struct cells *children;
  size_t child_count;
};

static bool bit_at(const uint8_t *bits, size_t i) {
  return bits[i / 8] >> (i % 8) & 1;
}

static uint64_t cell_key(const struct cells *cells, size_t row);

static uint64_t members_key(const struct cells *cells, size_t begin, size_t end) {
  uint64_t key = KEY_OF_EMPTY;
  for (size_t row = begin; row < end; row++) {
    for (size_t i = 0; i < cells->child_count; i++) {
      key = hash_append(key, cell_key(&cells->children[i], row));
    }
  }
  return key;
}

static uint64_t cell_key(const struct cells *cells, size_t row) {
  size_t i = cells->begin + row;
  if (cells->buffers[VALIDITY] && !bit_at(cells->buffers[VALIDITY], i)) return KEY_OF_NULL;
  if (cells->layout == LAYOUT_STRUCT) return members_key(cells, i, i + 1);
  if (cells->layout == LAYOUT_BITS) return bit_at(cells->buffers[VALUES], i);
  if (cells->layout == LAYOUT_64) return ((const uint64_t *)cells->buffers[VALUES])[i];
  const int32_t *values = cells->buffers[VALUES];
  if (cells->layout == LAYOUT_32) return values[i];
  if (cells->layout == LAYOUT_LIST) return members_key(cells, values[i], values[i + 1]);
  return key_of_text((const char *)cells->buffers[TEXT] + values[i], values[i + 1] - values[i]);
}

// The text's size is known once the offsets are on the host.
static size_t buffer_size(const struct cells *cells, int buffer) {
  if (buffer == VALIDITY || cells->layout == LAYOUT_BITS) return pieces_in(cells->end, 8);
  if (buffer == TEXT) return ((const int32_t *)cells->copies[VALUES])[cells->end];
  if (cells->layout == LAYOUT_64) return cells->end * sizeof(uint64_t);
  return (cells->end + (cells->layout != LAYOUT_32)) * sizeof(int32_t);
}

static bool cells_download(struct cells *cells, download_fn *download) {
  int last = cells->layout == LAYOUT_TEXT     ? TEXT
             : cells->layout == LAYOUT_STRUCT ? VALIDITY
                                              : VALUES;
  for (int i = cells->buffers[VALIDITY] ? VALIDITY : VALUES; i <= last; i++) {
    size_t size = buffer_size(cells, i);
    void *copy = must_have(malloc(size + 1));
    cells->copies[i] = copy;
    if (size > 0 && !download(copy, cells->buffers[i], size)) return false;
  }
  cells->buffers = cells->copies;
  return true;
}

// They must be closed even if it fails.
static bool cells_open(struct cells *cells, const struct ArrowSchema *field,
                       const struct ArrowArray *array, download_fn *download) {
  *cells = (struct cells){.layout = layout_of(field->format),
                          .begin = array->offset,
                          .end = array->offset + array->length,
                          .buffers = array->buffers,
                          .copies = (const void **)must_have(calloc(BUFFER_COUNT, sizeof(void *))),
                          .children = must_have(calloc(array->n_children + 1, sizeof *cells)),
                          .child_count = array->n_children};
  bool ok = !download || array->length == 0 || cells_download(cells, download);
  for (size_t i = 0; ok && i < cells->child_count; i++) {
    ok = cells_open(&cells->children[i], field->children[i], array->children[i], download);
  }
  return ok;
}

static void cells_close(struct cells *cells) {
  for (size_t i = 0; i < cells->child_count; i++) cells_close(&cells->children[i]);
  for (int i = 0; i < BUFFER_COUNT; i++) free((void *)cells->copies[i]);
  free((void *)cells->copies);
  free(cells->children);
}

struct digesting {
  const struct ArrowSchema *schema;
  const struct ArrowArray *batches;
  download_fn *download;
  struct table_digest *digests;  // one for each batch
  atomic_bool has_failed;
};

static void column_digest(void *context, size_t task) {
  struct digesting *work = context;
  size_t number = task / work->schema->n_children, column = task % work->schema->n_children;
  const struct ArrowArray *batch = &work->batches[number], *array = batch->children[column];
  if (batch->length == 0) return;
  struct cells cells;
  if (cells_open(&cells, work->schema->children[column], array, work->download)) {
    uint64_t hash = 0;
    for (int64_t row = 0; row < batch->length; row++) {
      hash = hash_append(hash, cell_key(&cells, batch->offset + row));
    }
    work->digests[number].hashes[column] = hash;
  } else {
    work->has_failed = true;
  }
  cells_close(&cells);
}

static bool schema_vet(const struct ArrowSchema *schema, struct failure *failure) {
  if (schema->n_children > MOST_COLUMNS) {
    return fail(failure, FAILURE_INPUT, "wrong result: too many columns");
  }
  for (int64_t i = 0; i < schema->n_children; i++) {
    const struct ArrowSchema *field = schema->children[i];
    if (layout_of(field->format) == LAYOUT_UNKNOWN) {
      return fail(failure, FAILURE_INPUT, "wrong result: column '%s' has Arrow's format '%s'",
                  field->name, field->format);
    }
    if (!schema_vet(field, failure)) return false;
  }
  return true;
}

bool table_digest_add_batches(struct table_digest *digest, const struct ArrowSchema *schema,
                              const struct ArrowArray *batches, size_t count, download_fn *download,
                              struct failure *failure) {
  if (!schema_vet(schema, failure)) return false;
  struct digesting work = {.schema = schema, .batches = batches, .download = download};
  work.digests = must_have(calloc(count + 1, sizeof *work.digests));
  parallel_for(count * schema->n_children, column_digest, &work);
  for (size_t i = 0; i < count; i++) {
    work.digests[i].rows = batches[i].length;
    table_digest_append(digest, &work.digests[i]);
  }
  free(work.digests);
  return !work.has_failed || fail(failure, FAILURE_IO, "cannot copy the table from the GPU");
}

static bool fail_as_stream(struct failure *failure, struct ArrowArrayStream *stream) {
  const char *message = stream->get_last_error(stream);
  return fail(failure, FAILURE_IO, "%s", message ? message : "the stream failed");
}

bool table_digest_add_stream(struct table_digest *digest, struct ArrowArrayStream *stream,
                             struct failure *failure) {
  struct ArrowSchema schema;
  if (stream->get_schema(stream, &schema) != 0) return fail_as_stream(failure, stream);
  struct ArrowArray batches[BATCHES_AT_ONCE];
  bool ok = true;
  for (size_t count = BATCHES_AT_ONCE; ok && count == BATCHES_AT_ONCE;) {
    for (count = 0; count < BATCHES_AT_ONCE; count++) {
      ok = stream->get_next(stream, &batches[count]) == 0 || fail_as_stream(failure, stream);
      if (!ok || !batches[count].release) break;
    }
    ok = ok && table_digest_add_batches(digest, &schema, batches, count, NULL, failure);
    for (size_t i = 0; i < count; i++) batches[i].release(&batches[i]);
  }
  schema.release(&schema);
  return ok;
}
