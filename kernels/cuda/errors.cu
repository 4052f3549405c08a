// Tells an error that a job can retry from one that has ruined the context.
#include "kernels/cuda/errors.h"

namespace cleave {

static failure_kind kind_of(cudaError_t error) {
  switch (error) {
    case cudaErrorMemoryAllocation:
      return FAILURE_LIMIT;
    case cudaErrorECCUncorrectable:
    case cudaErrorNvlinkUncorrectable:
    case cudaErrorIllegalAddress:
    case cudaErrorLaunchTimeout:
    case cudaErrorAssert:
    case cudaErrorHardwareStackError:
    case cudaErrorIllegalInstruction:
    case cudaErrorMisalignedAddress:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorInvalidPc:
    case cudaErrorLaunchFailure:
      return FAILURE_DEVICE_LOST;
    default:
      return FAILURE_UNAVAILABLE;
  }
}

void describe_error(cudaError_t error, const char *task, failure *failure) {
  cudaGetLastError();  // or the next launch on this thread would report it again
  fail(failure, kind_of(error), "cannot %s: %s (CUDA error %d)", task, cudaGetErrorString(error),
       static_cast<int>(error));
}

}  // namespace cleave
