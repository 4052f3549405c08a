// Every kind of job over a text, with what each gives while that text is undamaged.
#pragma once

#include "tests/socket/outcome.h"
#include "tests/support/random.h"

// The checks come first, and the tables of JSON last.
enum { CHECK_TRIALS = 8, CSV_TRIALS = 28, TRIALS = 31 };

// The trials that take one text, which is UTF-8 and has a few bad records.
struct trial_group {
  size_t begin, end;
  struct blob (*text)(struct random *random, size_t size);
};

enum { GROUP_CSV, GROUP_JSON, GROUP_COUNT };

extern const struct trial_group TRIAL_GROUPS[GROUP_COUNT];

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
