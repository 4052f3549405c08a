// libcleave: asks cleaved where the records in some data are, or runs a transducer over it.
//
//   struct cleave_error error;
//   struct cleave_client *client = cleave_connect(NULL, &error);
//   size_t count;
//   int64_t *offsets = cleave_offsets(client, CLEAVE_FD(fd), CLEAVE_OPTIONS(.format = "csv"),
//                                     &count, &error);
//
// A call that fails returns false, NULL or CLEAVE_FAILED and fills in `error`, which may be NULL.
// A client and all its handles are for one thread at a time. In the child of a fork they give an
// error, and may be closed without harm to the parent. Only shards and whole tables start threads.
#ifndef CLEAVE_H
#define CLEAVE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CLEAVE_VERSION "0.2.0"

// The version of the library that is loaded.
const char *cleave_version(void);

struct cleave_client;  // a connection to a daemon
struct cleave_job;
struct cleave_buffer;  // memory that the daemon holds for a client, on the host or the GPU

// Errors

// Later versions may add codes.
enum cleave_code {
  CLEAVE_OK = 0,
  CLEAVE_ERROR_INPUT = 1,        // the data is bad, or a value does not fit its width
  CLEAVE_ERROR_IO = 2,           // the input could not be read
  CLEAVE_ERROR_USAGE = 3,        // a bad argument, option or machine
  CLEAVE_ERROR_LIMIT = 4,        // a limit was passed, or memory ran out
  CLEAVE_ERROR_UNAVAILABLE = 5,  // no daemon, a lost daemon, or no such engine
  CLEAVE_ERROR_CANCELLED = 6,
  CLEAVE_ERROR_DEADLINE = 7,
  CLEAVE_ERROR_PROTOCOL = 8,
  CLEAVE_ERROR_WRITE = 9,  // a shard could not be written
};

// Why a record is bad. Later versions may add reasons.
enum cleave_reason {
  CLEAVE_REASON_NONE = 0,
  CLEAVE_REASON_UTF8 = 1,
  CLEAVE_REASON_SYNTAX = 2,
  CLEAVE_REASON_TRUNCATED = 3,
  CLEAVE_REASON_DEPTH = 4,
  CLEAVE_REASON_FIELDS = 5,
  CLEAVE_REASON_QUOTE = 6,
  CLEAVE_REASON_TYPE = 7,
};

// Its size never changes.
struct cleave_error {
  enum cleave_code code;
  enum cleave_reason reason;  // where a bad record failed the job
  int64_t position;           // in the input, or -1
  char message[496];          // one line that names the cause
};

// Connections

// Connects to `socket_path`, else $CLEAVE_SOCKET, else /run/cleave/cleaved.sock. If none was named
// and the last does not exist, it calls cleave_start.
struct cleave_client *cleave_connect(const char *socket_path, struct cleave_error *error);

// Starts a private daemon that ends with this client. The program is `daemon_path`, else
// $CLEAVE_DAEMON, else the cleaved beside this program, in the library's ../bin, or on $PATH.
// Its flags are the words of $CLEAVED_FLAGS.
struct cleave_client *cleave_start(const char *daemon_path, struct cleave_error *error);

// Also closes the client's jobs and buffers. Like the other closing calls, it accepts NULL.
void cleave_disconnect(struct cleave_client *client);

// What a job reads and computes

// An option of this type is not given while `data` is NULL.
struct cleave_bytes {
  const void *data;
  size_t size;
};

#define CLEAVE_LITERAL(text) ((struct cleave_bytes){"" text, sizeof(text) - 1})

enum cleave_input_kind {
  // A regular file from the descriptor's offset, which stays put, to its length at submission.
  // Anything else is read to its end. The caller may close the descriptor after cleave_submit.
  CLEAVE_INPUT_FD = 1,
  CLEAVE_INPUT_MEMORY = 2,  // must last until the job ends or is closed
  CLEAVE_INPUT_BUFFER = 3,  // its first `size` bytes
  // `size` paths, which the library opens a few at a time. They are read side by side, each with
  // its own compression and head, and delivered in order. Not for positions or transducers.
  CLEAVE_INPUT_FILES = 4,
};

