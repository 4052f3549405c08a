// A schema with batches of rows: a whole table, or as much of one as has come. Once it is shared it
// never changes, and any thread may hold or drop it.
#pragma once

#include "client/lib/table_rows.h"

struct table_value {
  uint64_t length, column_count, size;  // first, for the Python package; the size is in bytes
  atomic_size_t references;
  struct table_schema *schema;
  bool on_gpu;
  struct table_rows **batches;
  size_t batch_count, batch_room;
};

struct table_value *table_value_create(struct table_schema *schema, bool on_gpu,
                                       struct cleave_error *error);

// Takes over the rows, even if it fails.
bool table_value_add(struct table_value *table, struct table_rows *rows,
                     struct cleave_error *error);

struct table_value *table_value_retain(struct table_value *table);

// Accepts NULL.
void table_value_drop(struct table_value *table);

// A copy of the values of a column of whole bytes, end to end, where the table is. Nulls have no
// place in that, and are an error.
struct block *table_value_gather(const struct table_value *table, size_t column,
                                 struct cleave_error *error);

// A copy on the host of a table on the GPU.
struct table_value *table_value_download(const struct table_value *table,
                                         struct cleave_error *error);
