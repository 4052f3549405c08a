// The driver is loaded when it is wanted, so that the program starts on a host without one.
#include <cuda.h>

#include <cstring>

#include "kernels/cuda/buffer.h"
#include "kernels/cuda/errors.h"
#include "kernels/cuda/nvidia.h"

namespace cleave {
namespace {

// The two interfaces number their errors alike.
template <class Function, class... Arguments>
cudaError_t call_driver(const char *name, Arguments... arguments) {
  void *function = nullptr;
  failure ignored;  // an engine is open, so the driver has started
  int error = nvidia_find(started_driver(&ignored), name, &function);
  if (error) return static_cast<cudaError_t>(error);
  return static_cast<cudaError_t>(reinterpret_cast<Function *>(function)(arguments...));
}

#define DRIVER(function, ...) call_driver<decltype(function)>(#function, __VA_ARGS__)

CUmemAllocationProp shareable_on(int device) {
  CUmemAllocationProp properties = {};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = device;
  return properties;
}

// The mapping alone keeps the new pages alive.
cudaError_t map_new_pages(CUdeviceptr address, size_t size, const CUmemAllocationProp &properties) {
  CUmemGenericAllocationHandle handle = 0;
  cudaError_t error = DRIVER(cuMemCreate, &handle, size, &properties, 0);
  if (error != cudaSuccess) return error;
  error = DRIVER(cuMemMap, address, size, 0, handle, 0);
  DRIVER(cuMemRelease, handle);
  return error;
}

}  // namespace

void *buffer_allocate(int device, size_t size) {
  CUmemAllocationProp properties = shareable_on(device);
  size_t page = 0;
  check(
      DRIVER(cuMemGetAllocationGranularity, &page, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  if (size > SIZE_MAX - page) check(cudaErrorMemoryAllocation);
  size = size == 0 ? page : (size + page - 1) / page * page;

  CUdeviceptr address = 0;
  check(DRIVER(cuMemAddressReserve, &address, size, 0, 0, 0));
  void *memory = reinterpret_cast<void *>(address);  // NOLINT(performance-no-int-to-ptr)
  try {
    check(map_new_pages(address, size, properties));
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    check(DRIVER(cuMemSetAccess, address, size, &access, 1));
    check(cudaMemsetAsync(memory, 0, size, cudaStreamPerThread));
    check(cudaStreamSynchronize(cudaStreamPerThread));
  } catch (cudaError_t) {
    DRIVER(cuMemUnmap, address, size);
    DRIVER(cuMemAddressFree, address, size);
    throw;
  }
  return memory;
}

void buffer_free(void *memory) {
  auto address = reinterpret_cast<CUdeviceptr>(memory);
  size_t size = 0;
  if (DRIVER(cuMemGetAddressRange, nullptr, &size, address) != cudaSuccess) return;
  DRIVER(cuMemUnmap, address, size);
  DRIVER(cuMemAddressFree, address, size);
}

exported buffer_export(int device, void *memory) {
  exported result = {};
  CUuuid uuid = {};
  CUdevice card = 0;
  check(DRIVER(cuDeviceGet, &card, device));
  check(DRIVER(cuDeviceGetUuid, &uuid, card));
  memcpy(result.uuid, uuid.bytes, sizeof result.uuid);
  check(DRIVER(cuMemGetAddressRange, nullptr, &result.size, reinterpret_cast<CUdeviceptr>(memory)));

  CUmemGenericAllocationHandle handle = 0;
  check(DRIVER(cuMemRetainAllocationHandle, &handle, memory));
  cudaError_t error = DRIVER(cuMemExportToShareableHandle, &result.fd, handle,
                             CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0);
  DRIVER(cuMemRelease, handle);
  check(error);
  return result;
}

}  // namespace cleave
