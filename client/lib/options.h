// Reads the caller's structs, whichever version of the header they came from.
#pragma once

#include "client/lib/client.h"

// `given` may be NULL for the default options.
bool options_import(const struct cleave_options *given, struct cleave_options *options,
                    struct cleave_error *error);
bool input_import(const struct cleave_input *given, struct cleave_input *input,
                  struct cleave_error *error);

// Holds only the options that were given, and points to the same bytes. The daemon checks them.
Cleave__Wire__Options options_to_wire(const struct cleave_options *options);

// Whether all of the job's output comes as batches of CLEAVE_STREAM_RESULT.
bool options_give_one_stream(const struct cleave_options *options);
