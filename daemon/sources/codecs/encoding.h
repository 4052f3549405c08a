// The reader that turns text into UTF-8, through iconv.
#pragma once

#include "daemon/sources/window.h"

// Once it is done, the new reader has taken over what `window` held and read from, and `window`
// reads from `*reader`. Nothing may have been dropped from it. `name` must outlive the reader.
enum progress encoding_open(struct window *window, const char *name, struct reader **reader,
                            struct failure *failure);