struct cleave_input {
  size_t struct_size;
  enum cleave_input_kind kind;
  int fd;
  const void *data;
  struct cleave_buffer *buffer;
  uint64_t size;
  bool has_size;  // a descriptor that is no regular file gives exactly `size` bytes
  const char *const *paths;
  const char *const *names;  // or NULL: what stands for each path in messages, tables and formats
};

#define CLEAVE_INPUT(...) \
  (&(struct cleave_input){.struct_size = sizeof(struct cleave_input), __VA_ARGS__})
#define CLEAVE_FD(f) CLEAVE_INPUT(.kind = CLEAVE_INPUT_FD, .fd = (f))
#define CLEAVE_MEMORY(p, n) CLEAVE_INPUT(.kind = CLEAVE_INPUT_MEMORY, .data = (p), .size = (n))
#define CLEAVE_BUFFER(b, n) CLEAVE_INPUT(.kind = CLEAVE_INPUT_BUFFER, .buffer = (b), .size = (n))
#define CLEAVE_FILES(p, n) CLEAVE_INPUT(.kind = CLEAVE_INPUT_FILES, .paths = (p), .size = (n))

// A job's output is a stream of values, a stream of data, both, or only its report.
enum cleave_result {
  CLEAVE_OFFSETS = 0,  // values: each record's start, then the next one's or the input's end
  CLEAVE_SPANS = 1,    // values: pairs of start and end
  CLEAVE_COUNT = 2,    // the report's count
  CLEAVE_RECORDS = 3,  // data: the records; values: offsets into that batch's data, as in Arrow
  CLEAVE_PARTS = 4,    // values: the offsets of pieces, by `parts` or `part_size`
  CLEAVE_SUMMARY = 5,  // the report's summary of the range, for cleave_combine
  // These four run the machine as a transducer.
  CLEAVE_OUTPUT_BYTES = 6,    // data
  CLEAVE_OUTPUT_INDEXES = 7,  // values: the input position of each output byte
  CLEAVE_OUTPUT_BYTES_AND_INDEXES = 8,
  CLEAVE_OUTPUT_COUNT = 9,  // the report's count

  CLEAVE_CHECK = 10,  // values: each bad record's start; data: its reason. They fail no job.

  CLEAVE_TABLE = 11,   // data: typed columns, to read with cleave_table.h
  CLEAVE_SCHEMA = 12,  // likewise, but only their names and types

  CLEAVE_SHARDS = 13,  // files of whole records: see cleave_shard.h
};

enum cleave_engine { CLEAVE_ENGINE_AUTO = 0, CLEAVE_ENGINE_CPU = 1, CLEAVE_ENGINE_CUDA = 2 };
enum cleave_empty { CLEAVE_EMPTY_DEFAULT = 0, CLEAVE_EMPTY_KEEP = 1, CLEAVE_EMPTY_SKIP = 2 };
enum cleave_compression { CLEAVE_COMPRESSION_AUTO = 0, CLEAVE_COMPRESSION_NONE = 1 };

enum cleave_invalid {
  CLEAVE_INVALID_KEEP = 0,  // for a table, as CLEAVE_INVALID_FAIL
  CLEAVE_INVALID_FAIL = 1,
  CLEAVE_INVALID_SKIP = 2,
  CLEAVE_INVALID_NULL = 3,  // tables: skip, but a value that does not fit costs only its cell
};

enum cleave_quoting {
  CLEAVE_QUOTING_DEFAULT = 0,  // strict, or loose with a carry of release 0.1
  CLEAVE_QUOTING_STRICT = 1,
  CLEAVE_QUOTING_LINE = 2,
  CLEAVE_QUOTING_LOOSE = 3,
};

