// Tells a format by a file's name.
#pragma once

// In any letter case, and under a compression suffix. NULL if the name does not tell.
const char *format_by_name(const char *name);
