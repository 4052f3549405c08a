// Shows that the parsers compile for the device, with no stack frame.
#include "kernels/columns/convert.h"
#include "kernels/columns/fits.h"

struct device_cells {
  const uint8_t *bytes;
  const uint32_t *offsets;
  const bool *quoted;
};

static __device__ raw_cell cell_at(device_cells cells, uint32_t i) {
  uint32_t start = cells.offsets[i];
  return raw_cell_of(cells.bytes + start, cells.offsets[i + 1] - start, cells.quoted[i]);
}

__global__ void convert_cells(device_cells cells, column_type type, spelling spelled,
                              const value_options *options, cell_value *values, uint8_t *results) {
  uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  cell_value value;
  results[i] = cell_convert(cell_at(cells, i), type, spelled, options, &value);
  values[i] = value;
}

__global__ void infer_cells(device_cells cells, const value_options *options, uint32_t so_far,
                            uint32_t *fits) {
  atomicAnd(fits,
            cell_fits(cell_at(cells, blockIdx.x * blockDim.x + threadIdx.x), options, so_far));
}
