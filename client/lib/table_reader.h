// Puts the messages of proto/table_stream.h together from a table job's batches.
#pragma once

#include "client/lib/copier.h"
#include "client/lib/job.h"
#include "client/lib/table_value.h"

// Where a message's bytes go: first its head, then its body.
struct table_message {
  struct table_header header;
  uint64_t received;        // of `header.size`; 0 between messages
  uint64_t head_size;       // with the header
  uint8_t *schema_bytes;    // all of a schema
  struct table_rows *rows;  // or else these, with the rest of the head
};

struct table_reader {
  bool whole, on_gpu;
  struct table_schema *schema;  // the last one, or NULL
  struct table_message message;
  LIST_HEAD(, table_part) parts;  // GPU memory that later messages may name
  struct block_pool pool;         // for a whole table
  struct table_value *kept;       // the rows that table_reader_keep has put aside, or NULL
  struct copier *copier;          // for a whole table on the host, until it is taken; or NULL
  struct cleave_error error;      // after which no batch is read
};

// How the body of a message comes out of its batch.
struct table_taking {
  bool may_borrow;       // rows may point into the batch,
  struct block *lender;  // which this keeps, or else the caller
  bool may_defer;        // the copier may take over the batch,
  bool is_deferred;      // and has done so
};

// Makes the job one for a table.
bool table_reader_open(struct cleave_job *job, const struct cleave_table_options *options,
                       struct cleave_error *error);

// The pool for a copy of the batch, if a whole table can keep its rows there. Else, or with no
// reader, NULL: what lies in the pool stays for as long as its neighbours do.
struct block_pool *table_reader_pool_for(struct table_reader *reader,
                                         const struct cleave_batch *batch);

// Frees all rows and threads that the job still holds. No batch may be read afterwards.
void table_reader_drop_rows(struct table_reader *reader);

// Accepts NULL.
void table_reader_close(struct table_reader *reader);

// Maps a part of the table on the GPU. The job, which may be one file's, fails if that does, or if
// a whole table of many files would pass `quota`.
void table_reader_add_part(struct cleave_job *job, uint64_t id, const struct gpu_export *memory,
                           uint64_t quota);

// Unmaps the parts of one file's job, unless its owner has got a batch that may name them.
void table_reader_forget(const struct cleave_job *inner);

// As cleave_table_read, but it puts the rows aside.
enum cleave_table_step table_reader_keep(const struct cleave_batch *batch,
                                         struct table_taking *taking, struct cleave_error *error);

// Hands over the schema and the rows that were put aside since the last call.
struct table_value *table_reader_take(struct table_reader *reader, struct cleave_error *error);

// Whether a job that has succeeded has also sent all of a table.
bool table_reader_is_complete(const struct table_reader *reader, struct cleave_error *error);
