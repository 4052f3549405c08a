// Other programs that the benchmark runs: a command to its end, and a daemon beside it.
#pragma once

#include "tests/bench/bench.h"

// Runs a command with the file `input`, unless -1, as its stdin, and keeps its stdout as a string.
bool process_run(char *const *arguments, int input, char *printed, size_t room,
                 struct failure *failure);

// Starts the benchmark's daemon unless it still runs, and begins a new peak of its memory.
bool daemon_prepare(struct bench *bench, struct failure *failure);
void daemon_stop(struct daemon *daemon);

const char *daemon_socket(const struct daemon *daemon);
struct cleave_client *daemon_connect(const struct daemon *daemon, struct failure *failure);

// Its peak on the host, and what it now holds on the GPU. Both include its CUDA context.
void daemon_note_memory(const struct daemon *daemon, struct result *result);

// Passes on a client's error, and returns false.
bool fail_as_client(struct failure *failure, const struct cleave_error *error);
