// The one interface to the engines. An engine runs programs over chunks, on lanes.
//
// Engines and prepared programs may be used from any thread at once; a lane from one at a time.
// Calls block, so work overlaps by running on several lanes. Each returns false or NULL when it
// fills in `failure`. A program's own failure is a result, and shows in the tally.
//
// Whoever owns the input may change it during a call. The result is then unspecified, but no
// access goes out of bounds, and no other job's bytes reach the output.
#pragma once

#include "kernels/chunk.h"
#include "kernels/failure.h"

#ifdef __cplusplus
extern "C" {
#endif

struct engine;
struct lane;
struct prepared;  // a program, with the tables that one engine made for it
struct plan;      // what a count learnt that an emit of the same bytes need not work out again

enum cpu_variant { CPU_BEST, CPU_PORTABLE, CPU_AVX2, CPU_AVX512 };

// Fails with FAILURE_UNAVAILABLE if this processor lacks the variant.
struct engine *engine_open_cpu(enum cpu_variant variant, struct failure *failure);

// Fails with FAILURE_UNAVAILABLE if the build has no CUDA engine or the host no such GPU.
// The first call starts the driver, which takes some hundred milliseconds.
struct engine *engine_open_cuda(int device, struct failure *failure);

// How many GPUs are visible, or 0. This too starts the driver.
int engine_cuda_count(void);

// Whether an engine on that GPU would keep all other processes off it.
bool engine_cuda_is_exclusive(int device);

// Close an engine's lanes, and free all else that it made, first.
void engine_close(struct engine *engine);
const char *engine_name(const struct engine *engine);      // "cpu" or "cuda"
const char *engine_hardware(const struct engine *engine);  // the card's or the variant's name
uint64_t engine_memory(const struct engine *engine);       // the card's in all, or 0

// Gives the driver back the GPU memory that closed lanes and freed plans have left for reuse.
void engine_trim(struct engine *engine);

// Whether this build has the kernels for marks of `width` bytes.
bool engine_has_width(uint32_t width);

// `program` must outlive the result.
struct prepared *engine_prepare(struct engine *engine, const struct program *program,
                                struct failure *failure);
void prepared_free(struct prepared *prepared);

// Page-locks whole pages of host memory, so that copies run at link speed. Memory that is not
// pinned works too. Slow, so pin once and reuse. The CPU engine does nothing.
bool engine_pin(struct engine *engine, void *memory, size_t size, struct failure *failure);
void engine_unpin(struct engine *engine, void *memory);

// Zeroed memory on the GPU. The CPU engine has none, and refuses chunks and outputs that are there.
void *engine_allocate(struct engine *engine, size_t size, struct failure *failure);
void engine_free(struct engine *engine, void *memory);

// What another process needs to map memory from engine_allocate, which then lives while it does.
struct exported {
  int fd;            // for the caller to close
  size_t size;       // in whole pages of the GPU's, which are 2 MiB on most cards
  uint8_t uuid[16];  // of the GPU
};

bool engine_export(struct engine *engine, void *memory, struct exported *exported,
                   struct failure *failure);

// A lane for host chunks of up to `chunk_size` bytes. Chunks on the device can have any size.
struct lane *lane_open(struct engine *engine, size_t chunk_size, struct failure *failure);
void lane_close(struct lane *lane);

// Copies between any two of host and device memory.
bool lane_copy(struct lane *lane, void *to, const void *from, size_t size, struct failure *failure);

// Makes `chunk` the one that the calls below work on, and starts its upload. Its memory stays in
// use until lane_unload, which waits for that and is due after every load that succeeded.
bool lane_load(struct lane *lane, const struct chunk *chunk, struct failure *failure);
void lane_unload(struct lane *lane);

// Positions are absolute, and lie in the loaded chunk. None of these applies the rule for the end
// of the input: that is scalar_finish.

// Nearly free where the span's last bytes settle the state, as they do in most data.
bool lane_summarize(struct lane *lane, const struct prepared *prepared, uint64_t begin,
                    uint64_t end, struct summary *summary, struct failure *failure);

// Counts the output from carry.position to `end` or the first failure. If `plan` is not NULL it
// receives a plan, or NULL where the engine has no use for one.
bool lane_count(struct lane *lane, const struct prepared *prepared, struct carry carry,
                uint64_t end, struct plan **plan, struct tally *tally, struct failure *failure);

// Writes the output of a prefix that fits: the whole, if that fits and is in host memory for the
// CPU engine or on the device for the CUDA engine. Go on from tally->carry. A mark too large for
// its width stops the call just before its byte, and a call that starts there fails.
// `plan` is NULL, or from a count of the same program, chunk, carry and end on any lane.
bool lane_emit(struct lane *lane, const struct prepared *prepared, struct carry carry, uint64_t end,
               const struct plan *plan, const struct output *output, struct tally *tally,
               struct failure *failure);
void plan_free(struct plan *plan);

// Tables; kernels/columns/schema.h has the model.
struct schema;
struct rows;
struct conversion;
struct body;
struct prepared_schema;

// `schema` must outlive the result, unchanged.
struct prepared_schema *engine_prepare_schema(struct engine *engine, const struct schema *schema,
                                              struct failure *failure);
void prepared_schema_free(struct prepared_schema *prepared);

// The size of the scratch memory that a conversion of these rows needs. It grows with them.
size_t prepared_schema_scratch(const struct prepared_schema *prepared, const struct rows *rows);

// No other call on the lane may come between a conversion and its pack, which may be left out.
bool lane_convert(struct lane *lane, const struct prepared_schema *prepared,
                  struct conversion *conversion, struct failure *failure);
bool lane_pack(struct lane *lane, const struct prepared_schema *prepared,
               const struct conversion *conversion, const struct body *body,
               struct failure *failure);

#ifdef __cplusplus
}
#endif
