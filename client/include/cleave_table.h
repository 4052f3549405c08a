// Tables: typed Arrow columns, on the host or the GPU. It needs no Arrow or CUDA library.
//
//   struct cleave_job *job = cleave_submit(
//       client, CLEAVE_FD(fd),
//       CLEAVE_OPTIONS(.result = CLEAVE_TABLE,
//                      .table = CLEAVE_TABLE_OPTIONS(.types = CLEAVE_LIST("zip", "string"))),
//       &error);
//   struct ArrowArrayStream stream;
//   if (job && cleave_arrow_stream(job, &stream, &error)) consume(&stream);
//
// Rows come as struct arrays with a child for each column. Schemas and arrays own their memory:
// they can outlive the job, the client and the daemon, any thread may release them, and their
// children may be moved out.
#ifndef CLEAVE_TABLE_H
#define CLEAVE_TABLE_H

#include "cleave_arrow.h"

#ifdef __cplusplus
extern "C" {
#endif

// Zero is each member's default. Those without a comment are the command's flags of that name.
// A list ends with NULL.
struct cleave_table_options {
  size_t struct_size;
  enum cleave_place place;  // where the arrays' buffers are
  // The caller keeps all rows. The daemon may then guess the types and read the input only once.
  // If the guess was wrong, it starts over with a second schema.
  bool whole;
  bool only_json;  // with no `format`: the input is JSON of some kind, whatever its name
  bool no_header, pad, thousands;
  // The opposite of `thousands`: "1,200.5" makes an inferred column text. With neither, that
  // depends on the column's other values, so ranges of one input could disagree.
  bool no_groups;
  const char *const *columns, *const *names;
  const char *const *types;  // a name, its type, a name, its type and so on
  const char *const *nulls;  // the texts of --null
  const char *decimal, *date_order, *date_format, *source_column;
};

#define CLEAVE_TABLE_OPTIONS(...) \
  (&(struct cleave_table_options){.struct_size = sizeof(struct cleave_table_options), __VA_ARGS__})
#define CLEAVE_LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

// Arrow's specification fixes these structs and their guards, so they mix with Arrow's own headers.
#ifndef ARROW_C_DEVICE_DATA_INTERFACE
#define ARROW_C_DEVICE_DATA_INTERFACE

typedef int32_t ArrowDeviceType;

#define ARROW_DEVICE_CPU 1
#define ARROW_DEVICE_CUDA 2
#define ARROW_DEVICE_CUDA_HOST 3
#define ARROW_DEVICE_OPENCL 4
#define ARROW_DEVICE_VULKAN 7
#define ARROW_DEVICE_METAL 8
#define ARROW_DEVICE_VPI 9
#define ARROW_DEVICE_ROCM 10
#define ARROW_DEVICE_ROCM_HOST 11
#define ARROW_DEVICE_EXT_DEV 12
#define ARROW_DEVICE_CUDA_MANAGED 13
#define ARROW_DEVICE_ONEAPI 14
#define ARROW_DEVICE_WEBGPU 15
#define ARROW_DEVICE_HEXAGON 16

struct ArrowDeviceArray {
  struct ArrowArray array;
  int64_t device_id;
  ArrowDeviceType device_type;
  void *sync_event;
  int64_t reserved[3];
};

#endif

#ifndef ARROW_C_DEVICE_STREAM_INTERFACE
#define ARROW_C_DEVICE_STREAM_INTERFACE

struct ArrowDeviceArrayStream {
  ArrowDeviceType device_type;
  int (*get_schema)(struct ArrowDeviceArrayStream *, struct ArrowSchema *out);
  int (*get_next)(struct ArrowDeviceArrayStream *, struct ArrowDeviceArray *out);
  const char *(*get_last_error)(struct ArrowDeviceArrayStream *);
  void (*release)(struct ArrowDeviceArrayStream *);
  void *private_data;
};

#endif

// As cleave_arrow_stream, for a CLEAVE_TABLE job in either place. On the GPU an array has this
// process's number for the device, and its `sync_event` points to a cudaEvent_t.
bool cleave_arrow_device_stream(struct cleave_job *job, struct ArrowDeviceArrayStream *stream,
                                struct cleave_error *error);

// Batch by batch, for a caller that also reads rejects or progress, or has many jobs at once

enum cleave_table_step {
  CLEAVE_TABLE_FAILED = -1,  // and so has the job
  CLEAVE_TABLE_NOTHING = 0,  // the batch is of another stream, or only a piece
  CLEAVE_TABLE_SCHEMA = 1,   // it comes first; a second one voids all rows in front of it
  CLEAVE_TABLE_ROWS = 2,     // `*rows` is set, and the caller's to release
};

enum cleave_table_memory {
  CLEAVE_TABLE_OWN = 0,
  CLEAVE_TABLE_BORROW = 1,  // saves a copy: the rows can be read only until the batch is released
};

// Call it on each batch of a CLEAVE_TABLE or CLEAVE_SCHEMA job, in order, and release that batch
// before you wait for many more. On the host, `rows->array` is a plain ArrowArray.
enum cleave_table_step cleave_table_read(const struct cleave_batch *batch,
                                         enum cleave_table_memory memory,
                                         struct ArrowDeviceArray *rows, struct cleave_error *error);

// The last schema that was read from the job: a struct with a child for each column.
bool cleave_table_schema(const struct cleave_job *job, struct ArrowSchema *schema,
                         struct cleave_error *error);

// A column's type in that schema, as --schema prints it, or NULL past the last column. It lasts
// until the next schema, or until the job is closed.
const char *cleave_table_type(const struct cleave_job *job, size_t column);

#ifdef __cplusplus
}
#endif

#endif
