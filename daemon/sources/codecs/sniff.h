// What the first bytes of the content, after any decompression, show it to be.
//
// These take nothing from the window, and wait for a byte only while it could change the answer.
#pragma once

#include "daemon/sources/window.h"

// Fails if the content is an archive, Parquet, or compressed. `outer` names the compression that
// it came out of, or is NULL.
enum progress sniff_refuse_packed(struct window *window, const char *outer,
                                  struct failure *failure);

// Gives "UTF-16" or "UTF-32" if the content begins with such a byte-order mark, or else NULL.
enum progress sniff_encoding(struct window *window, const char **encoding, struct failure *failure);
