// The host's part of an inflation: which segments are true, and whether their members are sound.
#pragma once

#include "kernels/inflate/work.h"

#ifdef __cplusplus
extern "C" {
#endif

struct chain {
  struct segment *segments;  // for the caller to fill, with the trailers
  struct trailer *trailers;
  struct link *links;
  struct content *contents;  // one for each trailer of the links, and one that is still open
  struct trailer *ordered;   // those trailers
  uint32_t *first_contents;  // of each cell's segment, or NO_START if that is no link
  struct segment last;
};

// False if the host has no memory. A chain that is zeros can be closed too.
bool chain_open(struct chain *chain, const struct decoding *decoding, uint32_t trailer_count);
void chain_close(struct chain *chain);

// Sets all of a writing but its symbols. Its links and contents are the chain's own.
struct writing chain_link(struct chain *chain, const struct decoding *decoding,
                          uint32_t trailer_count, const struct inflation *inflation);

// Once the contents have their CRCs, moves the inflation on: to the chain's end, or to the first
// trailer that does not hold.
void chain_conclude(const struct chain *chain, const struct writing *writing,
                    struct inflation *inflation);

#ifdef __cplusplus
}
#endif