#define CLEAVE_TO_END UINT64_MAX

struct cleave_range {
  uint64_t offset, size;  // the size may be CLEAVE_TO_END
};

struct cleave_virtual_range {
  uint64_t begin, end;  // BGZF virtual offsets; the end may be CLEAVE_TO_END
};

// Buffers for a job's whole output, each filled from its start. They stay the caller's to close.
struct cleave_output {
  struct cleave_buffer *data, *values;
};

// Told the exact sizes in bytes, it sets a buffer for each that is not 0, or returns false to
// cancel the job. It runs inside cleave_next, and may create buffers.
typedef bool cleave_supply_fn(void *context, uint64_t data_size, uint64_t values_size,
                              struct cleave_output *output);

// Zero is each member's default. Those without a comment are the command's flags of that name.
// The library keeps `deadline_ms` too, so it holds even if the daemon does not answer.
// Nothing that the members point to is needed after cleave_submit, but buffers and the context.
struct cleave_options {
  size_t struct_size;
  enum cleave_result result;
  enum cleave_engine engine;
  enum cleave_empty empty;
  enum cleave_invalid invalid;
  enum cleave_compression compression;
  uint32_t lines_per_record, fields, offset_width;
  uint64_t skip_lines, part_size, parts, max_record_size, chunk_size, deadline_ms;

  bool overlapping, strip, header;
  bool rejects;   // also deliver CLEAVE_STREAM_REJECTS, and when skipping CLEAVE_STREAM_FAULTS
  bool more;      // transduce: another piece follows, so report a carry and do not end the input
  bool progress;  // also deliver batches that hold nothing but a position

  const char *format, *encoding;
  const char *machine;               // the name of a built-in machine
  struct cleave_bytes machine_text;  // the content of a machine file
  struct cleave_bytes delimiter, starts_with, ends_with, comment, separator, escape;
  struct cleave_bytes quote;  // empty for none

  const struct cleave_range *range;
  const struct cleave_virtual_range *virtual_range;
  struct cleave_bytes carry;  // the range's, from cleave_combine, or the last piece's

  struct cleave_output output;  // in place of batches
  cleave_supply_fn *supply;     // in place of batches: count first, then ask for buffers
  void *context;                // for `supply`, and for the report

  // The input's, which is never opened. Its ending can stand for `format`, and it fills a table's
  // source column. Each of CLEAVE_INPUT_FILES has its own instead.
  const char *name;
  const char *path;  // JSON: the records are the elements of the array under these keys, as "a.b"
  struct cleave_bytes quote_escape;
  enum cleave_quoting quoting;
  bool skip_spaces, one_line;
  bool explain;  // also deliver CLEAVE_STREAM_DETAILS

  const struct cleave_table_options *table;  // see cleave_table.h
  const struct cleave_shard_options *shard;  // see cleave_shard.h
};

#define CLEAVE_OPTIONS(...) \
  (&(struct cleave_options){.struct_size = sizeof(struct cleave_options), __VA_ARGS__})

// Jobs

// Runs a job for offsets, spans, parts or indexes, and returns all `*count` values, for the caller
// to free. N records give N + 1 offsets, and none give none. `options` may be NULL.
int64_t *cleave_offsets(struct cleave_client *client, const struct cleave_input *input,
                        const struct cleave_options *options, size_t *count,
                        struct cleave_error *error);

// Starts a job. Many can run on one client. Bad options show as the job's failure.
struct cleave_job *cleave_submit(struct cleave_client *client, const struct cleave_input *input,
                                 const struct cleave_options *options, struct cleave_error *error);

// Each stream is in order, but they keep no order among themselves.
enum cleave_stream {
  CLEAVE_STREAM_RESULT = 0,   // the only one, unless the job asks for rejects or explanations
  CLEAVE_STREAM_FAULTS = 1,   // why records were skipped, as in CLEAVE_CHECK
  CLEAVE_STREAM_REJECTS = 2,  // the bad records, never stripped, as in CLEAVE_RECORDS
  CLEAVE_STREAM_DETAILS = 3,  // for each bad record "LINE: reason: detail", likewise
};

