// One batch of a table's rows. Once it is filled it never changes, and any thread may hold or drop
// it.
#pragma once

#include "client/lib/block.h"
#include "client/lib/table_schema.h"

struct table_rows {
  atomic_size_t references;
  struct table_schema *schema;
  struct block *block;  // that holds the body, or NULL where that is only borrowed
  uint8_t *body;
  uint64_t length, body_size;
  struct table_array arrays[];  // for each node but the first
};

// The caller fills in the arrays, the block and the body.
struct table_rows *table_rows_create(struct table_schema *schema, const struct table_header *header,
                                     struct cleave_error *error);

// Whether each buffer lies inside the body, and is as large as its array needs. It reads no buffer.
bool table_rows_are_sound(const struct table_rows *rows);

// Accepts NULL.
void table_rows_drop(struct table_rows *rows);

bool table_rows_export(struct table_rows *rows, struct ArrowDeviceArray *out,
                       struct cleave_error *error);
