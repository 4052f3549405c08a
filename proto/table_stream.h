// The data of a table job's result stream: a schema, and then batches of rows.
//
// Each is a message, which begins a Batch of the protocol and may go on in later ones. No Batch has
// bytes of two messages. Numbers are little-endian. Fields are listed flat, each in front of its
// children, so that no reader needs recursion to find a message's end.
//
//   schema  the header; a uint32_t for each field, its number of children; for each field its name,
//           its type as --schema prints it, and its format in Arrow's C data interface; a warning,
//           which may be empty. Each text is UTF-8, and ends with a NUL.
//   batch   the header; a table_array for each field; and the body, unless that is on the GPU.
//
// A job with `whole` may send a second schema, which voids all messages in front of it.
#pragma once

#include <stdint.h>

#define TABLE_TOO_LARGE_MESSAGE                                                                    \
  "the whole table does not fit on the GPU; take it in batches, as scan_csv and scan_json do, or " \
  "take fewer columns"

enum table_message_kind { TABLE_SCHEMA = 1, TABLE_BATCH = 2 };

// With TABLE_LAST_USE, no later message names this one's GPU memory.
enum table_message_flag { TABLE_LAST_USE = 1 };

struct table_header {
  uint64_t size;  // of the message, with this header
  uint32_t kind, flags;
  uint64_t field_count;
  uint64_t rows, body_size;
  uint64_t gpu_memory;  // the `part` of a Memory that came earlier, or 0
  uint64_t gpu_offset;  // of the body in that
  uint64_t reserved;
};

// Its offset counts from the body's start, and is a multiple of 16, or on the GPU of 64. Zeros fill
// the body up to the next multiple. A buffer that is absent has a size of 0.
struct table_buffer {
  uint64_t offset, size;
};

// Arrow's buffers for the field's type, in Arrow's order. With no nulls, the first is absent.
struct table_array {
  uint64_t length, null_count;
  struct table_buffer buffers[3];
};
