// A table's schema in the metadata of Arrow's IPC formats.
#pragma once

#include "client/cli/table/flatbuffer.h"
#include "client/include/cleave_arrow.h"

// `schema` is a struct with a child for each column, and has passed arrow_schema_check.
void ipc_schema_add(struct flatbuffer *buffer, size_t link, const struct ArrowSchema *schema);
