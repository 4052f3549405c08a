// Tables as Arrow's streams, for the host and for devices.
#pragma once

#include "client/lib/table_value.h"

// Where a stream's rows come from, once those of its first table are given. Starts as zeros.
struct table_source {
  // Sets `*table` to a reference to the next rows. At the end it leaves that NULL, and sets the
  // error, whose code is CLEAVE_OK after a success.
  void (*next)(void *context, struct table_value **table, struct cleave_error *error);
  void (*close)(void *context);
  void *context;
};

// `first` may be NULL, and stays the caller's. On success the stream takes over the source.
bool table_export_stream(struct table_value *first, struct table_source source,
                         struct ArrowArrayStream *out, struct cleave_error *error);
bool table_export_device_stream(struct table_value *first, struct table_source source, bool on_gpu,
                                struct ArrowDeviceArrayStream *out, struct cleave_error *error);

// cleave_arrow_stream for a table job.
bool table_export_job(struct cleave_job *job, struct ArrowArrayStream *out,
                      struct cleave_error *error);
