// Compresses an input, as many members or frames.
#pragma once

#include "tests/socket/blob.h"

enum packing { GZIP, BGZF, ZSTD, PACKINGS };
enum { MEMBER_SIZE = 30000 };  // before compression

// `members` receives where each member starts.
struct blob blob_pack(struct blob plain, enum packing packing, struct blob *members);

// One zstd frame of run-length blocks, each of which is four bytes for 128 KiB.
int file_of_packed_run(char byte, uint64_t size, int window_log);
