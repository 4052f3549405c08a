// Compresses an input, as many members, frames or streams, or encodes it.
#pragma once

#include "tests/socket/blob.h"

enum packing { GZIP, BGZF, ZSTD, XZ, BZIP2, PACKINGS };
enum { MEMBER_SIZE = 30000 };  // before compression

// One member with a checksum. A BGZF block holds under 64 KiB.
void blob_add_member(struct blob *packed, enum packing packing, const char *bytes, size_t size);

// `members` receives where each member starts.
struct blob blob_pack(struct blob plain, enum packing packing, struct blob *members);

// UTF-8 as UTF-16, with a byte-order mark.
struct blob blob_widen(struct blob text);

// One zstd frame of run-length blocks, each of which is four bytes for 128 KiB.
int file_of_packed_run(char byte, uint64_t size, int window_log);
