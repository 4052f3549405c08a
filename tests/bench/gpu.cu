// The GPU's limits, and CUB's own way to find line starts as a baseline.
#include <thrust/iterator/counting_iterator.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cub/device/device_select.cuh>
#include <thread>
#include <vector>

#include "tests/bench/gpu.h"

namespace {

// Enough loads in flight on every multiprocessor to keep the memory busy.
constexpr int THREADS = 256;
constexpr int LOADS = 8;

// Memory on the GPU for the length of a scope. A failure to get it shows in cudaGetLastError.
struct scoped_memory {
  void *pointer = nullptr;

  explicit scoped_memory(size_t size) {
    cudaMalloc(&pointer, size);
  }
  scoped_memory(const scoped_memory &) = delete;
  ~scoped_memory() {
    cudaFree(pointer);
  }
  template <typename T>
  T *as() const {
    return static_cast<T *>(pointer);
  }
};

// The store is there so that the loads cannot be left out. Text never has the top bits all set.
__global__ void read_all(const uint4 *words, size_t count, unsigned *sink) {
  size_t first = static_cast<size_t>(blockIdx.x) * THREADS * LOADS + threadIdx.x;
  unsigned bits = 0;
#pragma unroll
  for (int i = 0; i < LOADS; i++) {
    uint4 word = words[min(first + i * THREADS, count - 1)];
    bits |= word.x | word.y | word.z | word.w;
  }
  if (bits == ~0U) *sink = bits;
}

struct starts_line {
  const uint8_t *data;

  __device__ bool operator()(uint64_t at) const {
    return at == 0 || data[at - 1] == '\n';
  }
};

bool no_error(struct failure *failure) {
  cudaError_t error = cudaGetLastError();
  return error == cudaSuccess || fail(failure, FAILURE_IO, "CUDA: %s", cudaGetErrorString(error));
}

template <typename Work>
bool time_runs(const gpu_trial &trial, struct failure *failure, Work work) {
  if (!no_error(failure)) return false;
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  for (int i = 0; i <= trial.repeats; i++) {
    float milliseconds = 0;
    work();  // keeps the GPU busy while the timed launch is queued
    cudaEventRecord(start);
    work();
    cudaEventRecord(stop);
    cudaEventSynchronize(stop);
    cudaEventElapsedTime(&milliseconds, start, stop);
    trial.seconds[i] = milliseconds / 1e3;
  }
  cudaEventDestroy(start);
  cudaEventDestroy(stop);
  return no_error(failure);
}

bool time_upload(const gpu_trial &trial, void *target, struct failure *failure) {
  void *pinned = nullptr;
  cudaMallocHost(&pinned, trial.size);
  bool ok = time_runs(trial, failure,
                      [&] { cudaMemcpyAsync(target, pinned, trial.size, cudaMemcpyHostToDevice); });
  cudaFreeHost(pinned);
  return ok;
}

// One thread's means to read a piece of a file while the last one travels.
struct uploader {
  static constexpr size_t ROOM = 4 << 20;
  scoped_memory target{ROOM};
  void *pinned[2] = {};
  cudaStream_t streams[2] = {};

  uploader() {
    for (void *&memory : pinned) cudaMallocHost(&memory, ROOM);
    for (cudaStream_t &stream : streams) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  }
  ~uploader() {
    for (void *memory : pinned) cudaFreeHost(memory);
    for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
  }

  void run(int fd, size_t piece, std::atomic<size_t> &next, std::atomic<size_t> &sent) {
    for (int turn = 0;; turn ^= 1) {
      cudaStreamSynchronize(streams[turn]);
      ssize_t size = pread(fd, pinned[turn], piece, static_cast<off_t>(next.fetch_add(piece)));
      if (size <= 0) break;
      cudaError_t error =
          cudaMemcpyAsync(target.pointer, pinned[turn], size, cudaMemcpyDefault, streams[turn]);
      if (error == cudaSuccess) sent += size;
    }
    for (cudaStream_t stream : streams) cudaStreamSynchronize(stream);
  }
};

}  // namespace

const char *gpu_name(void) {
  static cudaDeviceProp properties;
  bool known = properties.name[0] || cudaGetDeviceProperties(&properties, 0) == cudaSuccess;
  return known ? properties.name : nullptr;
}

size_t gpu_memory_used(void) {
  size_t unused = 0, total = 0;
  cudaMemGetInfo(&unused, &total);
  return total - unused;
}

bool gpu_download(void *to, const void *from, size_t size) {
  return cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToHost, cudaStreamPerThread) ==
             cudaSuccess &&
         cudaStreamSynchronize(cudaStreamPerThread) == cudaSuccess;
}

bool gpu_time_limit(enum gpu_limit limit, struct gpu_trial trial, struct failure *failure) {
  scoped_memory input(trial.size);
  if (limit == GPU_UPLOAD) return time_upload(trial, input.pointer, failure);

  scoped_memory output(limit == GPU_COPY ? trial.size : sizeof(unsigned));
  cudaMemcpy(input.pointer, trial.data, trial.size, cudaMemcpyHostToDevice);
  if (limit == GPU_COPY) {
    return time_runs(trial, failure, [&] {
      cudaMemcpyAsync(output.pointer, input.pointer, trial.size, cudaMemcpyDeviceToDevice);
    });
  }
  size_t count = trial.size / sizeof(uint4);
  unsigned blocks = (count + THREADS * LOADS - 1) / (THREADS * LOADS);
  return time_runs(trial, failure, [&] {
    read_all<<<blocks, THREADS>>>(input.as<uint4>(), count, output.as<unsigned>());
  });
}

bool gpu_time_file(int fd, size_t piece, struct gpu_trial trial, struct failure *failure) {
  std::vector<uploader> uploaders(std::thread::hardware_concurrency());
  if (!no_error(failure)) return false;
  for (int i = 0; i <= trial.repeats; i++) {
    std::atomic<size_t> next = 0, sent = 0;
    std::vector<std::thread> threads;
    threads.reserve(uploaders.size());
    auto start = std::chrono::steady_clock::now();
    for (uploader &one : uploaders) threads.emplace_back([&] { one.run(fd, piece, next, sent); });
    for (std::thread &thread : threads) thread.join();
    std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    trial.seconds[i] = taken.count();
    if (sent != trial.size) return fail(failure, FAILURE_IO, "the file did not reach the GPU");
  }
  return true;
}

bool gpu_time_select(struct gpu_trial trial, uint64_t *starts, size_t count,
                     struct failure *failure) {
  scoped_memory input(trial.size), output(count * sizeof *starts), found(sizeof(uint64_t));
  cudaMemcpy(input.pointer, trial.data, trial.size, cudaMemcpyHostToDevice);
  size_t scratch_size = 0;
  auto select = [&](void *scratch) {
    cub::DeviceSelect::If(scratch, scratch_size, thrust::counting_iterator<uint64_t>(0),
                          output.as<uint64_t>(), found.as<uint64_t>(), trial.size,
                          starts_line{input.as<uint8_t>()});
  };
  if (!no_error(failure)) return false;
  select(nullptr);
  scoped_memory scratch(scratch_size);
  if (!time_runs(trial, failure, [&] { select(scratch.pointer); })) return false;
  cudaMemcpy(starts, output.pointer, count * sizeof *starts, cudaMemcpyDeviceToHost);
  return no_error(failure);
}
