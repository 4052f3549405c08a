// Reads the caller's structs, whichever version of the header they came from.
#pragma once

#include "client/include/cleave_shard.h"
#include "client/include/cleave_table.h"
#include "client/lib/client.h"

// `given` may be NULL for the default options.
bool options_import(const struct cleave_options *given, struct cleave_options *options,
                    struct cleave_error *error);
bool input_import(const struct cleave_input *given, struct cleave_input *input,
                  struct cleave_error *error);

// `given` may be NULL.
bool table_options_import(const struct cleave_table_options *given,
                          struct cleave_table_options *options, struct cleave_error *error);
bool shard_options_import(const struct cleave_shard_options *given,
                          struct cleave_shard_options *options, struct cleave_error *error);

// Holds only the options that were given, and points to the same bytes. The daemon checks them.
Cleave__Wire__Options options_to_wire(const struct cleave_options *options);

// Adds a table's options. Their lists lie in `*lists`, which is the caller's to free.
bool table_options_to_wire(const struct cleave_table_options *options, Cleave__Wire__Options *wire,
                           char **lists, struct cleave_error *error);

// A copy with bytes of its own, for cleave__wire__options__free_unpacked. NULL if memory runs out.
Cleave__Wire__Options *wire_options_copy(const Cleave__Wire__Options *options);

// Whether all of the job's output comes as batches of CLEAVE_STREAM_RESULT.
bool options_give_one_stream(const struct cleave_options *options);
