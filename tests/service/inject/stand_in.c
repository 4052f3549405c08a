// Lets the CPU engine stand in for a card, so that how jobs share a GPU's lanes is tested on any
// host, and under the sanitizers.
#include "daemon/devices/gpu.h"
#include "kernels/backend.h"
#include "tests/service/inject/plan.h"

static struct engine *_Atomic stand_in;
static atomic_int open_lanes;

struct engine *__real_engine_open_cuda(int device, struct failure *failure);
struct engine *__wrap_engine_open_cuda(int device, struct failure *failure) {
  if (fault_plan->stand_in_lanes == 0) return __real_engine_open_cuda(device, failure);
  return stand_in = engine_open_cpu(CPU_BEST, failure);
}

struct lane *__real_lane_open(struct engine *engine, size_t chunk_size, struct failure *failure);
struct lane *__wrap_lane_open(struct engine *engine, size_t chunk_size, struct failure *failure) {
  if (engine == stand_in && ++open_lanes > fault_plan->stand_in_lanes) {
    open_lanes--;
    fail(failure, FAILURE_LIMIT, "the card is full");
    return NULL;
  }
  return __real_lane_open(engine, chunk_size, failure);
}

void __real_lane_close(struct lane *lane);
void __wrap_lane_close(struct lane *lane) {
  if (lane && lane->engine == stand_in) open_lanes--;
  __real_lane_close(lane);
}

// The stand-in could not read what a real card beside it had inflated.
uint8_t *__real_inflation_allocate(int device, size_t size, struct failure *failure);
uint8_t *__wrap_inflation_allocate(int device, size_t size, struct failure *failure) {
  if (!stand_in) return __real_inflation_allocate(device, size, failure);
  fail(failure, FAILURE_UNAVAILABLE, "the stand-in has no memory of its own");
  return NULL;
}

bool __real_gpu_park_lane(struct gpu *gpu, struct parking *parking, struct sized_lane lane);
bool __wrap_gpu_park_lane(struct gpu *gpu, struct parking *parking, struct sized_lane lane) {
  bool parks = __real_gpu_park_lane(gpu, parking, lane);
  fault_plan->parked_lanes += parks;
  return parks;
}
