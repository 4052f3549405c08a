// The kernels of an inflation, each a step of inflate.h, and the call that runs them.
#include <new>
#include <vector>

#include "kernels/cuda/memory.h"
#include "kernels/inflate/chain.h"
#include "kernels/inflate/crc.h"
#include "kernels/inflate/find.h"
#include "kernels/inflate/resolve.h"
#include "kernels/inflate/segment.h"

namespace cleave {
namespace {

constexpr uint32_t FIND_WARPS = 4, COPY_WARPS = 2, CRC_THREADS = 128;

__device__ uint32_t warp_index() {
  return (blockIdx.x * blockDim.x + threadIdx.x) / WARP_THREADS;
}

__global__ __launch_bounds__(FIND_WARPS *WARP_THREADS) void find_starts(
    const __grid_constant__ decoding decoding) {
  __shared__ uint8_t claims[1 << CLAIM_BITS];
  __shared__ finder finders[FIND_WARPS];
  for (uint32_t i = threadIdx.x; i < sizeof claims; i += blockDim.x)
    claims[i] = precode_claim_of(i);
  __syncthreads();
  uint32_t cell = warp_index();
  if (cell >= decoding.cell_count) return;
  uint32_t start = cell_find_start(&finders[threadIdx.x / WARP_THREADS], &decoding, claims, cell);
  if (threadIdx.x % WARP_THREADS == 0) decoding.starts[cell] = start;
}

// A block is one warp, since most cells have no start and should give their shared memory back.
__global__ __launch_bounds__(WARP_THREADS,
                             24) void decode_segments(const __grid_constant__ decoding decoding) {
  __shared__ decoder own;
  cell_decode(&own, &decoding, blockIdx.x);
}

template <bool HAS_REFERENCES>
__global__ __launch_bounds__(COPY_WARPS *WARP_THREADS) void copy_tokens(
    const __grid_constant__ writing writing) {
  if (warp_index() < writing.link_count)
    link_copy(&writing, writing.links[warp_index()], HAS_REFERENCES);
}

__global__ __launch_bounds__(RESOLVE_THREADS) void resolve_tails(
    const __grid_constant__ writing writing) {
  uint32_t first = blockIdx.x * writing.group_links;
  for (uint32_t i = first; i < least(first + writing.group_links, writing.link_count); i++) {
    link_resolve_tail(&writing, writing.links[i], threadIdx.x);
    __syncthreads();
  }
}

__global__ __launch_bounds__(RESOLVE_THREADS) void resolve_groups(
    const __grid_constant__ writing writing) {
  for (uint32_t i = 0; i < writing.link_count; i += writing.group_links) {
    group_resolve_tail(&writing, writing.links[i], threadIdx.x);
    __syncthreads();
  }
}

__global__ __launch_bounds__(RESOLVE_THREADS) void resolve_rest(
    const __grid_constant__ writing writing) {
  link_resolve_rest(&writing, writing.links[blockIdx.x], threadIdx.x);
}

__global__ __launch_bounds__(CRC_THREADS) void sum_contents(
    const __grid_constant__ writing writing) {
  __shared__ uint32_t table[CRC_TABLE_SIZE];
  for (uint32_t i = threadIdx.x; i < CRC_TABLE_SIZE; i += CRC_THREADS)
    table[i] = crc_table_entry(i);
  __syncthreads();
  span_sum(&writing, table, blockIdx.x * CRC_THREADS + threadIdx.x);
}

uint32_t blocks_for(uint32_t count, uint32_t each) {
  return (count + each - 1) / each;
}

// One call, on its thread's own stream.
class Inflater {
 public:
  explicit Inflater(chain &host) : host_(host) {}

  // Returns the count of trailers, once the host has them and the segments.
  uint32_t decode(decoding &decoding, const inflation &inflation);
  void write(writing writing);

 private:
  template <class Item>
  static Item *copy(Item *to, const Item *from, size_t count) {
    if (count > 0)
      check(
          cudaMemcpyAsync(to, from, count * sizeof(Item), cudaMemcpyDefault, cudaStreamPerThread));
    return to;
  }

  // A copy to memory that is not pinned would wait for the kernels inside the driver.
  template <class Item>
  static void download(Item *to, const Item *from, size_t count) {
    check(cudaStreamSynchronize(cudaStreamPerThread));
    copy(to, from, count);
    check(cudaStreamSynchronize(cudaStreamPerThread));
  }

  template <class Work>
  static void launch(void (*kernel)(Work), uint32_t blocks, uint32_t threads, const Work &work) {
    kernel<<<blocks, threads, 0, cudaStreamPerThread>>>(work);
    check(cudaGetLastError());
  }