// A piece of the output. The library owns this struct and the report, and may add to their ends.
struct cleave_batch {
  const uint8_t *data;
  size_t data_size;
  const void *values;  // int64_t, or int32_t where value_width is 4
  size_t value_count;
  uint32_t value_width;
  enum cleave_stream stream;
  uint64_t position;         // how far the input has been read
  bool unfinished;           // the last record goes on in the stream's next batch that has records
  int64_t unfinished_start;  // that record's position in the input, or -1 where it is not known
  struct cleave_bytes joined;  // see cleave_join; `data` is NULL where there is none

  // With CLEAVE_INPUT_FILES. Positions count in that file, and no batch has parts of two.
  size_t file;     // the index of its path
  bool ends_file;  // an empty batch, that file's last. A table has one only with `rejects`
};

static inline int64_t cleave_value(const struct cleave_batch *batch, size_t i) {
  if (batch->value_width == 4) return ((const int32_t *)batch->values)[i];
  return ((const int64_t *)batch->values)[i];
}

enum cleave_step {
  CLEAVE_FAILED = -1,  // the output so far is right, but not all
  CLEAVE_DONE = 0,     // the only sign of success
  CLEAVE_BATCH = 1,
  CLEAVE_AGAIN = 2,  // the time ran out
};

#define CLEAVE_FOREVER (-1)

// Gives the job's next batch, or its end. While it waits it feeds the inputs of all jobs.
enum cleave_step cleave_next(struct cleave_job *job, int timeout_ms,
                             const struct cleave_batch **batch, struct cleave_error *error);

// Leaves a batch of records with whole ones only. Call it on each batch of a stream, in order. An
// unfinished record is cut off and copied, and becomes the `joined` of the batch that it ends in.
// There it goes before the others, which stay where they are: their offsets then start above 0.
//
// A record of more than `limit` bytes fails the call and the job. The batch then holds the records
// in front of it. A `limit` of 0 stands for the job's max_record_size.
bool cleave_join(const struct cleave_batch *batch, uint64_t limit, struct cleave_error *error);

// Gives a batch back, in any order. A job whose batches are all held waits for one.
void cleave_release(const struct cleave_batch *batch);

// Waits for the end of a job and drops its batches: for counts, summaries and output to buffers.
bool cleave_finish(struct cleave_job *job, struct cleave_error *error);

// Asks the job to stop. It then fails with CLEAVE_ERROR_CANCELLED, unless it was already over.
void cleave_cancel(struct cleave_job *job);

// Cancels the job if it still runs, and releases its batches.
void cleave_job_close(struct cleave_job *job);

// How CSV is read, whether the options or the input said so. Fit for the options of that name.
struct cleave_dialect {
  struct cleave_bytes separator, quote, quote_escape;
  bool skip_spaces;
};

struct cleave_report {
  void *context;  // from the options

  // Set by the time of the first batch.
  enum cleave_engine engine;
  bool file_positions;      // false where positions count decompressed or decoded bytes
  int64_t input_size;       // or -1 where it is not known
  const char *compression;  // "none", "gzip", "bgzf", "zstd", "xz" or "bzip2"
  const char *warning;      // or NULL; a line for each, and a table may add more until its end
  struct cleave_bytes header;
  int separator;  // or -1, also where it has several bytes: see `dialect`
  uint32_t fields;

  // Set at the end.
  uint64_t input_bytes;
  uint64_t count;      // of records, rows, parts or a transducer's output bytes
  uint64_t bad_count;  // of records that a check found, or that were skipped
  uint64_t data_size, value_count, nanoseconds;
  struct cleave_bytes summary, carry;  // versioned bytes, fit to store or send to another host

