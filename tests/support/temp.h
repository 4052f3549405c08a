// Temporary files. All are removed when the test program ends, whether or not it passed.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Short enough for a Unix socket's address.
struct temp_path {
  char text[100];
};

// A new, empty directory.
struct temp_path temp_directory(void);

// A path that ends in `name`, in a new directory. Nothing is there yet.
struct temp_path temp_name(const char *name);

// A new file with this content.
struct temp_path temp_file(const void *content, size_t size);

// For main.c: the directory that holds all of the above.
bool temp_root_create(void);
void temp_root_remove(void);
