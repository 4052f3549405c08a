// The daemon's log: one line an event on stderr, which suits the journal.
#pragma once

void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Replaces control bytes, so that a user's text cannot forge a line or drive a terminal.
void text_make_printable(char *text);
