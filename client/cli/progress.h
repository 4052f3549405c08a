// What the command tells a person on stderr: progress, notes and statistics.
#pragma once

#include "client/include/cleave.h"

enum { PROGRESS_INTERVAL_MS = 200 };

// One line of stderr, after the program's name and `subject`, which may be NULL.
void stderr_say(const char *subject, const char *text);

double clock_seconds(void);

// A line on a terminal that is drawn again and again. Short jobs never show it.
struct progress {
  bool enabled, shown;
  double started, next_draw;  // in seconds
  uint64_t position;
};

struct progress progress_start(bool enabled);
void progress_draw(struct progress *progress, const struct cleave_report *report);
void progress_erase(struct progress *progress);

// `unit` is what the report counts.
void stats_print(const struct cleave_report *report, const char *unit);
