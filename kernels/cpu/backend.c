// The CPU engine's side of backend.h. A lane is scratch memory for the thread that calls it.
#include "kernels/backend.h"

#include <stdio.h>
#include <stdlib.h>

#include "kernels/cpu/grid.h"
#include "kernels/cpu/lane.h"

static void *checked(void *memory, struct failure *failure) {
  if (!memory) fail(failure, FAILURE_LIMIT, "out of memory");
  return memory;
}

static void cpu_close(struct engine *engine) {
  free(engine);
}

static struct prepared *cpu_prepare(struct engine *engine, const struct program *program,
                                    struct failure *failure) {
  return checked(table_build(program, ((struct cpu_engine *)engine)->vector), failure);
}

static void cpu_prepared_free(struct prepared *prepared) {
  table_free((struct table *)prepared);
}

static struct lane *cpu_lane_open(struct engine *engine, size_t chunk_size,
                                  struct failure *failure) {
  (void)engine;
  (void)chunk_size;
  struct cpu_lane *lane = aligned_alloc(_Alignof(struct cpu_lane), sizeof *lane);
  if (lane) lane->bulk.predictor = (struct predictor){0};
  return checked(lane, failure);
}

static void cpu_lane_close(struct lane *lane) {
  free(lane);
}

static bool cpu_summarize(struct lane *lane, const struct prepared *prepared, uint64_t begin,
                          uint64_t end, struct summary *summary, struct failure *failure) {
  (void)failure;
  span_summarize((struct cpu_lane *)lane, (const struct table *)prepared, begin, end, summary);
  return true;
}

static bool cpu_emit(struct lane *lane, const struct prepared *prepared, struct carry carry,
                     uint64_t end, const struct plan *plan, const struct output *output,
                     struct tally *tally, struct failure *failure) {
  (void)plan;
  (void)failure;
  struct output room = output ? *output : (struct output){0};
  struct call call = {.lane = (struct cpu_lane *)lane,
                      .table = (const struct table *)prepared,
                      .output = output ? &room : NULL,
                      .total = {.carry = carry, .last_start = NO_POSITION}};
  if (call.table->flat.nexts) {
    run_prefiltered(&call, end);
  } else {
    run_tiles(&call, end);
  }
  *tally = call.total;
  return true;
}

// Makes no plan: an emit has no first stage to save.
static bool cpu_count(struct lane *lane, const struct prepared *prepared, struct carry carry,
                      uint64_t end, struct plan **plan, struct tally *tally,
                      struct failure *failure) {
  (void)plan;
  return cpu_emit(lane, prepared, carry, end, NULL, NULL, tally, failure);
}

static const struct backend cpu_backend = {
    .name = "cpu",
    .close = cpu_close,
    .prepare = cpu_prepare,
    .prepared_free = cpu_prepared_free,
    .lane_open = cpu_lane_open,
    .lane_close = cpu_lane_close,
    .summarize = cpu_summarize,
    .count = cpu_count,
    .emit = cpu_emit,
    .tables = &cpu_tables,
};

static const struct vector *vector_for(enum cpu_variant variant) {
  static const struct vector *const vectors[CPU_AVX512 + 1] = {
      [CPU_PORTABLE] = &vector_portable,
#ifdef __x86_64__
      [CPU_AVX2] = &vector_avx2,
      [CPU_AVX512] = &vector_avx512,
#endif
  };
  for (enum cpu_variant each = CPU_AVX512; each != CPU_BEST; each--) {
    bool wanted = variant == CPU_BEST || variant == each;
    if (wanted && vectors[each] && vectors[each]->is_supported()) return vectors[each];
  }
  return NULL;
}

struct engine *engine_open_cpu(enum cpu_variant variant, struct failure *failure) {
  const struct vector *vector = vector_for(variant);
  if (!vector) {
    fail(failure, FAILURE_UNAVAILABLE, "this processor has no %s",
         variant == CPU_AVX2 ? "AVX2" : "AVX-512 with VBMI2 and BITALG");
    return NULL;
  }
  struct cpu_engine *cpu = checked(calloc(1, sizeof *cpu), failure);
  if (!cpu) return NULL;
  cpu->engine.backend = &cpu_backend;
  snprintf(cpu->engine.hardware, sizeof cpu->engine.hardware, "%s", vector->name);
  cpu->vector = vector;
  return &cpu->engine;
}
