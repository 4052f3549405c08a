// Device memory that frees itself. It comes from the stream-ordered pool, so that neither taking
// nor freeing it waits for other lanes.
#pragma once

#include <utility>

#include "kernels/cuda/errors.h"

namespace cleave {

class DeviceMemory {
 public:
  DeviceMemory() = default;
  DeviceMemory(DeviceMemory &&other) noexcept
      : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  DeviceMemory(const DeviceMemory &) = delete;
  DeviceMemory &operator=(const DeviceMemory &) = delete;
  DeviceMemory &operator=(DeviceMemory &&) = delete;

  // All work that used it must have finished.
  ~DeviceMemory() {
    if (data_) cudaFreeAsync(data_, cudaStreamPerThread);
  }

  // At least `count` items, for use on `stream`. It only grows, and loses its content when it does.
  template <class Item = uint8_t>
  Item *reserve(size_t count, cudaStream_t stream) {
    size_t size = count * sizeof(Item);
    if (size > size_) {
      size_ = 0;
      if (data_) check(cudaFreeAsync(std::exchange(data_, nullptr), stream));
      check(cudaMallocAsync(&data_, size, stream));
      size_ = size;
    }
    return static_cast<Item *>(data_);
  }

 private:
  void *data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace cleave
