// Runs the command, and judges how it ended.
#pragma once

#include "tests/socket/outcome.h"

struct ending command_run_on(const char *const *arguments, struct blob input);

// Runs a line of sh in `folder`, where `cleave` is the command.
struct ending shell_run(struct temp_path folder, const char *line);

// Requires success.
struct blob output_of(struct ending ending);

void assert_holds(struct blob text, const char *words);

// With one line on stderr, which holds the words.
void assert_fails(struct ending ending, int status, const char *words);
