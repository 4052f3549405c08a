// Blocks on the GPU, in the primary context of their device.
#pragma once

#include "client/lib/block.h"
#include "client/lib/gpu_view.h"

// Maps a part of a table that the daemon exported. The descriptor is not needed again.
struct block *gpu_block_import(const struct gpu_export *memory, struct cleave_error *error);

struct gpu_piece {
  const uint8_t *bytes;
  size_t size;
};

// A new block of `size` bytes, above 0, on the device of `beside`, with the pieces end to end. The
// copies stay on the device, and are complete when it returns.
struct block *gpu_block_gather(const struct block *beside, const struct gpu_piece *pieces,
                               size_t count, size_t size, struct cleave_error *error);

// Copies a piece of the block to the host.
bool gpu_block_download(const struct block *block, struct gpu_piece piece, void *to,
                        struct cleave_error *error);
