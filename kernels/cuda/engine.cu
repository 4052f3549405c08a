// The CUDA engine's side of backend.h: each call picks its GPU, and turns errors into failures.
#include <cstdio>
#include <memory>

#include "kernels/cuda/buffer.h"
#include "kernels/cuda/lane.h"
#include "kernels/cuda/nvidia.h"

namespace cleave {
namespace {

constexpr int STATIC_SHARED = 20 << 10;  // more than any kernel with dynamic memory declares

// The pool keeps this much for lanes, plans and inflations, since mapping memory anew is slow.
constexpr uint64_t POOL_KEEPS = uint64_t{3840} << 20;

void close_engine(engine *engine) {
  delete static_cast<Engine *>(engine);
}

prepared *prepare(engine *engine, const program *program, failure *failure) {
  Prepared *result = nullptr;
  attempt(device_of(engine), "put a program on the GPU", failure,
          [&] { result = new Prepared(*program); });
  return result;
}

void free_prepared(prepared *prepared) {
  destroy(prepared->engine, static_cast<Prepared *>(prepared));
}

lane *open_lane(engine *engine, size_t chunk_size, failure *failure) {
  Lane *result = nullptr;
  attempt(device_of(engine), "open a lane on the GPU", failure,
          [&] { result = new Lane(*static_cast<Engine *>(engine), chunk_size); });
  return result;
}

void close_lane(lane *lane) {
  destroy(lane->engine, static_cast<Lane *>(lane));
}

void free_plan(plan *plan) {
  destroy(plan->engine, static_cast<Plan *>(plan));
}

void unload(lane *lane) {
  cudaStreamSynchronize(static_cast<Lane *>(lane)->queue.stream);
}

bool load(lane *lane, failure *failure) {
  return on_lane(lane, "upload to the GPU", failure, [](Lane &own) { own.load(); });
}

bool copy(lane *lane, void *to, const void *from, size_t size, failure *failure) {
  return on_lane(lane, "copy GPU memory", failure, [&](Lane &own) {
    own.copy(to, from, size);
    own.wait();
  });
}

const Prepared &tables_of(const prepared *prepared) {
  return *static_cast<const Prepared *>(prepared);
}

bool summarize(lane *lane, const prepared *prepared, uint64_t begin, uint64_t end, summary *summary,
               failure *failure) {
  summary->begin = begin;
  summary->end = end;
  return on_lane(lane, "summarize on the GPU", failure,
                 [&](Lane &own) { span_summarize(own, tables_of(prepared), *summary); });
}

bool count(lane *lane, const prepared *prepared, carry carry, uint64_t end, plan **plan,
           tally *tally, failure *failure) {
  *tally = {carry, 0, 0, NO_POSITION, false, 0};
  // From the host, the second upload takes far longer than anything that a plan would save.
  bool plans = plan && lane->chunk.on_device && prepared->program->literal.shape == LITERAL_NONE;
  std::unique_ptr<Plan> made;
  bool counted = on_lane(lane, "count on the GPU", failure, [&](Lane &own) {
    if (plans) made = std::make_unique<Plan>(*static_cast<Engine *>(lane->engine));
    span_count(own, tables_of(prepared), end, made.get(), *tally);
  });
  if (counted && plan) *plan = made.release();
  return counted;
}

bool emit(lane *lane, const prepared *prepared, carry carry, uint64_t end, const plan *plan,
          const output *output, tally *tally, failure *failure) {
  *tally = {carry, 0, 0, NO_POSITION, false, 0};
  return on_lane(lane, "run on the GPU", failure, [&](Lane &own) {
    span_emit(own, tables_of(prepared), end, static_cast<const Plan *>(plan), *output, *tally);
  });
}

bool pin(engine *engine, void *memory, size_t size, failure *failure) {
  return attempt(device_of(engine), "pin memory for the GPU", failure,
                 [&] { check(cudaHostRegister(memory, size, cudaHostRegisterPortable)); });
}

void unpin(engine *engine, void *memory) {
  cudaSetDevice(device_of(engine));
  if (cudaHostUnregister(memory) != cudaSuccess) cudaGetLastError();
}

void *allocate(engine *engine, size_t size, failure *failure) {
  void *memory = nullptr;
  attempt(device_of(engine), "allocate GPU memory", failure,
          [&] { memory = buffer_allocate(device_of(engine), size); });
  return memory;
}

void free_memory(engine *engine, void *memory) {
  cudaSetDevice(device_of(engine));
  buffer_free(memory);
}

bool share(engine *engine, void *memory, exported *exported, failure *failure) {
  return attempt(device_of(engine), "share GPU memory", failure,
                 [&] { *exported = buffer_export(device_of(engine), memory); });
}

// The pool counts memory as free only once a wait has seen it freed. An error that matters will
// meet the next job too.
void trim(engine *engine) {
  failure ignored = {};
  attempt(device_of(engine), "give back GPU memory", &ignored, [&] {
    check(cudaStreamSynchronize(cudaStreamPerThread));
    check(cudaMemPoolTrimTo(static_cast<Engine *>(engine)->pool, 0));
  });
}

constexpr backend BACKEND = {
    "cuda", close_engine, prepare,        free_prepared, open_lane, close_lane, summarize,
    count,  emit,         &TABLE_BACKEND, pin,           unpin,     allocate,   free_memory,
    copy,   load,         unload,         free_plan,     share,     trim,
};

std::unique_ptr<Engine> start_engine(int device) {
  cudaDeviceProp card = {};
  check(cudaGetDeviceProperties(&card, device));
  cudaMemPool_t pool = nullptr;
  uint64_t keeps = POOL_KEEPS;
  check(cudaDeviceGetDefaultMemPool(&pool, device));
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keeps));

  auto result = std::make_unique<Engine>();
  result->backend = &BACKEND;
  snprintf(result->hardware, sizeof result->hardware, "%s", card.name);
  result->memory = card.totalGlobalMem;
  result->device = device;
  result->pool = pool;
  result->processors = card.multiProcessorCount;
  result->shared_limit = static_cast<int>(card.sharedMemPerBlockOptin) - STATIC_SHARED;
  return result;
}

}  // namespace
}  // namespace cleave

engine *engine_open_cuda(int device, failure *failure) {
  void *driver = cleave::started_driver(failure);
  if (!driver || !nvidia_vet_card(driver, device, failure)) return nullptr;
  engine *result = nullptr;
  if (!cleave::attempt(device, "use a GPU", failure,
                       [&] { result = cleave::start_engine(device).release(); })) {
    failure->kind = FAILURE_UNAVAILABLE;
  }
  return result;
}

int engine_cuda_count(void) {
  failure ignored;
  void *driver = cleave::started_driver(&ignored);
  return driver ? nvidia_count_cards(driver) : 0;
}

bool engine_cuda_is_exclusive(int device) {
  failure ignored;
  void *driver = cleave::started_driver(&ignored);
  return driver && nvidia_card_is_exclusive(driver, device);
}
