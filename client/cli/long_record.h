// The error for a record that the command cannot hold back.
#pragma once

#include "client/cli/records.h"

// Names the writer's next record: by its line if the input can be read again, else by its number.
// `report` is that of the job which gave the record, and `error` comes in as cleave_join set it.
void long_record_blame(const struct record_writer *writer, const struct cleave_options *options,
                       const struct cleave_report *report, struct cleave_client *client, int fd,
                       struct cleave_error *error);
