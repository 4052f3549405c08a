// The report of a job for many files, from those of their own jobs.
#pragma once

#include "client/lib/job.h"

// Copies what the first file's head has said.
void report_take_head(struct cleave_job *set, const struct cleave_job *file);

void report_add_totals(struct cleave_report *sum, const struct cleave_report *file);
void report_clear_totals(struct cleave_report *sum);

// Each line gets the path in front. Past a few lines in all, the rest are left out.
void report_add_warnings(struct cleave_job *set, const char *path, const char *lines);
