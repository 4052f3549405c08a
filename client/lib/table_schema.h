// A table's fields, from the schema message of proto/table_stream.h. It never changes, and any
// thread may hold or drop it.
#pragma once

#include <stdatomic.h>

#include "client/include/cleave_table.h"
#include "client/lib/error.h"
#include "proto/table_stream.h"

// A node of the tree. The nodes lie flat, each in front of its children, and node 0 is the struct
// of all columns. So node i + 1 is the wire's field i.
struct table_field {
  const char *name, *type, *format;
  uint32_t buffer_count;
  uint32_t bits;     // of each item in the second buffer, or 0 where that is not known
  bool has_offsets;  // that buffer has one more item than the array
  size_t parent, child_count;
  size_t first_child;  // in `children`
};

struct table_schema {
  atomic_size_t references;
  uint8_t *message;  // which holds the texts
  const char *warning;
  size_t *children;  // every node but the first, with siblings side by side
  size_t node_count;
  struct table_field nodes[];
};

// Takes over a whole message from malloc, even if it fails.
struct table_schema *table_schema_parse(uint8_t *message, struct cleave_error *error);

// Both accept NULL.
struct table_schema *table_schema_retain(struct table_schema *schema);
void table_schema_drop(struct table_schema *schema);

// NULL past the last one.
const struct table_field *table_schema_column(const struct table_schema *schema, size_t column);

bool table_schema_export(struct table_schema *schema, struct ArrowSchema *out,
                         struct cleave_error *error);

// Says that the daemon sent `what`, and returns false.
bool table_refuse(struct cleave_error *error, const char *what);
