// A job's records for Arrow, through its C Data and C Stream interfaces. It needs no Arrow library.
//
//   struct cleave_job *job = cleave_submit(
//       client, CLEAVE_FD(fd), CLEAVE_OPTIONS(.result = CLEAVE_RECORDS, .format = "csv"), &error);
//   struct ArrowArrayStream stream;
//   if (job && cleave_arrow_stream(job, &stream, &error)) consume(&stream);
//
// The job must be one for CLEAVE_RECORDS in batches, without `rejects` or `explain`, and not yet
// read from. Each array holds whole records and owns its memory: it can outlive the job and the
// client, and any thread may release it. A record longer than the job's `max_record_size` is an
// error.
#ifndef CLEAVE_ARROW_H
#define CLEAVE_ARROW_H

#include "cleave.h"

#ifdef __cplusplus
extern "C" {
#endif

// Arrow's specification fixes these structs and their guards, so they mix with Arrow's own headers.
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char *format;
  const char *name;
  const char *metadata;
  int64_t flags;
  int64_t n_children;
  struct ArrowSchema **children;
  struct ArrowSchema *dictionary;
  void (*release)(struct ArrowSchema *);
  void *private_data;
};

struct ArrowArray {
  int64_t length;
  int64_t null_count;
  int64_t offset;
  int64_t n_buffers;
  int64_t n_children;
  const void **buffers;
  struct ArrowArray **children;
  struct ArrowArray *dictionary;
  void (*release)(struct ArrowArray *);
  void *private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
  int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
  int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
  const char *(*get_last_error)(struct ArrowArrayStream *);
  void (*release)(struct ArrowArrayStream *);
  void *private_data;
};

#endif

// Makes a stream of tables with one large_binary column, "record". If the job fails, the stream
// gives the records in front of the fault, and then an error with the job's message.
//
// It also takes a CLEAVE_TABLE or CLEAVE_SCHEMA job, and then has that table's columns: see
// cleave_table.h. With `whole`, the stream's first call waits for all rows, and a failed job gives
// none.
//
// On success the stream takes the job, and closes it when released. Its calls, release included,
// are uses of the client, and so for one thread at a time. If the job or the client is closed
// first, the stream gives an error, and can still be released.
bool cleave_arrow_stream(struct cleave_job *job, struct ArrowArrayStream *stream,
                         struct cleave_error *error);

// Waits for the end of the job, and gives all its records as one large_binary array. The job stays
// the caller's to close.
bool cleave_arrow_array(struct cleave_job *job, struct ArrowSchema *schema,
                        struct ArrowArray *array, struct cleave_error *error);

#ifdef __cplusplus
}
#endif

#endif
