// Takes the output of compressed files that run ahead of their turns out of the ring.
//
// One core decompresses a file, so a set uses many cores only as far as its later files can run
// ahead. The daemon has room for little of their output, and the client may be keeping it anyway.
#pragma once

#include "client/lib/file_queue.h"

// Sets the queue's room.
void file_spool_init(struct file_queue *queue);

// Whether a batch could be spooled now.
bool file_spool_has_work(const struct file_queue *queue);

// Spools all that can be.
bool file_spool_take(struct file_queue *queue, struct cleave_error *error);
