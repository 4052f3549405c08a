// A JSON document whose records are the elements of one array in it.
//
// A program's state cannot depend on its depth, so no program can tell that array from a later one.
// The source therefore ends at the array's closing bracket, and the format `json-array` does the
// rest. What stands in front of the array is the head. What follows it is like a checksum: it is
// read before the source ends, gives no bytes, and can fail. Positions stay those of the input.
#pragma once

#include "daemon/sources/document/array_end.h"
#include "daemon/sources/document/walk.h"
#include "daemon/sources/window.h"

// Starts as zeros.
struct document {
  struct reader reader;
  struct window input;
  struct walk walk;
  struct array_end array_end;
  uint64_t end;  // of the bytes that it has given
};

// Once the walk has found the array at the window's start, this makes the window end with it.
void document_open(struct document *document, struct window *window);
void document_close(struct document *document);
