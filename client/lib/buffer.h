// Buffers, as the rest of the library names them to the daemon.
#pragma once

#include "client/lib/client.h"

// Fails for NULL, and for another client's buffer.
bool buffer_identify(const struct cleave_client *client, const struct cleave_buffer *buffer,
                     uint64_t *id, struct cleave_error *error);

bool output_to_wire(const struct cleave_client *client, const struct cleave_output *output,
                    Cleave__Wire__Supply *wire, struct cleave_error *error);

// Frees the buffer with no word to the daemon.
void buffer_destroy(struct cleave_buffer *buffer);

// Has the daemon free the buffer with this id. It ignores any other id.
void buffer_give_back(struct cleave_client *client, uint64_t id);