  // Set by the time of the first batch.
  const char *format;    // NULL where a machine runs
  const char *encoding;  // that the input is decoded from, or NULL
  struct cleave_dialect dialect;
  uint32_t title_rows;  // passed over in front of the header

  uint64_t nulled_count;    // set at the end: of values that CLEAVE_INVALID_NULL made nulls
  uint64_t replaced_count;  // likewise: of halves of surrogate pairs in JSON that became U+FFFD
};

// It lasts until the job is closed.
const struct cleave_report *cleave_job_report(const struct cleave_job *job);

// With CLEAVE_INPUT_FILES the job's report has the sums of all files, and the head of the first.
// This is the report of the last batch's file, or else NULL. It lasts until the next cleave_next.
const struct cleave_report *cleave_file_report(const struct cleave_job *job);

// The command's word for a reason that this job gave, even one that is newer than this header.
const char *cleave_reason_name(const struct cleave_job *job, enum cleave_reason reason);

// Sets `*job` to one for which cleave_next has news, or to NULL if the time runs out or no job is
// left to wait for. Jobs take turns. If the daemon is lost, the news is each job's failure.
bool cleave_wait(struct cleave_client *client, int timeout_ms, struct cleave_job **job,
                 struct cleave_error *error);

// A descriptor that polls as readable while cleave_wait has work to do, or -1. The client owns it.
int cleave_poll_fd(struct cleave_client *client, struct cleave_error *error);

// From the summaries of adjoining ranges, in order from offset 0, makes `count + 1` carries: one
// for each range, and one for what follows them. They are one block, for the caller to free.
struct cleave_bytes *cleave_combine(const struct cleave_bytes *summaries, size_t count,
                                    struct cleave_error *error);

// Buffers

enum cleave_place { CLEAVE_ON_HOST = 0, CLEAVE_ON_GPU = 1 };

// A new buffer holds zeros.
struct cleave_buffer *cleave_buffer_create(struct cleave_client *client, uint64_t size,
                                           enum cleave_place place, struct cleave_error *error);

// A host buffer's bytes, to read and write between jobs. NULL for a buffer on the GPU or of size 0.
void *cleave_buffer_data(const struct cleave_buffer *buffer);
uint64_t cleave_buffer_size(const struct cleave_buffer *buffer);

// Fills a buffer from its start with the whole of an input, and sets `*size` to how many bytes that
// was. An input that does not fit is an error. `options` may be NULL, or say how to read the input:
// its compression, encoding, virtual range and deadline.
bool cleave_buffer_load(struct cleave_buffer *buffer, const struct cleave_input *input,
                        const struct cleave_options *options, uint64_t *size,
                        struct cleave_error *error);

// Copies between two buffers of one client, wherever they are, and waits for that.
bool cleave_buffer_copy(struct cleave_buffer *to, uint64_t to_offset, struct cleave_buffer *from,
                        uint64_t from_offset, uint64_t size, struct cleave_error *error);

// Jobs that use the buffer go on.
void cleave_buffer_close(struct cleave_buffer *buffer);

// Questions. Each answer is text, for the caller to free.

enum cleave_status_style {
  CLEAVE_STATUS_PLAIN = 0,
  CLEAVE_STATUS_JSON = 1,
  CLEAVE_STATUS_PROMETHEUS = 2,
};

char *cleave_status(struct cleave_client *client, enum cleave_status_style style,
                    struct cleave_error *error);

enum cleave_machine_action {
  CLEAVE_MACHINE_LIST = 0,  // the built-in machines
  CLEAVE_MACHINE_SHOW = 1,  // the rules of the one that `options` names
  CLEAVE_MACHINE_DOT = 2,   // the same, for Graphviz
};

char *cleave_machine(struct cleave_client *client, enum cleave_machine_action action,
                     const struct cleave_options *options, struct cleave_error *error);

#ifdef __cplusplus
}
#endif

#endif
