// Every kind of job over one text, with what each gives while that text is undamaged.
#pragma once

#include "tests/socket/outcome.h"
#include "tests/support/random.h"

// The checks come first.
enum { CHECK_TRIALS = 8, TRIALS = 28 };

// CSV in UTF-8, with a header, line ends in quotes, and a few rows that lack a field.
struct blob trial_text(struct random *random, size_t size);

struct trial {
  size_t index;
  struct cleave_options options;
  struct cleave_range range;
  bool counts_first;  // so it takes no pipe
  struct outcome right;

  // If the caller sets this, the input is a file, and it is called once while the job is under way.
  void (*meddle)(int fd);

  int fd;
  struct cleave_output output;
};

bool trial_has_range(size_t index);

// `input` is the undamaged text of that size, packed or not. A range is the text's middle half.
void trial_start(struct trial *trial, size_t index, struct blob input, size_t text_size);

struct outcome trial_run(struct trial *trial, struct blob input, enum route route);

// The outcome must be the right one, or a failure that blames the input. Gives whether it failed.
// With `delivers_no_damage`, what came before a failure must be how the right outcome begins.
bool trial_judge(const struct trial *trial, const struct outcome *outcome, bool delivers_no_damage);
