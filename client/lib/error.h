// Fills in errors. Each function accepts NULL for the error, and returns false.
#pragma once

#include "client/include/cleave.h"

// Control characters are escaped, so that the message stays one line whatever it quotes. A
// message that is too long loses its middle, as the cause and the advice are at its end.
bool error_set(struct cleave_error *error, enum cleave_code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

bool error_copy(struct cleave_error *error, const struct cleave_error *from);
bool error_no_memory(struct cleave_error *error);

// Whether error_no_memory filled in this one, which must not be NULL.
bool error_is_no_memory(const struct cleave_error *error);

// Arrow's consumers choose their kind of exception by this. The error must not be NULL.
int error_to_errno(const struct cleave_error *error);

enum { MAX_ESCAPED_SIZE = 4 };  // of one byte

// Copies text with its control characters as \xHH, and adds a NUL. Returns where that is.
char *text_escape(char *to, const char *text, size_t size);
