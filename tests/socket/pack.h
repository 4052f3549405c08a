// Compresses an input, as many members or frames.
#pragma once

#include "tests/socket/blob.h"

enum packing { GZIP, BGZF, ZSTD, PACKINGS };
enum { MEMBER_SIZE = 30000 };  // before compression

// `members` receives where each member starts.
struct blob blob_pack(struct blob plain, enum packing packing, struct blob *members);