  // It is freed in the stream's order, behind all that uses it.
  template <class Item>
  Item *allocate(size_t count) {
    return memory_.emplace_back().reserve<Item>(count, cudaStreamPerThread);
  }

  const uint32_t *upload(const decoding &decoding, const inflation &inflation);

  chain &host_;
  std::vector<DeviceMemory> memory_;
};

// The kernels get a copy, which has its padding and cannot change under them.
const uint32_t *Inflater::upload(const decoding &decoding, const inflation &inflation) {
  size_t size = decoding_word_count(&decoding) * sizeof(uint32_t);
  uint8_t *bytes = copy(allocate<uint8_t>(size), inflation.input, inflation.input_size);
  check(cudaMemsetAsync(bytes + inflation.input_size, 0, size - inflation.input_size,
                        cudaStreamPerThread));
  return reinterpret_cast<const uint32_t *>(bytes);
}

uint32_t Inflater::decode(decoding &decoding, const inflation &inflation) {
  decoding.tokens = allocate<uint32_t>(decoding_token_room(&decoding));
  decoding.words = upload(decoding, inflation);
  decoding.starts = allocate<uint32_t>(decoding.cell_count);
  decoding.segments = allocate<segment>(decoding.cell_count);
  decoding.trailers = allocate<trailer>(decoding.trailer_room);
  decoding.trailer_count = allocate<uint32_t>(1);
  check(cudaMemsetAsync(decoding.trailer_count, 0, sizeof(uint32_t), cudaStreamPerThread));
  launch(find_starts, blocks_for(decoding.cell_count, FIND_WARPS), FIND_WARPS * WARP_THREADS,
         decoding);
  launch(decode_segments, decoding.cell_count, WARP_THREADS, decoding);

  uint32_t count = 0;
  download(&count, decoding.trailer_count, 1);
  count = least(count, decoding.trailer_room);
  if (!chain_open(&host_, &decoding, count)) throw std::bad_alloc();
  download(host_.segments, decoding.segments, decoding.cell_count);
  download(host_.trailers, decoding.trailers, count);
  return count;
}

void Inflater::write(writing writing) {
  uint32_t links = writing.link_count, contents = writing.content_count;
  writing.links = copy(allocate<struct link>(links), host_.links, links);
  writing.contents = copy(allocate<content>(contents), host_.contents, contents);
  if (writing.has_references) {
    writing.symbols = allocate<uint16_t>(writing.size);
    launch(copy_tokens<true>, blocks_for(links, COPY_WARPS), COPY_WARPS * WARP_THREADS, writing);
    launch(resolve_tails, blocks_for(links, writing.group_links), RESOLVE_THREADS, writing);
    launch(resolve_groups, 1, RESOLVE_THREADS, writing);
    launch(resolve_rest, links, RESOLVE_THREADS, writing);
  } else {
    launch(copy_tokens<false>, blocks_for(links, COPY_WARPS), COPY_WARPS * WARP_THREADS, writing);
  }
  launch(sum_contents, blocks_for(writing.size, CRC_SPAN * CRC_THREADS), CRC_THREADS, writing);
  download(host_.contents, writing.contents, contents);
}

}  // namespace
}  // namespace cleave

// The last wait lets other threads have the scratch memory, and after an error ends all use of the
// caller's.
bool inflation_run(int device, inflation *inflation, failure *failure) {
  decoding decoding = decoding_of(inflation);
  chain chain = {};
  bool has_run = cleave::attempt(device, "inflate on the GPU", failure, [&] {
    cleave::Inflater inflater(chain);
    uint32_t trailer_count = inflater.decode(decoding, *inflation);
    writing writing = chain_link(&chain, &decoding, trailer_count, inflation);
    if (writing.size > 0) inflater.write(writing);
    chain_conclude(&chain, &writing, inflation);
  });
  cudaStreamSynchronize(cudaStreamPerThread);
  chain_close(&chain);
  return has_run;
}

uint8_t *inflation_allocate(int device, size_t size, failure *failure) {
  uint8_t *memory = nullptr;
  bool has_it = cleave::attempt(device, "allocate GPU memory", failure, [&] {
    cleave::check(cudaMallocAsync(&memory, size, cudaStreamPerThread));
    cleave::check(cudaStreamSynchronize(cudaStreamPerThread));
  });
  if (!has_it && memory) inflation_free(device, memory);
  return has_it ? memory : nullptr;
}

void inflation_free(int device, uint8_t *memory) {
  cudaSetDevice(device);
  cudaFreeAsync(memory, cudaStreamPerThread);
  cudaStreamSynchronize(cudaStreamPerThread);
}
